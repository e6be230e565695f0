// The row kernel: one Stockham stage of transform $link, which joins $radix of length $span.
// The first stage loads, and the last hands its points on; only the exchanges between them go
// through the tile.

#define BUTTERFLIES ($points / $radix)
#define JOBS (ROWS * BUTTERFLIES)
#define IS_FIRST ($span == 1)
#define IS_LAST ($span == BUTTERFLIES)
#define ACROSS ((IS_FIRST && $loads_across == 1) || (IS_LAST && $direct * STORES_ACROSS == 1))
// Padding follows the first radix, so a butterfly's points are a constant distance apart.
#if $padded_after > 0
#define PADDED(i) ((i) + quot(i, $padded_after))
#else
#define PADDED(i) (i)
#endif

void compute$link_$span(int done, out Point x[$radix]) {
  int slot = slot_of(done, BUTTERFLIES, ACROSS);
  int j = index_of(done, BUTTERFLIES, ACROSS);
#if !IS_FIRST
  int first = at(slot, PADDED(j));
  [[unroll]] for (int i = 0; i < $radix; ++i) x[i] = tile[first + i * PADDED(BUTTERFLIES)];
#else
  current_slot = slot;
#if $has_interior
  if (!is_interior$link(row_of(slot), term_of(slot))) {
    // Few rows are at an edge, so this is short rather than quick.
    int n = j;
    [[dont_unroll]] do {
      [[unroll]] for (int i = 1; i < $radix; ++i) x[i - 1] = x[i];
      x[$radix - 1] = edge_point$link(row_of(slot), term_of(slot), n);
    } while ((n += BUTTERFLIES) < $points);
  } else
#endif
  {
    const int each = 1 + $real;
    $Sample samples[each * $radix];
    load_samples$link(row_of(slot), term_of(slot), j, samples);
    [[unroll]] for (int i = 0; i < $radix; ++i) {
      x[i] = point_of$link(samples[each * i], samples[each * i + $real], j + i * BUTTERFLIES);
    }
  }
#endif
  dft$link_$span(x, IS_LAST ? j : rem(j, $span));
}

void put$link_$span(int done, Point x[$radix]) {
  int slot = slot_of(done, BUTTERFLIES, ACROSS);
  int j = index_of(done, BUTTERFLIES, ACROSS);
#if IS_LAST
  [[unroll]] for (int i = 0; i < $radix; ++i) put_point$link(slot, j, i * $span, x[i]);
#else
  int first = at(slot, quot(j, $span) * PADDED($span * $radix) + (IS_FIRST ? 0 : PADDED(rem(j, $span))));
  [[unroll]] for (int i = 0; i < $radix; ++i) tile[first + i * PADDED($span)] = x[i];
#endif
}

void stage$link_$span() {
#if !IS_FIRST || $chained
  barrier();
#endif
#if (IS_FIRST && !$chained) || (IS_LAST && !IS_FIRST && ($padded_after == 0 || $skips_tile))
  // Each thread writes only where it has read, or where nobody reads.
  int done = 0;
  do {
    if (has_job(done, BUTTERFLIES)) {
      Point x[$radix];
      compute$link_$span(done, x);
      put$link_$span(done, x);
    }
  } while ((done += THREADS) < JOBS);
#else
  // Points move to other threads' places here, so all are read before any is written.
  const int rounds = (JOBS + THREADS - 1) / THREADS;
  Point x[rounds][$radix];
  [[unroll]] for (int r = 0; r < rounds; ++r) {
    // A driver cannot tell that first_group is never negative. So it starts no load of this
    // transform during the one before, which would take more registers.
    bool is_due = !IS_FIRST || first_group >= 0;
    if (is_due && has_job(r * THREADS, BUTTERFLIES)) compute$link_$span(r * THREADS, x[r]);
  }
  barrier();
  [[unroll]] for (int r = 0; r < rounds; ++r) {
    if (has_job(r * THREADS, BUTTERFLIES)) put$link_$span(r * THREADS, x[r]);
  }
#endif
}

#undef BUTTERFLIES
#undef JOBS
#undef IS_FIRST
#undef IS_LAST
#undef ACROSS
#undef PADDED
