// A map whose input is contiguous along its rows, and whose output along its items. A workgroup
// takes a block of both, so that it uses all of each line that it brings into the cache.

void main() {
  const int blocks = (ITEMS + WIDTH - 1) / WIDTH;
  int item = rem(group(), blocks) * WIDTH + rem(thread(), WIDTH);
  int first = (quot(group(), blocks) * (THREADS / WIDTH) + quot(thread(), WIDTH)) * REPEATS;
  [[unroll]] for (int i = 0; i < REPEATS; ++i) {
    if (item < ITEMS && first + i < ROW_COUNT) store(first + i, item);
  }
}
