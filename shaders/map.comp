// A thread for each element.

void main() {
  int item = group() * THREADS + thread();
  if (item < ITEMS) store(0, item);
}
