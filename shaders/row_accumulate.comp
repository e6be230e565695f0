// The row kernel, adding up rows: a workgroup transforms a CHUNK of one result's TERMS, ROWS at a
// time, and each thread keeps the totals of its items in registers.

const int rounds = (ITEMS + THREADS - 1) / THREADS;

void add_row(inout Totals totals[rounds], int row, int slot) {
  current_slot = slot;
  [[unroll]] for (int r = 0; r < rounds; ++r) {
    int item = r * THREADS + thread();
    if ((r + 1) * THREADS > ITEMS) item = min(item, ITEMS - 1);
    totals[r] = add_term(totals[r], row, item, first_term + slot);
  }
}

void main() {
  int row = row_of(0);
  int chunk = min(quot(group(), ROW_COUNT), CHUNKS - 1);
  int end = min((chunk + 1) * CHUNK, TERMS);
  Totals totals[rounds];
  [[unroll]] for (int r = 0; r < rounds; ++r) totals[r] = identity();

  first_term = chunk * CHUNK;
  do {
    transform();
    barrier();
    // The rows are added up apart, so that rounding errors do not grow with their number.
    Totals latest[rounds];
    [[unroll]] for (int r = 0; r < rounds; ++r) latest[r] = ROWS > 1 ? identity() : totals[r];
    if (ROWS == 1 || (ROWS * rounds <= 32 && first_term + ROWS <= end)) {
      [[unroll]] for (int slot = 0; slot < min(ROWS, 32); ++slot) add_row(latest, row, slot);
    } else {
      int slot = 0;
      [[dont_unroll]] do {
        add_row(latest, row, slot);
      } while (++slot < min(ROWS, end - first_term));
    }
    [[unroll]] for (int r = 0; r < rounds; ++r) {
      totals[r] = ROWS > 1 ? combine(totals[r], latest[r]) : latest[r];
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
