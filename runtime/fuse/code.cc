#include "wavekiln/runtime/fuse/code.h"

#include <algorithm>
#include <set>

namespace wavekiln {

const Index* Code::Line::index() const {
  if (const auto* number = as<ir::Number>()) return &number->index;
  if (const auto* guard = as<ir::Guard>()) return &guard->index;
  if (const auto* load = as<ir::Load>()) return &load->position;
  if (const auto* store = as<ir::Store>()) return &store->position;
  return as<ir::Bin>() != nullptr ? &as<ir::Bin>()->bin : nullptr;
}

std::vector<bool> Code::DependsOn(int variable) const {
  std::vector<bool> depends;
  std::vector<int> variables = {variable};
  std::vector<int> open;  // The starts of branches.
  for (const Line& line : lines) {
    const auto is_read = [&](int id) { return line.index() != nullptr && line.index()->Reads(id); };
    // Which row a bin is of may depend on any variable.
    depends.push_back(line.as<ir::Bin>() != nullptr || std::ranges::any_of(variables, is_read) ||
                      std::ranges::any_of(line.operands, [&](int i) { return depends[i]; }));
    if (depends.back() && line.as<ir::Lookup>() != nullptr)
      variables.push_back(line.as<ir::Lookup>()->variable);
    if (line.as<ir::If>() != nullptr) open.push_back(static_cast<int>(depends.size()) - 1);
    if (line.as<ir::EndIf>() != nullptr) {
      const auto start = depends.begin() + open.back();
      std::fill(start, depends.end(), std::find(start, depends.end(), true) != depends.end());
      open.pop_back();
    }
  }
  return depends;
}

std::vector<bool> Code::Needed(const std::vector<bool>& given) const {
  std::vector<bool> needed(lines.size());
  for (const int result : results) needed[result] = true;
  std::set<int> variables;
  int open = 0;  // Branches that are needed, and so are whole.
  for (size_t i = lines.size(); i-- > 0;) {
    const Line& line = lines[i];
    const auto* lookup = line.as<ir::Lookup>();
    needed[i] = !given[i] && (needed[i] || open > 0 || line.as<ir::Store>() != nullptr ||
                              (lookup != nullptr && variables.contains(lookup->variable)));
    if (!needed[i]) continue;
    open += (line.as<ir::EndIf>() != nullptr ? 1 : 0) - (line.as<ir::If>() != nullptr ? 1 : 0);
    for (const int operand : line.operands) needed[operand] = true;
    if (line.index() != nullptr)
      std::ranges::copy(line.index()->Variables(), std::inserter(variables, variables.end()));
  }
  return needed;
}

int64_t Code::Work() const {
  int64_t work = 0;
  for (const Line& line : lines) {
    if (const auto* apply = line.as<ir::Apply>())
      work += int64_t{InfoOf(apply->opcode).cost} * (line.dtype == DType::kFloat64 ? 16 : 1);
    if (line.index() != nullptr) work += line.index()->size() + int64_t{4} * SizeOf(line.dtype);
  }
  return work;
}

}  // namespace wavekiln
