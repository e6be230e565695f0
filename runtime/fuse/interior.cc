#include "wavekiln/runtime/fuse/interior.h"

#include <algorithm>

#include "wavekiln/runtime/fuse/strides.h"

namespace wavekiln {
namespace {

class Straightener {
 public:
  explicit Straightener(int free_variable) : free_(free_variable) {}

  Index Straighten(const Index& index) {
    Index sum = index.constant();
    for (const auto& [atom, factor] : index.multiples()) sum = sum + Straighten(*atom) * factor;
    return sum;
  }

  // Whether the index is usually not negative. If so, that becomes a condition.
  bool Assume(const Index& index) {
    Index least = index.constant();
    for (const auto& [atom, factor] : index.multiples()) {
      const bool is_free = atom->kind == Index::Kind::kVariable
                               ? atom->number == free_
                               : atom->a.Reads(free_) || atom->b.Reads(free_);
      least = least +
              (is_free ? Index(factor < 0 ? atom->max : atom->min) : Straighten(*atom)) * factor;
    }
    if (IsLookedUp(least)) return false;
    for (const int eighths : {1, 4, 7}) {
      const auto place = [&](int64_t count) { return count * eighths / 8; };
      if (least.Evaluate(PointOf(least, place)) < 0) return false;
    }
    if (least.min() < 0 && std::ranges::count(conditions_, least) == 0)
      conditions_.push_back(least);
    return true;
  }

  const std::vector<Index>& conditions() const { return conditions_; }

 private:
  Index Straighten(const Index::Atom& atom) {
    using enum Index::Kind;
    if (atom.kind == kVariable) return Index::Variable(static_cast<int>(atom.number), atom.max + 1);
    const Index a = Straighten(atom.a);
    if (atom.kind == kQuotient) return a / atom.number;
    if (atom.kind == kRemainder) return a % atom.number;
    const Index b = Straighten(atom.b);
    if (Assume(a - b)) return atom.kind == kMax ? a : b;
    if (Assume(b - a)) return atom.kind == kMax ? b : a;
    return atom.kind == kMax ? Max(a, b) : Min(a, b);
  }

  int free_;
  std::vector<Index> conditions_;
};

}  // namespace

std::optional<Interior> FindInterior(const Code& code, int free_variable) {
  Straightener straightener(free_variable);
  Code inner = {code.lines, code.results};
  for (Code::Line& line : inner.lines) {
    if (auto* load = std::get_if<ir::Load>(&line.action))
      load->position = straightener.Straighten(load->position);
    if (auto* guard = std::get_if<ir::Guard>(&line.action)) {
      guard->index = straightener.Straighten(guard->index);
      if (straightener.Assume(guard->index)) line.action = ir::Literal{Scalar::Int(1)};
    }
  }
  if (straightener.conditions().empty()) return std::nullopt;
  return Interior{std::move(inner), straightener.conditions()};
}

}  // namespace wavekiln
