// The row kernel: a workgroup holds ROWS rows in shared memory, each in a slot of the tile.
// Loops test at their ends, since a software driver runs a body once more after a test at its top.

shared Point tile[ROWS * PITCH];

int at(int slot, int i) { return slot * PITCH + i + (PADDED == 1 ? i >> 4 : 0); }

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

// A job is one of `count` in a slot. Neighbouring threads run along a row, or across the rows.
int slot_of(int job, int count, bool across) { return across ? rem(job, ROWS) : quot(job, count); }
int index_of(int job, int count, bool across) { return across ? quot(job, ROWS) : rem(job, count); }

// The slot that this thread is loading, or whose items it is computing.
int current_slot;
