#include "wavekiln/ops/interpolation.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "absl/strings/str_format.h"
#include "wavekiln/ops/signal_parts.h"

namespace wavekiln {
namespace {

// Points of the filter's table for each sample of the lower rate. A straight line between two of
// them is off by less than 10^-6 of the peak.
constexpr int64_t kFineness = 1024;

// whole + 1 / divisors[0] + 1 / divisors[1] + ... In this form, m times the number splits into an
// index that grows no larger than the product, and remainders that never drift.
struct UnitFractions {
  explicit UnitFractions(long double number) : whole(static_cast<int64_t>(number)) {
    for (long double rest = number - whole; rest * kMaxElements > 1; rest -= 1.0L / divisors.back())
      divisors.push_back(static_cast<int64_t>(std::ceil(1 / rest)));
  }

  Index Quotients(const Index& m) const {
    Index sum = m * whole;
    for (const int64_t divisor : divisors) sum = sum + m / divisor;
    return sum;
  }

  // What those leave out: less than 1 for each divisor.
  Term Remainders(const Term& m, DType dtype) const {
    const Term count = term::Cast(m, DType::kUint64);
    Term sum = Term::Literal({}, dtype);
    for (const int64_t divisor : divisors) {
      const Term d = Term::Literal(Scalar::Int(divisor), DType::kUint64);
      const Term left = term::Cast(term::Sub(count, term::Mul(term::Div(count, d), d)), dtype);
      sum = term::Add(sum, term::Mul(left, term::Number(1 / static_cast<double>(divisor), left)));
    }
    return sum;
  }

  int64_t whole;
  std::vector<int64_t> divisors;
};

// The filter at any distance from its middle, in samples of the lower rate.
class Sinc {
 public:
  explicit Sinc(std::vector<double> window) : window_(std::move(window)) {}

  double At(double distance) const {
    const double last = static_cast<double>(window_.size() - 1);
    const double place = distance * kFineness + last / 2;
    if (place < 0 || place >= last) return 0;
    const auto below = static_cast<size_t>(place);
    const double t = std::numbers::pi * distance;
    return std::lerp(window_[below], window_[below + 1], place - std::floor(place)) *
           (t == 0 ? 1 : std::sin(t) / t);
  }

 private:
  std::vector<double> window_;
};

}  // namespace

absl::StatusOr<Value> Interpolated(const Value& x, double up, double down, int64_t reach,
                                   const Attr& window) {
  const long double step = static_cast<long double>(down) / up;
  const long double results = std::ceil(static_cast<long double>(LengthOf(x)) * up / down);
  if (std::max(step, 1 / step) > 1 << 20 || results > kMaxElements)
    return PastLimit(absl::StrFormat("the ratio %.15g / %.15g is too far from 1", up, down));
  const auto count = static_cast<int64_t>(results);
  const UnitFractions place(step);
  const auto spacing = static_cast<double>(std::max(step, 1.0L));  // Of the lower rate's samples.
  const auto before = static_cast<int64_t>(static_cast<double>(reach) * spacing);
  const int64_t taps = 2 * before + 2 + std::ssize(place.divisors);
  const Shape terms = WithLast(x.shape(), {count, taps});
  WK_RETURN_IF_ERROR(CheckShape(terms));

  // Entry `phase + (taps - 1 - t) * phases` is tap t, for remainders that add up to phase / phases.
  const auto phases = static_cast<int64_t>(std::ceil(kFineness / spacing));
  const int64_t latest = phases * std::ssize(place.divisors);
  WK_ASSIGN_OR_RETURN(std::vector<double> taper,
                      WindowValues(window, 2 * reach * kFineness + 1, false));
  const Sinc sinc(std::move(taper));
  std::vector<double> h(taps * phases + latest + 1);
  for (int64_t i = 0; i < std::ssize(h); ++i)
    h[i] = sinc.At(static_cast<double>(i - (taps - 1 - before) * phases) /
                   (static_cast<double>(phases) * spacing));
  const double gain = std::accumulate(h.begin(), h.end(), 0.0) / static_cast<double>(phases);
  for (double& tap : h) tap /= gain;
  const DType part = PartOf(x.dtype());
  ProgramBuilder& builder = x.builder();
  WK_ASSIGN_OR_RETURN(const Value table, FloatTable(builder, h, {part, {std::ssize(h)}}));

  const Value phase = Map(builder.Iota(count), [&](const Term& m) {
    const Term late = place.Remainders(m, part);
    return term::Mul(late, term::Number(static_cast<double>(phases), late));
  });
  const Value below = CastTo(phase, DType::kInt32);
  const Coords at = AxesOf({count, taps});
  const auto entries = [&](int64_t offset) {
    const Index entry = Index::Variable(2, latest + 1) + (taps - 1 - at[1]) * phases + offset;
    return builder.Add(
        prim::View{.index = {entry}, .lookup = Coords{at[0]}, .lookup_size = latest + 1},
        {table, below}, {part, {count, taps}});
  };
  const Value beyond =
      Map({phase, below}, [&](const Terms& t) { return term::Sub(t[0], term::Cast(t[1], part)); });
  const Value weights =
      Map({entries(0), entries(1), Broadcast(WithUnitAxis(beyond, 1), {count, taps})},
          [](const Terms& t) { return term::Add(t[0], term::Mul(term::Sub(t[1], t[0]), t[2])); });

  const int last = LastAxis(x);
  const Value reached = Excerpt(x, last, -before, place.Quotients(at[0]).max() + taps);
  return Dot(Viewed(reached, terms,
                    [&](Coords each) {
                      each[last] = place.Quotients(each[last]) + each.back();
                      each.pop_back();
                      return each;
                    }),
             weights);
}

}  // namespace wavekiln
