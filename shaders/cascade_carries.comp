// CARRIES holds each line's first state, and then what each chunk would end with from rest. This
// makes those the state before each chunk. LANES threads share a line, and each takes a RUN of
// chunks.

// The step over some number of chunks, by its columns, and room for its square. No section depends
// on a later one, so the blocks above the diagonal are 0, and are never read.
shared Sample steps[2][STATES * STATES];
int latest = 0;

#if LANES > 1
shared Totals lane_states[THREADS];
#endif

void load_step() {
  barrier();
  for (int entry = thread(); entry < STATES * STATES; entry += THREADS) {
    steps[latest][entry] = CARRIES[LINES * CHUNKS + quot(entry, STATES)].at[rem(entry, STATES)];
  }
  barrier();
}

void square_step() {
  for (int entry = thread(); entry < STATES * STATES; entry += THREADS) {
    int column = quot(entry, STATES);
    int row = rem(entry, STATES);
    Sample sum = Sample(0);
    [[unroll]] for (int k = 0; k < STATES; ++k) {
      Sample more = fma(steps[latest][k * STATES + row], steps[latest][column * STATES + k], sum);
      sum = k >= (column & ~1) && k <= (row | 1) ? more : sum;
    }
    steps[1 - latest][entry] = sum;
  }
  latest = 1 - latest;
  barrier();
}

// The step applied to `state`, plus `more`.
Totals advanced(Totals state, Totals more) {
  [[unroll]] for (int column = 0; column < STATES; ++column) {
    [[unroll]] for (int row = 0; row < STATES; ++row) {
      if (row >= (column & ~1)) {
        more.at[row] = fma(steps[latest][column * STATES + row], state.at[column], more.at[row]);
      }
    }
  }
  return more;
}

// Through the chunks from `first` on. They are a whole run, unless they are the line's last.
Totals run_through(Totals state, int line, int first, bool stores) {
  if (line >= LINES || first >= CHUNKS) return state;
  int end = min(first + RUN, CHUNKS);
  [[dont_unroll]] do {
    state = advanced(state, CARRIES[first * LINES + line]);
    if (stores) CARRIES[first * LINES + line] = state;
  } while (++first < end);
  return state;
}

void main() {
  int lane = rem(thread(), LANES);
  int line = group() * (THREADS / LANES) + quot(thread(), LANES);
  Totals before;
  [[unroll]] for (int i = 0; i < STATES; ++i) before.at[i] = Sample(0);
  load_step();
#if LANES > 1
  Totals own = run_through(before, line, lane * RUN, false);
  [[dont_unroll]] for (int chunks = 1; chunks < RUN; chunks *= 2) square_step();
  int reach = 1;
  [[dont_unroll]] do {
    lane_states[thread()] = own;
    barrier();
    if (lane >= reach) own = advanced(lane_states[thread() - reach], own);
    square_step();
  } while ((reach *= 2) < LANES);
  lane_states[thread()] = own;
  load_step();
  if (lane > 0) before = lane_states[thread() - 1];
#endif
  run_through(before, line, lane * RUN, true);
}
