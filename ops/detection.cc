#include "wavekiln/ops/detection.h"

#include <cmath>

#include "wavekiln/graph/loops.h"
#include "wavekiln/ops/image_parts.h"
#include "wavekiln/ops/walks.h"

namespace wavekiln {
namespace {

// Every local maximum has a slot, and each condition in turn clears some. All is [lines, slots].
class PeakFinder {
 public:
  PeakFinder(const OpCall& call, const Value& x) : call_(call), x_(x), peaks_(x), kept_(x) {}

  absl::StatusOr<Value> Find(const std::string& result, int64_t size) && {
    WK_RETURN_IF_ERROR(FindMaxima());
    WK_RETURN_IF_ERROR(Keep("plateau_size", {"plateau_sizes"}));
    WK_RETURN_IF_ERROR(Keep("height", {"peak_heights"}));
    WK_RETURN_IF_ERROR(Keep("threshold", {"left_thresholds", "right_thresholds"}));
    if (call_.Has("distance")) WK_RETURN_IF_ERROR(Thin(std::ceil(call_.Number("distance"))));
    if (call_.Has("prominence") || call_.Has("width") ||
        (!found_.contains(result) && result != "count"))
      WK_RETURN_IF_ERROR(Measure());
    WK_RETURN_IF_ERROR(Keep("prominence", {"prominences"}));
    WK_RETURN_IF_ERROR(Keep("width", {"widths"}));
    if (result == "count") return Reduce({kept_}, {1}, Fold::Sum(DType::kInt64));
    WK_ASSIGN_OR_RETURN(const Value slots, PositionsWhere(kept_, size));
    const Value values = TakenAt(found_.at(result), slots);
    const bool is_place = !IsFloating(values.dtype());
    return CastTo(Choose(slots < 0, Like(is_place ? -1 : NAN, values), values),
                  is_place ? DType::kInt64 : values.dtype());
  }

 private:
  double last() const { return static_cast<double>(LengthOf(x_) - 1); }

  // A maximum ends where x falls, if its last change before that was a rise.
  absl::Status FindMaxima() {
    const Value before = Sliced(Padded(x_, 1, 1, 0, PadMode::kEdge), 1, 0, LengthOf(x_));
    const Value after = Sliced(Padded(x_, 1, 0, 1, PadMode::kEdge), 1, 1, LengthOf(x_));
    const Value place = Counting(x_.builder(), LengthOf(x_));
    const Value starts = Scan({Choose(Equals(before, x_), Like(0, place), place)}, 1,
                              Fold::With(term::Max, Term::Literal({}, DType::kInt32)));
    WK_ASSIGN_OR_RETURN(const Value right,
                        PositionsWhere(after < x_ && TakenAt(x_, starts - 1) < x_,
                                       std::max<int64_t>((LengthOf(x_) - 1) / 2, 1)));
    const Value left = TakenAt(starts, right);
    kept_ = 0 <= right;
    peaks_ = Map(left + Most(right, 0), [](const Term& sum) { return term::ShiftRight(sum, 1); });
    const Value heights = TakenAt(x_, peaks_);
    found_ = {{"peaks", peaks_},
              {"left_edges", left},
              {"right_edges", right},
              {"plateau_sizes", right - left + 1},
              {"peak_heights", heights},
              {"left_thresholds", heights - TakenAt(x_, peaks_ - 1)},
              {"right_thresholds", heights - TakenAt(x_, peaks_ + 1)}};
    return absl::OkStatus();
  }

  absl::Status Keep(const std::string& condition, const std::vector<std::string>& properties) {
    if (!call_.Has(condition)) return absl::OkStatus();
    const std::vector<double> range = call_.Numbers(condition);
    if (range.empty() || range.size() > 2)
      return Invalid(condition, " must be the least, or [least, most], not ",
                     call_.Get(condition).ToString());
    for (const std::string& name : properties) {
      const Value property = CastTo(found_.at(name), x_.dtype());
      kept_ = kept_ && range[0] <= property;
      if (range.size() == 2) kept_ = kept_ && property <= range[1];
    }
    return absl::OkStatus();
  }

  // Going forward, a peak is a contender unless one as near as that before it is a higher
  // contender. Going back, each contender that is far enough from the last one kept is kept. That
  // gives the same as keeping the highest first.
  absl::Status Thin(double distance) {
    if (distance < 1) return Invalid("distance must be 1 or more, not ", call_.Number("distance"));
    distance = std::min(distance, last() + 1);
    const auto first = [&](double value, const Value& like) {
      return Broadcast(Like(value, like), {x_.size(0)});
    };
    const Value heights = found_.at("peak_heights");
    const auto places = [&](const Value& wanted) {
      return Choose(wanted, peaks_, Like(-1, peaks_));
    };
    WK_ASSIGN_OR_RETURN(
        const Values forward,
        Looped(x_.builder(),
               {{first(-distance, peaks_), first(0, heights)}, {places(kept_), heights}},
               peaks_.shape(), [&](const LoopInputs& item, ProgramBuilder&) {
                 const Value& place = item.streams[0];
                 const Value contends = 0 <= place && (distance <= place - item.states[0] ||
                                                       item.states[1] <= item.streams[1]);
                 return Values{Choose(contends, place, item.states[0]),
                               Choose(contends, item.streams[1], item.states[1])};
               }));
    const Value contenders = Flipped(places(kept_ && Equals(forward[0], peaks_)), 1);
    WK_ASSIGN_OR_RETURN(
        const Values backward,
        Looped(x_.builder(), {{first(last() + distance, peaks_)}, {contenders}}, peaks_.shape(),
               [&](const LoopInputs& item, ProgramBuilder&) {
                 const Value& place = item.streams[0];
                 return Values{Choose(0 <= place && distance <= item.states[0] - place, place,
                                      item.states[0])};
               }));
    kept_ = kept_ && Equals(Flipped(backward[0], 1), peaks_);
    return absl::OkStatus();
  }

