// The row kernel: a workgroup holds ROWS rows in shared memory, each in a slot of the tile.
// Loops test at their ends, since a software driver runs a body once more after a test at its top.

shared Point tile[ROWS * PITCH];

int at(int slot, int i) { return slot * PITCH + i; }

// Slots past the last row repeat it and store nothing, so every thread meets every barrier.
#if ACCUMULATES
// The slots hold the terms of one result from here on.
int first_term;
int row_of(int slot) { return rem(group(), ROW_COUNT); }
int term_of(int slot) { return min(first_term + slot, TERMS - 1); }
#else
bool has_row(int slot) { return group() * ROWS + slot < ROW_COUNT; }
int row_of(int slot) { return min(group() * ROWS + slot, ROW_COUNT - 1); }
int term_of(int slot) { return 0; }
#endif

// The two digits of done + thread(). Most often the thread's share is the same in each round.
int low_digit(int done, int base) {
  if (THREADS % base == 0) return rem(thread(), base);
  return base % THREADS == 0 ? rem(done, base) + thread() : rem(done + thread(), base);
}
int high_digit(int done, int base) {
  if (THREADS % base == 0) return quot(done, base) + quot(thread(), base);
  return base % THREADS == 0 ? quot(done, base) : quot(done + thread(), base);
}

// After `done` jobs, a multiple of THREADS, this thread takes one of the `count` in a slot.
// Neighbouring threads run along a row, or across the rows.
int slot_of(int done, int count, bool across) {
  return across ? low_digit(done, ROWS) : high_digit(done, count);
}
int index_of(int done, int count, bool across) {
  return across ? high_digit(done, ROWS) : low_digit(done, count);
}
bool has_job(int done, int count) {
  return done + THREADS <= ROWS * count || done + thread() < ROWS * count;
}

// The slot that this thread is loading, or whose items it is computing.
int current_slot;
