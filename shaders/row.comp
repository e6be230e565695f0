// The row kernel: transforms ROWS rows, and computes the ITEMS elements that each gives.

#if !FOLDS
#define LANES 1
#endif

void main() {
  transform();
#if !DIRECT
  barrier();
  int done = 0;
  do {
    int wanted = done + quot(thread(), LANES);
    int job = min(wanted, ROWS * ITEMS - 1);
    current_slot = slot_of(job, ITEMS, STORES_ACROSS == 1);
    int item = index_of(job, ITEMS, STORES_ACROSS == 1);
    int row = row_of(current_slot);
    bool is_real = job == wanted && has_row(current_slot);
#if FOLDS
    Totals totals = fold_lanes(row, item, 0, CHUNK);
    if (is_real && lane() == 0) store(row, item, totals);
#else
    if (is_real) store(row, item);
#endif
  } while ((done += THREADS / LANES) < ROWS * ITEMS);
#endif
}
