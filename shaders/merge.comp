// Makes one sorted run of each WAYS. A thread counts the entries that come before its own.

bool precedes(Entry a, Entry b) {
#if FLOATING
  if (isnan(a.key) != isnan(b.key)) return isnan(b.key);
#endif
  return a.key < b.key || (!(b.key < a.key) && a.place < b.place);
}

void main() {
  const int item = group() * THREADS + thread();
  if (item >= ITEMS) return;
  const int n = rem(item, LENGTH);
  const int end = item - n + LENGTH;
  const int first = item - rem(quot(n, RUN), WAYS) * RUN - rem(n, RUN);
  const Entry own = GIVEN[item];

  int place = first;
  int start = first;
  for (int way = 0; way < WAYS; ++way) {
    const int size = min(RUN, end - start);
    int low = 0;
    int high = size;
    while (low < high) {
      const int middle = (low + high) >> 1;
      if (precedes(GIVEN[start + middle], own)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    place += low;
    start += size;
  }
  TAKEN[place] = own;
}
