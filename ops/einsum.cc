#include "wavekiln/ops/einsum.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "wavekiln/ops/signal_parts.h"

namespace wavekiln {
namespace {

constexpr int kMostOperands = 32;

// A label is a letter; or for the axes of an ellipsis, 1 for the last, 2 for the one before, and so
// on.
absl::StatusOr<std::string> LabelsOf(absl::string_view text, int spare_axes) {
  const std::vector<std::string> sides = absl::StrSplit(text, absl::MaxSplits("...", 1));
  for (const std::string& side : sides) {
    if (!std::ranges::all_of(side, absl::ascii_isalpha))
      return Invalid("'", text, "' must be letters, and at most one ellipsis");
  }
  if (sides.size() == 1) return sides[0];
  std::string labels = sides[0];
  for (int axis = spare_axes; axis > 0; --axis) labels += static_cast<char>(axis);
  return labels + sides[1];
}

class Contraction {
 public:
  absl::Status Add(absl::string_view text, const Value& x) {
    WK_ASSIGN_OR_RETURN(const std::string labels,
                        LabelsOf(text, x.rank() + 3 - static_cast<int>(text.size())));
    if (std::ssize(labels) != x.rank())
      return Invalid("'", text, "' does not suit ", ToString(x.shape()));
    for (int axis = 0; axis < x.rank(); ++axis) {
      int64_t& size = sizes_.try_emplace(labels[axis], 1).first->second;
      if (size != 1 && x.size(axis) != 1 && size != x.size(axis))
        return Invalid("axis ", axis, " of '", text, "' has ", x.size(axis),
                       " elements, but elsewhere ", size);
      if (size == 1) size = x.size(axis);
    }
    factors_.push_back({x, labels});
    return absl::OkStatus();
  }

  // With no text, the result has the ellipsis, and then the letters that come once.
  absl::StatusOr<Value> Into(const std::optional<std::string>& text) && {
    std::string all;
    for (const Factor& factor : factors_) all += factor.labels;
    std::string lone = "...";
    int spare = 0;
    for (const auto& [label, size] : sizes_) {
      spare += label < 'A' ? 1 : 0;
      if (label >= 'A' && std::ranges::count(all, label) == 1) lone += label;
    }
    WK_ASSIGN_OR_RETURN(result_, LabelsOf(text.value_or(lone), spare));
    for (const char label : result_) {
      if (!sizes_.contains(label) || std::ranges::count(result_, label) > 1)
        return Invalid("the result has '", std::string(1, label), "' twice, or no operand has it");
    }
    if (spare > 0 && result_.find(1) == std::string::npos)
      return Invalid("the result needs an ellipsis too");
    while (factors_.size() > 2) WK_RETURN_IF_ERROR(ContractCheapest());
    return Product(factors_, result_);
  }

 private:
  struct Factor {
    Value value;
    std::string labels;
  };

  // Those that the factors have and `kept` lacks come after it.
  static std::string Union(const std::vector<Factor>& factors, std::string kept) {
    for (const Factor& factor : factors) {
      for (const char label : factor.labels) {
        if (kept.find(label) == std::string::npos) kept += label;
      }
    }
    return kept;
  }

  Shape ShapeOf(const std::string& labels) const {
    Shape shape;
    for (const char label : labels) shape.push_back(sizes_.at(label));
    return shape;
  }

  absl::StatusOr<Value> Product(const std::vector<Factor>& factors, const std::string& kept) const {
    const std::string labels = Union(factors, kept);
    WK_RETURN_IF_ERROR(CheckShape(ShapeOf(labels)));
    Values terms;
    for (const Factor& factor : factors) {
      terms.push_back(Viewed(factor.value, ShapeOf(labels), [&](const Coords& at) {
        Coords index;
        for (const char label : factor.labels)
          index.push_back(factor.value.size(std::ssize(index)) == 1 ? 0 : at[labels.find(label)]);
        return index;
      }));
    }
    Fold sum = Fold::Sum(Promote(terms.front().dtype(), terms.back().dtype()));
    sum.term = [](const Terms& t) {
      return Terms{t.size() == 1 ? t[0] : wavekiln::Product(t[0], t[1])};
    };
    std::vector<int> axes;
    for (size_t axis = kept.size(); axis < labels.size(); ++axis)
      axes.push_back(static_cast<int>(axis));
    return axes.empty() ? Map(terms, [&](const Terms& t) { return sum.term(t)[0]; })
                        : Reduce(terms, axes, sum);
  }

  absl::Status ContractCheapest() {
    std::tuple<int64_t, size_t, size_t> best = {INT64_MAX, 1, 0};
    for (size_t i = 0; i < factors_.size(); ++i) {
      for (size_t j = 0; j < i; ++j)
        best = std::min(best, {Elements(ShapeOf(Union({factors_[i], factors_[j]}, ""))), i, j});
    }
    const auto [work, later, earlier] = best;
    const std::vector<Factor> pair = {factors_[earlier], factors_[later]};
    for (const size_t i : {later, earlier})
      factors_.erase(factors_.begin() + static_cast<int64_t>(i));
    std::string kept = Union(pair, "");
    std::erase_if(kept, [needed = Union(factors_, result_)](char label) {
      return needed.find(label) == std::string::npos;
    });
    WK_ASSIGN_OR_RETURN(const Value product, Product(pair, kept));
    factors_.push_back({product, kept});
    return absl::OkStatus();
  }

  std::vector<Factor> factors_;
  std::map<char, int64_t> sizes_;
  std::string result_;
};

absl::StatusOr<Value> ExpandEinsum(const OpCall& call) {
  if (call.input_count() > kMostOperands)
    return PastLimit("it has ", call.input_count(), " operands, but the limit is ", kMostOperands);
  std::string text = call.Text("subscripts");
  std::erase(text, ' ');
  const std::vector<std::string> sides = absl::StrSplit(text, absl::MaxSplits("->", 1));
  const std::vector<std::string> names = absl::StrSplit(sides[0], ',');
  if (std::ssize(names) != call.input_count())
    return Invalid("the subscripts are for ", names.size(), " operands, not ", call.input_count());
  Contraction contraction;
  for (int i = 0; i < call.input_count(); ++i)
    WK_RETURN_IF_ERROR(contraction.Add(names[i], WithPartsOf(call.input(i), call.CommonType())));
  return std::move(contraction).Into(sides.size() > 1 ? std::optional(sides[1]) : std::nullopt);
}

}  // namespace

std::vector<OpDef> EinsumOps() {
  return {{"einsum",
           "Sums of products over named axes, as numpy.einsum. It takes two operands at a time, "
           "the cheapest first.",
           {"operands"},
           {Required({"subscripts", AttrKind::kText, "Such as \"...ij,jk->...ik\"."})},
           ExpandEinsum,
           /*variadic=*/true}};
}

Operand Einsum(const std::string& subscripts, const std::vector<Arg>& operands) {
  return Build("einsum", operands, {{"subscripts", subscripts}});
}

}  // namespace wavekiln
