// Point is a vector of a complex number's two parts.
Point plus(Point a, Point b) { return a + b; }
Point minus(Point a, Point b) { return a - b; }
Point times_i(Point a) { return Point(-a.y, a.x); }
Point times(Point a, Point b) { return fma(a, b.xx, times_i(a) * b.y); }
Point times_plus(Point a, Point b, Point c) { return fma(a, b.xx, fma(times_i(a), b.yy, c)); }
Point conj(Point a) { return Point(a.x, -a.y); }
