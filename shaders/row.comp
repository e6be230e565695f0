// The row kernel: transforms ROWS rows, and computes the ITEMS elements that each gives.

#if !FOLDS
#define LANES 1
#endif

void main() {
  transform();
#if !DIRECT
  barrier();
  // A job is one item of PARTS rows, which are `slots` apart.
  const int slots = ROWS / PARTS;
  int done = 0;
  do {
    int wanted = done + quot(thread(), LANES);
    int job = min(wanted, slots * ITEMS - 1);
    current_slot = STORES_ACROSS == 1 ? rem(job, slots) : quot(job, ITEMS);
    int item = STORES_ACROSS == 1 ? quot(job, slots) : rem(job, ITEMS);
    int row = row_of(current_slot);
    bool is_real = job == wanted && has_row(current_slot);
#if FOLDS
    Totals totals = merge_lanes(fold_lane(row, item, lane(), CHUNK));
    if (is_real && lane() == 0) store(row, item, totals);
#else
    if (is_real) store(row, item);
#endif
  } while ((done += THREADS / LANES) < slots * ITEMS);
#endif
}
