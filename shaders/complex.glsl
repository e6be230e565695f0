// Point is a vector of a complex number's two parts.
Point plus(Point a, Point b) { return a + b; }
Point minus(Point a, Point b) { return a - b; }
Point times(Point a, Point b) { return Point(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
Point times_i(Point a) { return Point(-a.y, a.x); }
Point conj(Point a) { return Point(a.x, -a.y); }
