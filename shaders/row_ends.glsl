// The row kernel, part 2: from samples to the POINTS points of a forward complex transform, and
// from its points to results. A real row is a complex one of half the length. An inverse transform
// is a forward one with the parts exchanged on the way in and on the way out.

Complex load_point(int slot, int n) {
  int row = row_of(slot);
#if REAL && INVERSE
  Complex a = load(row, n);
  Complex b = conj(load(row, POINTS - n));
  if (n == 0) a.y = b.y = 0;
  return (a + b + times_i(times(a - b, conj(TWIDDLES[n])))).yx;
#elif REAL
  return Complex(load(row, 2 * n), load(row, 2 * n + 1));
#elif INVERSE
  return load(row, n).yx;
#else
  return load(row, n);
#endif
}

void put_result(int slot, int k, Result x) {
#if DIRECT
  if (has_row(slot)) store(row_of(slot), k, x * SCALE);
#elif KEEPS_COMPLEX
  tile[at(slot, k)] = keep(x * SCALE);
#else
  tile[at(slot, k)].x = keep(x * SCALE);
#endif
}

// A thread puts points only where it read them, so this needs no barrier before it.
void put_point(int slot, int k, Complex z) {
#if REAL && INVERSE && DIRECT
  put_result(slot, 2 * k, z.y);
  put_result(slot, 2 * k + 1, z.x);
#elif REAL && INVERSE
  tile[at(slot, k)] = Complex(keep(z.y * SCALE), keep(z.x * SCALE));
#elif REAL
  tile[at(slot, k)] = z;
#else
  put_result(slot, k, INVERSE == 1 ? z.yx : z);
#endif
}

#if REAL && !INVERSE
// Points k and POINTS - k hold the spectra of the even and the odd samples, which make those bins.
void untangle(int slot, int k) {
  Complex a = tile[at(slot, k)] * 0.5;
  Complex b = conj(tile[at(slot, k == 0 ? 0 : POINTS - k)]) * 0.5;
  Complex even = a + b;
  Complex odd = times(times_i(b - a), TWIDDLES[k]);
  put_result(slot, k, even + odd);
  put_result(slot, POINTS - k, conj(even - odd));
}
#endif
