// The row kernel: MEAN_LANES threads fold each row before it is transformed, and the first of them
// is left with the result.

shared MeanTotals means[THREADS];

// Joins the totals of `width` lanes into those of an eighth as many.
void merge_means(int lane, int width, inout MeanTotals totals) {
  int next = max(width / 8, 1);
  barrier();
  if (lane < next && thread() < ROWS * MEAN_LANES) {
    [[unroll]] for (int other = 1; other < 8; ++other) {
      if (other * next < width) totals = mean_combine(totals, means[thread() + other * next]);
    }
    means[thread()] = totals;
  }
}

void fold_means() {
  int slot = min(quot(thread(), MEAN_LANES), ROWS - 1);
  int lane = rem(thread(), MEAN_LANES);
  MeanTotals totals = mean_fold(row_of(slot), term_of(slot), lane);
  means[thread()] = totals;
  [[unroll]] for (int bits = 0; bits < 12; bits += 3) {
    if (MEAN_LANES >> bits > 1) merge_means(lane, MEAN_LANES >> bits, totals);
  }
  barrier();
}