  // The left of each peak is the right of it in the flipped line, so both go as one batch.
  absl::Status Measure() {
    const double span = call_.Has("wlen") ? call_.Number("wlen") : INFINITY;
    if (span <= 1) return Invalid("wlen must be more than 1, not ", span);
    if (call_.Number("rel_height") < 0) return Invalid("rel_height must not be negative");
    const auto both = [](const Value& left, const Value& right) {
      return Joined({left, right}, 0);
    };
    const auto side = [&](const Value& x, int number) {
      return Sliced(x, 0, number * x_.size(0), x_.size(0));
    };
    const Value x = both(Flipped(x_, 1), x_);
    const Value start = both(last() - peaks_, peaks_);
    const Value heights = found_.at("peak_heights");
    const Walker walker(x);
    const Value end = Least(start + std::min(std::floor(std::ceil(span) / 2), last()), last()) + 1;
    WK_ASSIGN_OR_RETURN(const Walker::Stop higher,
                        walker.Walk(start, end, both(heights, heights), false));
    WK_ASSIGN_OR_RETURN(const Walker::Stop base, walker.Walk(start, end, higher.least, true));
    const Value prominences = heights - Most(side(higher.least, 0), side(higher.least, 1));
    const Value levels = heights - prominences * call_.Number("rel_height");
    WK_ASSIGN_OR_RETURN(const Walker::Stop below,
                        walker.Walk(start, base.place, both(levels, levels), true));
    const Value crossings = MapAll(
        {below.place, TakenAt(x, below.place), TakenAt(x, below.place - 1), both(levels, levels)},
        [](const Terms& t) {
          return term::Cast(t[0], t[1].dtype()) -
                 Choose(t[1] < t[3], (t[3] - t[1]) / (t[2] - t[1]), Like(0, t[1]));
        });
    const Value left = last() - side(crossings, 0);
    found_.insert({{"prominences", prominences},
                   {"left_bases", last() - side(base.place, 0)},
                   {"right_bases", side(base.place, 1)},
                   {"width_heights", levels},
                   {"left_ips", left},
                   {"right_ips", side(crossings, 1)},
                   {"widths", side(crossings, 1) - left}});
    return absl::OkStatus();
  }

