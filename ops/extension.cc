// What lies past the ends of an axis.

#include "wavekiln/ops/array_parts.h"

namespace wavekiln {
namespace {

// `count` places from `start` on, all on one side of the axis.
class Margin {
 public:
  Margin(const Value& x, int axis, int64_t start, int64_t count)
      : x_(x), axis_(axis), size_(x.size(axis)), start_(start), count_(count) {}

  absl::StatusOr<Value> Of(const Extension& how) const {
    const std::string& mode = how.mode;
    if (mode == "antireflect") return Turned(PadMode::kReflect, 2 * size_ - 2);
    if (mode == "odd_symmetric") return Turned(PadMode::kSymmetric, 2 * size_);
    if (mode == "antisymmetric")
      return Copy(PadMode::kSymmetric) *
             Table([&](int64_t i) { return Phase(i, 2 * size_) < size_ ? 1 : -1; });
    if (mode == "smooth") return Line(std::min<int64_t>(size_ - 1, 1));
    if (mode == "line") return Line(size_ - 1);
    if (mode == "linear_ramp") return Ramp(how.value);
    if (mode == "constant") {
      WK_ASSIGN_OR_RETURN(const Term value, LiteralAs(*LiteralOf(how.value), x_.dtype()));
      return Spread(x_.builder().Fill(value, {}));
    }
    const bool is_extreme = mode == "maximum" || mode == "minimum";
    WK_ASSIGN_OR_RETURN(const Value level, Applied(is_extreme ? mode.substr(0, 3) : mode, {x_},
                                                   {{"axes", axis_}, {"keepdims", true}}));
    if (is_extreme || IsFloating(x_.dtype())) return Spread(level);
    return Spread(Map(level, [](const Term& t) { return term::Round(t, term::Rounding::kEven); }));
  }

 private:
  static int64_t Phase(int64_t i, int64_t period) { return (i % period + period) % period; }

  Value At(int64_t i) const { return Sliced(x_, axis_, i, 1); }
  Value Edge() const { return At(start_ < 0 ? 0 : size_ - 1); }
  int64_t Distance(int64_t i) const { return i < 0 ? -i : i - size_ + 1; }

  Value Spread(const Value& values) const {
    Shape shape = x_.shape();
    shape[axis_] = count_;
    return Broadcast(CastTo(values, x_.dtype()), shape);
  }

  Value Copy(PadMode mode) const {
    return start_ < 0 ? Sliced(Padded(x_, axis_, count_, 0, mode), axis_, 0, count_)
                      : Sliced(Padded(x_, axis_, 0, count_, mode), axis_, size_, count_);
  }

  Value Table(absl::FunctionRef<int64_t(int64_t)> entry, std::optional<DType> dtype = {}) const {
    std::vector<double> values(count_);
    for (int64_t i = 0; i < count_; ++i) values[i] = static_cast<double>(entry(start_ + i));
    return AlongOne(TableOf(x_.builder(), values, {PartOf(dtype.value_or(x_.dtype())), {count_}}),
                    axis_, x_.rank());
  }

  // Each mirror image is also upside down, so a period rises by twice as much as the axis does.
  Value Turned(PadMode mode, int64_t period) const {
    if (period == 0) return Spread(Edge());
    if (2 * count_ <= period) return Edge() + (Edge() - Copy(mode));
    const auto turns = [&](int64_t i) { return 2 * (i - Phase(i, period)) / period; };
    const auto flips = [&](int64_t i) { return Phase(i, period) >= size_ ? 2 : 0; };
    return Copy(mode) * Table([&](int64_t i) { return 1 - flips(i); }) +
           At(size_ - 1) * Table(flips) + (At(size_ - 1) - At(0)) * Table(turns);
  }

  // Through the end, and the element so far in from it.
  Value Line(int64_t apart) const {
    const DType dtype = Inexact(x_.dtype());
    const Value edge = CastTo(Edge(), dtype);
    const Value slope = (edge - CastTo(At(start_ < 0 ? apart : size_ - 1 - apart), dtype)) /
                        static_cast<double>(std::max<int64_t>(apart, 1));
    return Spread(edge + slope * Table([&](int64_t i) { return Distance(i); }, dtype));
  }

  Value Ramp(double end) const {
    const DType dtype = Inexact(x_.dtype());
    const Value step = (CastTo(Edge(), dtype) - end) / static_cast<double>(count_);
    const Value ramp = step * Table([&](int64_t i) { return count_ - Distance(i); }, dtype) + end;
    return Spread(IsFloating(x_.dtype()) || IsComplex(dtype) ? ramp : Map(ramp, Floored));
  }

  Value x_;
  int axis_;
  int64_t size_;
  int64_t start_;
  int64_t count_;
};

}  // namespace

const std::vector<std::string>& Extension::Modes() {
  static const auto* const kModes = new std::vector<std::string>{
      "constant",    "reflect",       "edge",          "wrap",    "symmetric",
      "antireflect", "odd_symmetric", "antisymmetric", "smooth",  "line",
      "linear_ramp", "mean",          "median",        "maximum", "minimum"};
  return *kModes;
}

absl::StatusOr<Value> Extended(const Value& x, int axis, int64_t before, int64_t after,
                               const Extension& how) {
  const std::map<std::string, PadMode> views = {{"reflect", PadMode::kReflect},
                                                {"edge", PadMode::kEdge},
                                                {"wrap", PadMode::kWrap},
                                                {"symmetric", PadMode::kSymmetric}};
  const bool is_constant = how.mode == "constant";
  const bool is_view = views.contains(how.mode);
  WK_ASSIGN_OR_RETURN(const Value padded, CheckedPad(x, axis, before, after,
                                                     is_constant ? PadMode::kConstant
                                                     : is_view   ? views.at(how.mode)
                                                                 : PadMode::kEdge));
  if (is_view || (is_constant && how.value == 0) || padded.elements() == 0) return padded;
  if (!is_constant) WK_RETURN_IF_ERROR(CheckTableSize({before + after}));
  Values parts = {x};
  for (const auto& [start, count] : {std::pair(-before, before), {x.size(axis), after}}) {
    if (count == 0) continue;
    WK_ASSIGN_OR_RETURN(const Value margin, Margin(x, axis, start, count).Of(how));
    parts.insert(start < 0 ? parts.begin() : parts.end(), margin);
  }
  return Joined(parts, axis);
}

}  // namespace wavekiln
