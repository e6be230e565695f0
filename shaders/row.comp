// The row kernel, part 4:  load -> FFT -> maps -> [fold over bins] -> maps -> store.
// Loops test at their ends, since a software driver runs a body once more after a test at its top.

#if REAL && !INVERSE
void untangle_rows() {
  const int pairs = POINTS / 2 + 1;
  barrier();
  int done = 0;
  do {
    int job = done + thread();
    if (job < ROWS * pairs) untangle(quot(job, pairs), rem(job, pairs));
  } while ((done += THREADS) < ROWS * pairs);
}
#endif

#if !DIRECT
#if !FOLDS
#define LANES 1
#endif
// Computes the ITEMS elements that each row gives, from the bins in the tile.
void store_items() {
  barrier();
  int done = 0;
  do {
    int wanted = done + quot(thread(), LANES);
    int job = min(wanted, ROWS * ITEMS - 1);
    // Neighbouring threads store neighbouring elements.
    current_slot = ROWS_FIRST == 1 ? rem(job, ROWS) : quot(job, ITEMS);
    int item = ROWS_FIRST == 1 ? quot(job, ROWS) : rem(job, ITEMS);
    int row = row_of(current_slot);
    bool is_real = job == wanted && has_row(current_slot);
#if FOLDS
    Totals totals = fold_lanes(row, item, 0, CHUNK);
    if (is_real && lane() == 0) store(row, item, totals);
#else
    if (is_real) store(row, item);
#endif
  } while ((done += THREADS / LANES) < ROWS * ITEMS);
}
#endif

void main() {
  transform();
#if REAL && !INVERSE
  untangle_rows();
#endif
#if !DIRECT
  store_items();
#endif
}
