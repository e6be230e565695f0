// The row kernel: MEAN_LANES threads fold each row before it is transformed, and the first of them
// is left with the result.

shared MeanTotals means[THREADS];

void fold_means() {
  int slot = min(quot(thread(), MEAN_LANES), ROWS - 1);
  int lane = rem(thread(), MEAN_LANES);
  MeanTotals totals = mean_fold(row_of(slot), term_of(slot), lane);
  means[thread()] = totals;
  int width = MEAN_LANES;
  do {
    int next = max(width / 8, 1);
    barrier();
    if (lane < next && thread() < ROWS * MEAN_LANES) {
      for (int other = next; other < width; other += next) {
        totals = mean_combine(totals, means[thread() + other]);
      }
      means[thread()] = totals;
    }
    width = next;
  } while (width > 1);
  barrier();
}
