// The row kernel: from the samples of transform $link to its $points points, and from those to its
// results. A real row is a complex one of half the length. An inverse complex transform is a
// forward one with the parts exchanged on the way in and on the way out.

#if $has_interior
#define LOAD(n) (is_interior ? interior_load$link(row, term, n) : load$link(row, term, n))
#else
#define LOAD(n) load$link(row, term, n)
#endif

// A real row's table starts with -i/2 times the first powers of its root.
Point load_point$link(int slot, int n, bool is_interior) {
  current_slot = slot;
  int row = row_of(slot);
  int term = term_of(slot);
#if $real && $inverse
  Point a = LOAD(n);
  Point b = conj(LOAD($points - n));
  if (n == 0) a.y = b.y = 0;
  return times_plus(2 * (a - b), conj(TWIDDLES$link[n]), a + b).yx;
#elif $real
  return Point(LOAD(2 * n), LOAD(2 * n + 1));
#elif $inverse
  return LOAD(n).yx;
#else
  return LOAD(n);
#endif
}

#undef LOAD

void put_result$link(int slot, int k, $Result x) {
#if $direct
  if (has_row(slot)) store(row_of(slot), k, x$scaled);
#elif $keeps_point
  tile[at(slot, k)] = keep$link(x$scaled);
#else
  tile[at(slot, k)].x = keep$link(x$scaled);
#endif
}

void put_point$link(int slot, int k, Point z) {
#if $real && $inverse && $direct
  put_result$link(slot, 2 * k, z.y);
  put_result$link(slot, 2 * k + 1, z.x);
#elif $real && $inverse
  tile[at(slot, k)] = Point(keep$link(z.y$scaled), keep$link(z.x$scaled));
#elif $real
  tile[at(slot, k)] = z;
#elif $inverse
  put_result$link(slot, k, z.yx);
#else
  put_result$link(slot, k, z);
#endif
}

#if $real && !$inverse
// Points k and $points - k hold the spectra of the even and the odd samples, which make those bins.
void untangle$link() {
  const int pairs = $points / 2 + 1;
  const bool across = $direct == 1 ? STORES_ACROSS == 1 : ROWS >= 8;
  barrier();
  int done = 0;
  do {
    if (has_job(done, pairs)) {
      int slot = slot_of(done, pairs, across);
      int k = index_of(done, pairs, across);
      Point a = tile[at(slot, k)];
      Point b = conj(tile[at(slot, k == 0 ? 0 : $points - k)]);
      Point odd = times(a - b, TWIDDLES$link[k]);
      put_result$link(slot, k, fma(a + b, Point(0.5), odd));
      put_result$link(slot, $points - k, conj(fma(a + b, Point(0.5), -odd)));
    }
  } while ((done += THREADS) < ROWS * pairs);
}
#endif
