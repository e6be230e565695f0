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

#if LANES > 1
shared Totals lane_totals[THREADS];
#endif

// The whole workgroup must call this. Lane 0 gets the result.
Totals fold_lanes(int row, int item, int first, int end) {
  Totals totals = fold_lane(row, item, first + lane(), end);
#if LANES > 1
  // Eight at a time takes a third of the barriers that pairs would.
  int width = LANES;
  do {
    int next = max(width / 8, 1);
    lane_totals[thread()] = totals;
    barrier();
    if (lane() < next) {
      for (int other = next; other < width; other += next) {
        totals = combine(totals, lane_totals[thread() + other * LANE_STRIDE]);
      }
    }
    barrier();
    width = next;
  } while (width > 1);
#endif
  return totals;
}
