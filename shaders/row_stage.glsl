// The row kernel: one Stockham stage of transform $link, which joins $radix of length $span.
// The first stage loads, and the last hands its points on; only the exchanges between them go
// through the tile.

#define BUTTERFLIES ($points / $radix)
#define JOBS (ROWS * BUTTERFLIES)
#define IS_FIRST ($span == 1)
#define IS_LAST ($span == BUTTERFLIES)
#define IS_JOB(job) (JOBS % THREADS == 0 || (job) < JOBS)
#define ACROSS ((IS_FIRST && $loads_across == 1) || (IS_LAST && $direct * STORES_ACROSS == 1))

void compute$link_$span(int job, out Point x[$radix]) {
  int slot = slot_of(job, BUTTERFLIES, ACROSS);
  int j = index_of(job, BUTTERFLIES, ACROSS);
#if IS_FIRST
  [[unroll]] for (int i = 0; i < $radix; ++i) x[i] = load_point$link(slot, j + i * BUTTERFLIES);
#else
  // Twiddles at powers of two come from the table, and the others are products of those.
  int step = rem(j, $span) * ($length / ($span * $radix));
  Point w[$radix];
  x[0] = tile[at(slot, j)];
  [[unroll]] for (int i = 1; i < $radix; ++i) {
    int rest = i & (i - 1);
    w[i] = rest == 0 ? $twiddles[i * step] : times(w[rest], w[i - rest]);
    x[i] = times(tile[at(slot, j + i * BUTTERFLIES)], w[i]);
  }
#endif
  dft$link_$radix(x);
}

void put$link_$span(int job, Point x[$radix]) {
  int slot = slot_of(job, BUTTERFLIES, ACROSS);
  int j = index_of(job, BUTTERFLIES, ACROSS);
  int first = quot(j, $span) * ($span * $radix) + rem(j, $span);
  [[unroll]] for (int i = 0; i < $radix; ++i) {
#if IS_LAST
    put_point$link(slot, first + i * $span, x[i]);
#else
    tile[at(slot, first + i * $span)] = x[i];
#endif
  }
}

void stage$link_$span() {
#if !IS_FIRST || $chained
  barrier();
#endif
#if (IS_FIRST && !$chained) || (IS_LAST && !IS_FIRST)
  int done = 0;
  do {
    if (IS_JOB(done + thread())) {
      Point x[$radix];
      compute$link_$span(done + thread(), x);
      put$link_$span(done + thread(), x);
    }
  } while ((done += THREADS) < JOBS);
#else
  // Points move to other threads' places here, so all are read before any is written.
  const int rounds = (JOBS + THREADS - 1) / THREADS;
  Point x[rounds][$radix];
  [[unroll]] for (int r = 0; r < rounds; ++r) {
    compute$link_$span(min(r * THREADS + thread(), JOBS - 1), x[r]);
  }
  barrier();
  [[unroll]] for (int r = 0; r < rounds; ++r) {
    if (IS_JOB(r * THREADS + thread())) put$link_$span(r * THREADS + thread(), x[r]);
  }
#endif
}

#undef BUTTERFLIES
#undef JOBS
#undef IS_FIRST
#undef IS_LAST
#undef IS_JOB
#undef ACROSS
