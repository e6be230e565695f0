// LANES threads, LANE_STRIDE apart, fold up to CHUNK terms of one item in a fixed order.

int lane() { return rem(quot(thread(), LANE_STRIDE), LANES); }

// Blocks are folded apart, so that rounding errors do not grow with the number of terms.
Totals fold_lane(int row, int item, int first, int end) {
  if (first >= end) return identity();
#if CHUNK <= BLOCK * LANES
  return fold(row, item, first, end);
#else
  Totals totals = identity();
  do {
    totals = combine(totals, fold(row, item, first, min(first + BLOCK * LANES, end)));
  } while ((first += BLOCK * LANES) < end);
  return totals;
#endif
}

#if LANES > SHUFFLED_LANES
shared Totals lane_totals[THREADS];

// Joins the totals of `width` lanes into those of an eighth as many, which takes a third of the
// barriers that pairs would.
void merge_eighths(int width, inout Totals totals) {
  int next = max(width / 8, SHUFFLED_LANES);
  lane_totals[thread()] = totals;
  barrier();
  if (lane() < next && rem(lane(), SHUFFLED_LANES) == 0) {
    [[unroll]] for (int other = 1; other < 8; ++other) {
      if (other * next < width) totals = combine(totals, lane_totals[thread() + other * next * LANE_STRIDE]);
    }
  }
  barrier();
}
#endif

// The whole workgroup must call this. Lane 0 gets the result.
Totals merge_lanes(Totals totals) {
#if SHUFFLED_LANES > 1
  totals = merge_subgroup(totals);
#endif
#if LANES > SHUFFLED_LANES
  [[unroll]] for (int bits = 0; bits < 12; bits += 3) {
    if (LANES >> bits > SHUFFLED_LANES) merge_eighths(LANES >> bits, totals);
  }
#endif
  return totals;
}
