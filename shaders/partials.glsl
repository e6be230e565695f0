// The terms are the totals that an earlier dispatch left for its chunks.

Totals fold(int row, int item, int first, int end) {
  Totals totals = identity();
  do {
    totals = combine(totals, EARLIER[first * ITEMS + item]);
  } while ((first += STEP) < end);
  return totals;
}
