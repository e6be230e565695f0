// The row kernel: from the samples of transform $link to its $points points, and from those to its
// results. A real row is a complex one of half the length. An inverse complex transform is a
// forward one with the parts exchanged on the way in and on the way out.

// Point n is sample n; or for a real row, samples 2 n and 2 n + 1; or for an inverse one, bins n and
// $points - n. From $turns on, the table has -i/2 times the first powers of a real row's root.
Point point_of$link($Sample a, $Sample b, int n) {
#if $real && $inverse
  b = conj(b);
  if (n == 0) a.y = b.y = 0;
  return times_plus(2 * (a - b), conj(TWIDDLES[n + $turns]), a + b).yx;
#elif $real
  return Point(a, b);
#elif $inverse
  return a.yx;
#else
  return a;
#endif
}

#if $has_interior
Point edge_point$link(int row, int term, int n) {
#if $real && $inverse
  return point_of$link(load$link(row, term, n), load$link(row, term, $points - n), n);
#elif $real
  return point_of$link(load$link(row, term, 2 * n), load$link(row, term, 2 * n + 1), n);
#else
  $Sample x = load$link(row, term, n);
  return point_of$link(x, x, n);
#endif
}
#endif

// These are for place k + offset. The offset is a constant, and is added last.
void put_result$link(int slot, int k, int offset, $Result x) {
#if $direct
  if (has_row(slot)) store(row_of(slot), k + offset, x$scaled);
#elif $keeps_point
  tile[at(slot, k) + offset] = keep$link(x$scaled);
#else
  tile[at(slot, k) + offset].x = keep$link(x$scaled);
#endif
}

void put_point$link(int slot, int k, int offset, Point z) {
#if $real && $inverse && $direct
  put_result$link(slot, 2 * k, 2 * offset, z.y);
  put_result$link(slot, 2 * k, 2 * offset + 1, z.x);
#elif $real && $inverse
  tile[at(slot, k) + offset] = Point(keep$link(z.y$scaled), keep$link(z.x$scaled));
#elif $real
  tile[at(slot, k) + offset] = z;
#elif $inverse
  put_result$link(slot, k, offset, z.yx);
#else
  put_result$link(slot, k, offset, z);
#endif
}

#if $real && !$inverse
// Points k and $points - k hold the spectra of the even and the odd samples, which make those bins.
void untangle$link() {
  const int pairs = $points / 2 + 1;
  const bool across = ROWS == 1 || ($direct == 1 ? STORES_ACROSS == 1 : ROWS >= 8);
  // Then a thread keeps its slot, and its pairs are a constant distance apart.
  const bool is_steady = across && THREADS % ROWS == 0;
  barrier();
  int done = 0;
  do {
    if (has_job(done, pairs)) {
      int slot = slot_of(done, pairs, across);
      int k = index_of(is_steady ? 0 : done, pairs, across);
      int offset = is_steady ? quot(done, ROWS) : 0;
      Point a = tile[at(slot, k) + offset];
      Point b = conj(tile[at(slot, offset == 0 && k == 0 ? 0 : $points - k) - offset]);
      Point odd = times(a - b, TWIDDLES[k + (offset + $turns)]);
      put_result$link(slot, k, offset, fma(a + b, Point(0.5), odd));
      put_result$link(slot, $points - k, -offset, conj(fma(a + b, Point(0.5), -odd)));
    }
  } while ((done += THREADS) < ROWS * pairs);
}
#endif
