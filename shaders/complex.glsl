// Complex is a vector of two Reals.

Complex times(Complex a, Complex b) { return Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
Complex times_i(Complex a) { return Complex(-a.y, a.x); }
Complex conj(Complex a) { return Complex(a.x, -a.y); }
