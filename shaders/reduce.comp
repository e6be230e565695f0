// Folds TERMS terms for each of ITEMS items. A job is one chunk of one item.

void main() {
  const int jobs_in_group = THREADS / LANES;
  int job = group() * jobs_in_group +
            (LANE_STRIDE == 1 ? quot(thread(), LANES) : rem(thread(), jobs_in_group));
  bool is_real = job < ITEMS * CHUNKS;
  int item = rem(job, ITEMS);
  int first = is_real ? quot(job, ITEMS) * CHUNK : TERMS;
  Totals totals = fold_lane(0, item, first + lane(), first + min(CHUNK, TERMS - first));
#ifdef REST
  // Each of the TERMS is a RUN of neighbours, and these are left over.
  if (first == 0 && lane() < REST) {
    totals = combine(totals, fold_rest(0, item, TERMS * RUN + lane(), TERMS * RUN + REST));
  }
#endif
  totals = merge_lanes(totals);
  if (is_real && lane() == 0) {
#if CHUNKS > 1
    PARTIALS[job] = totals;
#else
    store(0, item, totals);
#endif
  }
}
