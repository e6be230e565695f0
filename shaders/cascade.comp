// Each thread takes one CHUNK of one line through all sections, with their states in registers.
// Samples come and go through shared memory, WIDTH of each chunk at a time, so that neighbouring
// threads touch neighbouring ones.
//
// With several chunks, a first dispatch leaves in CARRIES the state that each would end with if it
// began at rest. Its last STATES jobs have no samples and begin at unit states, so they leave the
// columns of the step over one chunk. cascade_carries.comp makes the true states from all that.

shared Sample tile[THREADS * (WIDTH + 1)];

int line_of(int job) { return rem(job, LINES); }
int start_of(int job) { return (FIRST_CHUNK + quot(job, LINES)) * CHUNK; }

// The place in the tile that this thread moves in a round.
int slot_in(int round, bool across) {
  return across ? thread() : round * (THREADS / WIDTH) + quot(thread(), WIDTH);
}
int sample_in(int round, bool across) { return across ? round : rem(thread(), WIDTH); }

void load_tile(int done) {
  [[unroll]] for (int round = 0; round < WIDTH; ++round) {
    int slot = slot_in(round, LOADS_ACROSS);
    int i = sample_in(round, LOADS_ACROSS);
    int job = min(group() * THREADS + slot, JOBS - 1);
    tile[slot * (WIDTH + 1) + i] = input0(0, line_of(job), min(start_of(job) + done + i, LENGTH - 1));
  }
}

#ifdef LEAVES_RESULTS
void store_tile(int done) {
  [[unroll]] for (int round = 0; round < WIDTH; ++round) {
    int slot = slot_in(round, STORES_ACROSS);
    int i = sample_in(round, STORES_ACROSS);
    int job = group() * THREADS + slot;
    int n = start_of(min(job, JOBS - 1)) + done + i;
    if (job < JOBS && n < LENGTH) store(n, line_of(job), tile[slot * (WIDTH + 1) + i]);
  }
}
#endif

Totals first_state(int job) {
#if CHUNKS > 1 && !defined(LEAVES_ENDS)
  return CARRIES[FIRST_CHUNK * LINES + min(job, JOBS - 1)];
#else
  Totals state;
  [[unroll]] for (int i = 0; i < STATES; ++i) state.at[i] = Sample(0);
#if IS_SEEDED
  [[unroll]] for (int i = 0; i < STATES; ++i) state.at[i] = input2(0, line_of(job), i);
#endif
#ifdef LEAVES_ENDS
  if (job < LINES) CARRIES[job] = state;
  [[unroll]] for (int i = 0; i < STATES; ++i) state.at[i] = Sample(job - JOBS == i ? 1 : 0);
#endif
  return state;
#endif
}

// As prim::Cascade says.
Sample filtered(Sample x, inout Totals state, Weight weights[STATES / 2 * 5]) {
  [[unroll]] for (int k = 0; k < STATES / 2; ++k) {
    Sample b = Sample(weights[5 * k]), p = Sample(weights[5 * k + 1]), q = Sample(weights[5 * k + 2]);
    Sample c = Sample(weights[5 * k + 3]), d = Sample(weights[5 * k + 4]);
    Sample w = state.at[2 * k], u = state.at[2 * k + 1];
    state.at[2 * k] = fma(c, w, fma(p, x, u));
    state.at[2 * k + 1] = fma(c, u, fma(d, w, q * x));
    x = fma(b, x, w);
  }
  return x;
}

void main() {
  int job = group() * THREADS + thread();
  Weight weights[STATES / 2 * 5];
  [[unroll]] for (int i = 0; i < STATES / 2 * 5; ++i) weights[i] = input1(0, 0, i);
  Totals state = first_state(job);

  int done = 0;
  do {
    load_tile(done);
    barrier();
    int first = 0;
    [[dont_unroll]] do {
      [[unroll]] for (int i = 0; i < 4; ++i) {
        int place = thread() * (WIDTH + 1) + first + i;
#ifdef LEAVES_RESULTS
        tile[place] = filtered(tile[place], state, weights);
#elif defined(LEAVES_ENDS)
        Sample x = tile[place];
        filtered(job < JOBS ? x : Sample(0), state, weights);
#else
        if (FIRST_CHUNK * CHUNK + done + first + i < LENGTH) filtered(tile[place], state, weights);
#endif
      }
    } while ((first += 4) < WIDTH);
    barrier();
#ifdef LEAVES_RESULTS
    store_tile(done);
    if (LOADS_ACROSS != STORES_ACROSS) barrier();
#endif
  } while ((done += WIDTH) < CHUNK);

#ifdef LEAVES_ENDS
  if (job < JOBS + STATES) CARRIES[LINES + job] = state;
#elif defined(LEAVES_STATES)
  [[unroll]] for (int i = 0; i < STATES; ++i) {
    if (job < JOBS) store(i, job, state.at[i]);
  }
#endif
}
