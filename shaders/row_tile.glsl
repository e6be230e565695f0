// The row kernel, part 1: a workgroup holds ROWS rows in shared memory, each in a slot of the tile.

shared Complex tile[ROWS * PITCH];

int at(int slot, int i) { return slot * PITCH + i + (PADDED == 1 ? i >> 4 : 0); }

// Slots past the last row repeat it and store nothing, so every thread meets every barrier.
bool has_row(int slot) { return group() * ROWS + slot < ROW_COUNT; }
int row_of(int slot) { return min(group() * ROWS + slot, ROW_COUNT - 1); }

// The slot whose items this thread is computing.
int current_slot;

Kept kept_at(int bin) {
#if REAL && INVERSE
  Complex pair = tile[at(current_slot, bin >> 1)];
  return (bin & 1) == 0 ? pair.x : pair.y;
#elif KEEPS_COMPLEX
  return tile[at(current_slot, bin)];
#else
  return tile[at(current_slot, bin)].x;
#endif
}