  const OpCall& call_;
  Value x_;
  Value peaks_;
  Value kept_;
  std::map<std::string, Value> found_;
};

absl::StatusOr<Value> ExpandFindPeaks(const OpCall& call) {
  const Value given = CastTo(call.input(), Inexact(call.input().dtype()));
  WK_RETURN_IF_ERROR(CheckReal(given));
  WK_RETURN_IF_ERROR(CheckPlaces(given));
  const Shape lines = WithLast(given.shape(), {});
  const int64_t length = std::max<int64_t>(LengthOf(given), 1);
  if (Elements({Elements(lines), length}) > 1 << 27)
    return PastLimit("it has ", given.elements(), " samples; the limit is 2^27");
  const int64_t size = call.IntegerOr("size", (length - 1) / 2);
  WK_ASSIGN_OR_RETURN(
      const Value found,
      PeakFinder(call, Resized(Reshaped(given, {Elements(lines), LengthOf(given)}), 1, length))
          .Find(call.Text("result"), size));
  return Reshaped(found, call.Text("result") == "count" ? lines : WithLast(given.shape(), {size}));
}

// The ring is summed as four rectangles, so that a large target is never subtracted.
Value RingSums(const Value& x, const Shape& guard, const Shape& train) {
  const auto sums = [&](const Value& from, int i, int64_t start, int64_t count) {
    const int axis = x.rank() - 2 + i;
    if (count == 0) return Broadcast(Like(0, from), from.shape());
    return Moving(Excerpt(from, axis, start, from.size(axis) + count - 1), axis, count,
                  Fold::Sum(x.dtype()));
  };
  const auto bands = [&](const Value& from, int i) {
    return sums(from, i, -guard[i] - train[i], train[i]) + sums(from, i, guard[i] + 1, train[i]);
  };
  const Value beside = bands(x, 1);
  return sums(beside, 0, -guard[0], 2 * guard[0] + 1) +
         bands(beside + sums(x, 1, -guard[1], 2 * guard[1] + 1), 0);
}

absl::StatusOr<Value> ExpandCfar2d(const OpCall& call) {
  const Value x = CastTo(call.input(), Inexact(call.input().dtype()));
  WK_RETURN_IF_ERROR(CheckReal(x));
  if (x.rank() < 2) return Invalid("the input needs two axes, but is ", ToString(x.type()));
  const Shape plane = {x.size(x.rank() - 2), LengthOf(x)};
  std::array<Shape, 2> cells;
  for (const int i : {0, 1}) {
    WK_ASSIGN_OR_RETURN(const std::vector<double> counts,
                        ForEach(call, i == 0 ? "guard" : "train", 2));
    if (std::ranges::min(counts) < 0) return Invalid("guard and train must not be negative");
    for (const int axis : {0, 1})
      cells[i].push_back(std::llround(std::min(counts[axis], static_cast<double>(plane[axis]))));
  }
  const auto& [guard, train] = cells;
  if ((train[0] == 0 || plane[0] < 2 * guard[0] + 2) &&
      (train[1] == 0 || plane[1] < 2 * guard[1] + 2))
    return Invalid("with that guard and train, some cells of ", ToString(plane),
                   " have no others to average");
  const Value noise =
      RingSums(x, guard, train) / RingSums(Broadcast(Like(1, x), plane), guard, train);
  const std::string result = call.Text("result");
  if (result == "noise") return noise;
  Value mask = noise * call.Number("factor") < x;
  if (call.Bool("peaks")) {
    WK_ASSIGN_OR_RETURN(const Value greatest,
                        Applied("maximum_filter", {x}, {{"size", 3}, {"axes", Shape{-2, -1}}}));
    mask = mask && greatest <= x;
  }
  if (result == "mask") return mask;
  if (result == "count") return Applied("sum", {mask}, {{"axes", Shape{-2, -1}}});
  return Applied("argwhere", {mask}, {{"size", call.Integer("size")}, {"dimensions", 2}});
}

}  // namespace

std::vector<OpDef> DetectionOps() {
  using enum AttrKind;
  const auto range = [](const char* name, const std::string& what) {
    return AttrDef{name, kNumbers, what + ": the least, or [least, most]."};
  };
  return {
      {"find_peaks",
       "The peaks along the last axis, as scipy.signal.find_peaks, and then -1 or NaN. Of two "
       "equal ones within the distance, the later is kept.",
       {"x"},
       {range("height", "Its value"),
        range("threshold", "How far it is above each neighbour"),
        {"distance", kNumber, "The fewest samples between two; the higher is kept."},
        range("prominence", "How far it is above the higher of its two bases"),
        range("width", "In samples"),
        {"wlen", kNumber, "The window in which the bases lie. Default: the whole line."},
        {"rel_height", kNumber, "How much of the prominence below the top the width is taken.",
         0.5},
        range("plateau_size", "Samples in its flat top"),
        {"size", kSize, "The capacity; any more are dropped. Default: room for all."},
        {"result",
         kChoice,
         "Their positions, their number, or one of SciPy's properties.",
         "peaks",
         {"peaks", "count", "peak_heights", "left_thresholds", "right_thresholds", "prominences",
          "left_bases", "right_bases", "widths", "width_heights", "left_ips", "right_ips",
          "plateau_sizes", "left_edges", "right_edges"}}},
       ExpandFindPeaks},
      {"cfar2d",
       "Cell-averaging CFAR over the last two axes. The noise is the mean of a ring around each "
       "cell, or near an edge of what exists of it.",
       {"power"},
       {Required({"guard", kIntegers, "Cells to skip on each side, for both axes or for each."}),
        Required({"train", kIntegers, "Cells to average past those."}),
        {"factor", kNumber, "How many times the noise a target must exceed.", 10},
        {"peaks", kBool, "Whether none of its eight neighbours may be greater.", true},
        {"size", kSize, "The list's capacity; any more are dropped.", 256},
        {"result",
         kChoice,
         "The targets' rows and columns, [..., size, 2], and then -1; their number; or a map.",
         "detections",
         {"detections", "count", "mask", "noise"}}},
       ExpandCfar2d}};
}

Operand FindPeaks(const Arg& x, const PeakOptions& options) {
  Attrs attrs = {{"rel_height", options.rel_height}, {"result", options.result}};
  SetIfGiven(attrs, "height", options.height);
  SetIfGiven(attrs, "threshold", options.threshold);
  SetIfGiven(attrs, "distance", options.distance);
  SetIfGiven(attrs, "prominence", options.prominence);
  SetIfGiven(attrs, "width", options.width);
  SetIfGiven(attrs, "wlen", options.wlen);
  SetIfGiven(attrs, "plateau_size", options.plateau_size);
  SetIfGiven(attrs, "size", options.size);
  return Build("find_peaks", {x}, std::move(attrs));
}
Operand Cfar2d(const Arg& power, const std::vector<int64_t>& guard,
               const std::vector<int64_t>& train, const CfarOptions& options) {
  return Build("cfar2d", {power},
               {{"guard", guard},
                {"train", train},
                {"factor", options.factor},
                {"peaks", options.peaks},
                {"size", options.size},
                {"result", options.result}});
}

}  // namespace wavekiln
