// Sorting, and statistics of order, with NumPy's meanings. They take real numbers, and NaN sorts
// last.

#ifndef WAVEKILN_OPS_ORDER_H_
#define WAVEKILN_OPS_ORDER_H_

#include "wavekiln/ops/reduction.h"

namespace wavekiln {

// Both are stable, in either direction.
Operand Sort(const Arg& x, int64_t axis = -1, bool descending = false);
Operand Argsort(const Arg& x, int64_t axis = -1, bool descending = false);

struct TopKOptions {
  int64_t axis = -1;
  bool largest = true;
  std::string result = "values";  // Or "indices".
};
// The best first.
Operand TopK(const Arg& x, int64_t k, const TopKOptions& options = {});

// These give NaN if any element is.
Operand Median(const Arg& x, const ReduceOptions& options = {});
// `q` is a share from 0 to 1, or a list of them, which makes a new first axis. The other methods
// are "lower", "higher", "nearest" and "midpoint".
Operand Quantile(const Arg& x, const Attr& q, const ReduceOptions& options = {},
                 const std::string& method = "linear");

// Where the values would go in the last axis of `sorted`: to the "left" of equal ones, or the
// "right".
Operand Searchsorted(const Arg& sorted, const Arg& values, const std::string& side = "left");

struct HistogramOptions {
  Attr bins = 10;                  // Their number, or a list of their edges.
  std::vector<double> range = {};  // From the least element to the greatest, if empty.
  std::vector<int64_t> axes = {};  // All, if empty. The others are a batch.
  bool density = false;
  std::string result = "counts";  // Or "edges".
  std::optional<Operand> weights = {};
};
Operand Histogram(const Arg& x, const HistogramOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_ORDER_H_
