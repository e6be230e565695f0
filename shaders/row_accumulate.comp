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
    // Many rows are added up apart, so that rounding errors do not grow with their number.
    const bool apart = ROWS > 2;
    Totals latest[rounds];
    [[unroll]] for (int r = 0; r < rounds; ++r) latest[r] = apart ? identity() : totals[r];
    int term = first_term;
    do {
      [[unroll]] for (int r = 0; r < rounds; ++r) {
        int item = r * THREADS + thread();
        latest[r] = add_term(latest[r], row, (r + 1) * THREADS <= ITEMS ? item : min(item, ITEMS - 1), term);
      }
    } while (ROWS > 1 && ++term < min(first_term + ROWS, end));
    [[unroll]] for (int r = 0; r < rounds; ++r) totals[r] = apart ? combine(totals[r], latest[r]) : latest[r];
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
