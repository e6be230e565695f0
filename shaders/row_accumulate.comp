// The row kernel, adding up rows: a workgroup transforms a CHUNK of one result's TERMS, ROWS at a
// time, and each thread keeps the totals of its items in registers.

void main() {
  const int rounds = (ITEMS + THREADS - 1) / THREADS;
  int row = row_of(0);
  int chunk = min(quot(group(), ROW_COUNT), CHUNKS - 1);
  int end = min((chunk + 1) * CHUNK, TERMS);
  Totals totals[rounds];
  [[unroll]] for (int r = 0; r < rounds; ++r) totals[r] = identity();

  first_term = chunk * CHUNK;
  do {
    transform();
    barrier();
    [[unroll]] for (int r = 0; r < rounds; ++r) {
      int item = min(r * THREADS + thread(), ITEMS - 1);
      totals[r] = combine(totals[r], fold(row, item, first_term, min(first_term + ROWS, end)));
    }
    barrier();
  } while ((first_term += ROWS) < end);

  [[unroll]] for (int r = 0; r < rounds; ++r) {
    int item = r * THREADS + thread();
    if (item < ITEMS && group() < ROW_COUNT * CHUNKS) {
#if CHUNKS > 1
      PARTIALS[chunk * ROW_COUNT * ITEMS + place(row, item)] = totals[r];
#else
      store(row, item, totals[r]);
#endif
    }
  }
}
