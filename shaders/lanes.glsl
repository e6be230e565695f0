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
#endif

// The whole workgroup must call this. Lane 0 gets the result.
Totals merge_lanes(Totals totals) {
#if SHUFFLED_LANES > 1
  [[unroll]] for (int reach = 1; reach < SHUFFLED_LANES; reach *= 2) {
    totals = combine(totals, shuffled(totals, reach * LANE_STRIDE));
  }
#endif
#if LANES > SHUFFLED_LANES
  // Eight at a time takes a third of the barriers that pairs would.
  int width = LANES;
  do {
    int next = max(width / 8, SHUFFLED_LANES);
    lane_totals[thread()] = totals;
    barrier();
    if (lane() < next && rem(lane(), SHUFFLED_LANES) == 0) {
      for (int other = next; other < width; other += next) {
        totals = combine(totals, lane_totals[thread() + other * LANE_STRIDE]);
      }
    }
    barrier();
    width = next;
  } while (width > SHUFFLED_LANES);
#endif
  return totals;
}
