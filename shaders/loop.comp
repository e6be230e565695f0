// WIDTH threads step each line. A long loop takes several rounds, each in later dispatches, and its
// states wait in memory between them.

void main() {
  const int lap = quot(group(), GROUPS);
  line = rem(group(), GROUPS) * (THREADS / WIDTH) + thread() / WIDTH;
  lane = thread() % WIDTH;
  if (line >= LINES) return;

  if (lap == 0) {
    start();
  } else {
    resume();
  }
  const int end = min(STEPS - lap * ROUND_STEPS, ROUND_STEPS) + lap * ROUND_STEPS;
  for (turn = lap * ROUND_STEPS; turn < end; ++turn) advance();
  if (end < STEPS) suspend();
}
