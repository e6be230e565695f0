// The row kernel, part 3: one Stockham stage, which joins $radix transforms of length $span.
// The first stage reads device memory, and the last hands its points on; only the exchanges between
// them go through the tile.

#define BUTTERFLIES (POINTS / $radix)
#define JOBS (ROWS * BUTTERFLIES)
#define IS_FIRST ($span == 1)
#define IS_LAST ($span == BUTTERFLIES)
#define IS_JOB(job) (JOBS % THREADS == 0 || (job) < JOBS)

void compute$span(int job, out Complex x[$radix]) {
  int slot = quot(job, BUTTERFLIES);
  int j = rem(job, BUTTERFLIES);
#if IS_FIRST
  [[unroll]] for (int i = 0; i < $radix; ++i) x[i] = load_point(slot, j + i * BUTTERFLIES);
#else
  // Twiddles at powers of two come from the table, and the others are products of those.
  int step = rem(j, $span) * (LENGTH / ($span * $radix));
  Complex w[$radix];
  x[0] = tile[at(slot, j)];
  [[unroll]] for (int i = 1; i < $radix; ++i) {
    int rest = i & (i - 1);
    w[i] = rest == 0 ? TWIDDLES[i * step] : times(w[rest], w[i - rest]);
    x[i] = times(tile[at(slot, j + i * BUTTERFLIES)], w[i]);
  }
#endif
  dft$radix(x);
}

void put$span(int job, Complex x[$radix]) {
  int slot = quot(job, BUTTERFLIES);
  int j = rem(job, BUTTERFLIES);
  int first = quot(j, $span) * ($span * $radix) + rem(j, $span);
  [[unroll]] for (int i = 0; i < $radix; ++i) {
#if IS_LAST
    put_point(slot, first + i * $span, x[i]);
#else
    tile[at(slot, first + i * $span)] = x[i];
#endif
  }
}

void stage$span() {
#if !IS_FIRST
  barrier();
#endif
#if IS_FIRST || IS_LAST
  int done = 0;
  do {
    if (IS_JOB(done + thread())) {
      Complex x[$radix];
      compute$span(done + thread(), x);
      put$span(done + thread(), x);
    }
  } while ((done += THREADS) < JOBS);
#else
  // Points move to other threads' places here, so all are read before any is written.
  const int rounds = (JOBS + THREADS - 1) / THREADS;
  Complex x[rounds][$radix];
  [[unroll]] for (int r = 0; r < rounds; ++r) {
    compute$span(min(r * THREADS + thread(), JOBS - 1), x[r]);
  }
  barrier();
  [[unroll]] for (int r = 0; r < rounds; ++r) {
    if (IS_JOB(r * THREADS + thread())) put$span(r * THREADS + thread(), x[r]);
  }
#endif
}

#undef BUTTERFLIES
#undef JOBS
#undef IS_FIRST
#undef IS_LAST
#undef IS_JOB
