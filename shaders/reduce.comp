// Folds TERMS terms for each of ITEMS items. A job is one chunk of one item.

void main() {
  const int jobs_in_group = THREADS / LANES;
  int job = group() * jobs_in_group +
            (LANE_STRIDE == 1 ? quot(thread(), LANES) : rem(thread(), jobs_in_group));
  bool is_real = job < ITEMS * CHUNKS;
  int item = rem(job, ITEMS);
  int first = is_real ? quot(job, ITEMS) * CHUNK : TERMS;
  Totals totals = fold_lanes(0, item, first, first + min(CHUNK, TERMS - first));
  if (is_real && lane() == 0) {
#if CHUNKS > 1
    PARTIALS[job] = totals;
#else
    store(0, item, totals);
#endif
  }
}
