// A workgroup folds a CHUNK of the STAGES of one tile. Each thread keeps the totals of PARTS1 x
// PARTS0 results in registers, and they share what they read.

#define PARTS (PARTS0 * PARTS1)
#define EXTENT0 (THREADS0 * PARTS0)

shared Totals results[THREADS * PARTS0];

// Stages are folded apart, so that rounding errors do not grow with the number of terms.
void fold_stage(int tile, int stage, out Totals totals[PARTS]) {
  [[unroll]] for (int part = 0; part < PARTS; ++part) totals[part] = identity();
  int runs = stage + 1 < STAGES ? RUNS : LAST_RUNS;
  if (LAST_RUNS > 0 || runs > 0) {
    int run = 0;
    [[dont_unroll]] do {
      fold_run(tile, stage, run, totals);
    } while (++run < runs);
  }
#ifdef HAS_REST
  if (stage + 1 == STAGES) fold_rest(tile, stage, 0, totals);
#endif
}

// One row of each thread's results goes through shared memory, so that neighbouring threads store
// neighbours.
void store_results(int tile, int chunk, int part1) {
  int done = 0;
  do {
    int job = done + thread();
    int item = item_of(tile, 0, rem(job, EXTENT0), PLACE1(quot(job, EXTENT0), part1));
#if CHUNKS > 1
    if (item >= 0) PARTIALS[chunk * ITEMS + item] = results[job];
#else
    if (item >= 0) store(0, item, results[job]);
#endif
  } while ((done += THREADS) < THREADS * PARTS0);
}

void main() {
  if (group() >= TILES * CHUNKS) return;
  int tile = CHUNKS > 1 ? rem(group(), TILES) : group();
  int chunk = CHUNKS > 1 ? quot(group(), TILES) : 0;
  Totals totals[PARTS];
  [[unroll]] for (int part = 0; part < PARTS; ++part) totals[part] = identity();
  int stage = chunk * CHUNK;
  do {
    stage_operands(tile, stage);
    barrier();
    Totals latest[PARTS];
    fold_stage(tile, stage, latest);
    [[unroll]] for (int part = 0; part < PARTS; ++part) {
      totals[part] = CHUNK > 1 ? combine(totals[part], latest[part]) : latest[part];
    }
    if (CHUNK > 1) barrier();
  } while (CHUNK > 1 && ++stage < min((chunk + 1) * CHUNK, STAGES));

  int first = quot(thread(), THREADS0) * EXTENT0;
  [[unroll]] for (int part1 = 0; part1 < PARTS1; ++part1) {
    if (part1 > 0) barrier();
    [[unroll]] for (int part0 = 0; part0 < PARTS0; ++part0) {
      results[first + PLACE0(rem(thread(), THREADS0), part0)] = totals[part1 * PARTS0 + part0];
    }
    barrier();
    store_results(tile, chunk, part1);
  }
}
