// The row kernel: from the samples of transform $link to its $points points, and from those to its
// results. A real row is a complex one of half the length. An inverse complex transform is a
// forward one with the parts exchanged on the way in and on the way out.

Point load_point$link(int slot, int n) {
  current_slot = slot;
  int row = row_of(slot);
  int term = term_of(slot);
#if $real && $inverse
  Point a = load$link(row, term, n);
  Point b = conj(load$link(row, term, $points - n));
  if (n == 0) a.y = b.y = 0;
  return (a + b + times_i(times(a - b, conj($twiddles[n])))).yx;
#elif $real
  return Point(load$link(row, term, 2 * n), load$link(row, term, 2 * n + 1));
#elif $inverse
  return load$link(row, term, n).yx;
#else
  return load$link(row, term, n);
#endif
}

void put_result$link(int slot, int k, $Result x) {
#if $direct
  if (has_row(slot)) store(row_of(slot), k, x$scaled);
#elif $keeps_point
  tile[at(slot, k)] = keep$link(x$scaled);
#else
  tile[at(slot, k)].x = keep$link(x$scaled);
#endif
}

// A thread puts points only where it read them, so this needs no barrier before it.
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
  const bool across = $direct * STORES_ACROSS == 1;
  barrier();
  int done = 0;
  do {
    int job = done + thread();
    if (job < ROWS * pairs) {
      int slot = slot_of(job, pairs, across);
      int k = index_of(job, pairs, across);
      Point a = tile[at(slot, k)] * 0.5;
      Point b = conj(tile[at(slot, k == 0 ? 0 : $points - k)]) * 0.5;
      Point even = a + b;
      Point odd = times(times_i(b - a), $twiddles[k]);
      put_result$link(slot, k, even + odd);
      put_result$link(slot, $points - k, conj(even - odd));
    }
  } while ((done += THREADS) < ROWS * pairs);
}
#endif
