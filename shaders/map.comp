// Each thread takes REPEATS elements, THREADS apart, so that narrow ones still keep memory busy.

void main() {
  [[unroll]] for (int i = 0; i < REPEATS; ++i) {
    int item = (group() * REPEATS + i) * THREADS + thread();
    if (item < ITEMS) store(0, item);
  }
}
