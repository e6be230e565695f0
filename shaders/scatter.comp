// A thread for each total. For each run of a patch, it finds the patches whose run covers it, among
// those that are sorted by their places.

int first_from(int line, int place) {
  int low = 0;
  int high = LENGTH;
  while (low < high) {
    const int middle = (low + high) >> 1;
    if (GIVEN[line * LENGTH + middle].key < place) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

void main() {
  const int lap = ROUNDS > 1 ? quot(group(), GROUPS) : 0;
  const int item = (group() - lap * GROUPS) * THREADS + thread();
  if (item >= ITEMS) return;
  const int line = quot(item, EACH);
  const int n = rem(item, EACH);

  Progress at = Progress(Sample(0), -1, LENGTH);
#if ROUNDS > 1
  if (lap > 0) at = PROGRESS[item];
#endif
  for (int turn = 0; turn < TURNS && at.run < RUNS; ++turn) {
    const Entry entry = GIVEN[line * LENGTH + min(at.next, LENGTH - 1)];
    const int latest = n - STARTS[max(at.run, 0)];
    if (at.next < LENGTH && entry.key <= min(latest, LAST_PLACE)) {
      at.total += input1(0, line, entry.place, at.run * RUN + latest - entry.key);
      ++at.next;
    } else if (++at.run < RUNS) {
      at.next = first_from(line, max(n - STARTS[at.run] - RUN + 1, 0));
    }
  }
#if ROUNDS > 1
  PROGRESS[item] = at;
#endif
  if (lap == ROUNDS - 1) store(n, line, at.total);
}
