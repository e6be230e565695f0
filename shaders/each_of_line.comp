// A thread for place n of each line.

void main() {
  const int item = group() * THREADS + thread();
  if (item >= ITEMS) return;
  const int line = quot(item, EACH);
  const int n = rem(item, EACH);
  ACTION;
}
