// The tile kernel: computes the elements of operand $operand that a stage needs, in runs of $run
// elements or words.

#if $in_quads
shared uvec4 staged$operand[($runs * $run + 3) / 4];
#define STAGED(run, k) staged$operand[quot(run * $run + k, 4)][rem(run * $run + k, 4)]
#else
shared $Element staged$operand[$runs * $run];
#define STAGED(run, k) staged$operand[run * $run + k]
#endif

void stage$operand(int tile, int stage) {
  const int each_turn = $fetches * THREADS;
  int done = 0;
  do {
    $Element x[$fetches][$run];
    [[unroll]] for (int i = 0; i < $fetches; ++i) {
      int run = done + i * THREADS + thread();
      fetch$operand(tile, stage, $runs % each_turn == 0 ? run : min(run, $runs - 1), x[i]);
    }
    [[unroll]] for (int i = 0; i < $fetches; ++i) {
      int run = done + i * THREADS + thread();
      if (done + (i + 1) * THREADS <= $runs || run < $runs) {
        [[unroll]] for (int k = 0; k < $run; ++k) STAGED(run, k) = x[i][k];
      }
    }
  } while ((done += each_turn) < $runs);
}

#undef STAGED
