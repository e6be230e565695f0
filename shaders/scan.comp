// A running fold over TERMS terms for each of ITEMS items. A job is one chunk of one item, and each
// of its LANES threads takes RUN terms in a row. If there are several chunks, one dispatch leaves
// their totals in PARTIALS; once those are scanned into CARRIES, another stores the results.

#if LANES > 1
shared Totals lane_totals[THREADS];

// Leaves in lane_totals each lane's total together with those of the lanes before it.
Totals scan_lanes(int lane, Totals own) {
  lane_totals[thread()] = own;
  barrier();
  int reach = 1;
  do {
    if (lane >= reach) own = combine(lane_totals[thread() - reach], own);
    barrier();
    lane_totals[thread()] = own;
    barrier();
  } while ((reach *= 2) < LANES);
  return own;
}
#endif

#ifdef PREFIXES
void store(int position, int item, Totals totals) { PREFIXES[position * ITEMS + item] = totals; }
#endif

void main() {
  int lane = rem(thread(), LANES);
  int job = group() * (THREADS / LANES) + quot(thread(), LANES);
  bool is_real = job < ITEMS * CHUNKS;
  int item = rem(job, ITEMS);
  int first = is_real ? (quot(job, ITEMS) * LANES + lane) * RUN : TERMS;
  int end = min(first + RUN, TERMS);

#if LANES > 1 || defined(PARTIALS)
  Totals own = first < end ? fold(0, item, first, end) : identity();
#endif
#if LANES > 1
  own = scan_lanes(lane, own);
#endif

#ifdef PARTIALS
  if (is_real && lane == LANES - 1) PARTIALS[job] = own;
#else
  if (first >= end) return;
  Totals before = identity();
#ifdef CARRIES
  if (job >= ITEMS) before = CARRIES[job - ITEMS];
#endif
#if LANES > 1
  if (lane > 0) before = combine(before, lane_totals[thread() - 1]);
#endif
  // Kept apart from what came before, so that small terms are not lost against a large total.
  Totals running = identity();
  do {
    running = combine(running, fold(0, item, first, first + 1));
    store(first, item, combine(before, running));
  } while (++first < end);
#endif
}
