// Each thread takes a RUN of neighbouring elements, for wide loads and stores; or else REPEATS
// elements, THREADS apart. Either way, narrow elements still keep memory busy.

void main() {
#if RUN > 1
  const int runs = ITEMS / RUN;
  int job = group() * THREADS + thread();
  if (job < runs) store_run(0, job);
#if ITEMS % RUN != 0
  if (job >= runs && job - runs < ITEMS % RUN) store(0, runs * RUN + job - runs);
#endif
#else
  [[unroll]] for (int i = 0; i < REPEATS; ++i) {
    int item = (group() * REPEATS + i) * THREADS + thread();
    if (item < ITEMS) store(0, item);
  }
#endif
}
