#include "wavekiln/runtime/stream/block.h"

#include "absl/strings/str_cat.h"
#include "wavekiln/runtime/stream/cutter.h"

namespace wavekiln {

std::string Block::StoredName(size_t i) { return absl::StrCat("out", i); }
std::string Block::TotalName(size_t fold, size_t field) {
  return absl::StrCat("total", fold, "_", field);
}

std::vector<Tensor> Block::TotalsIn(const TensorMap& outputs, size_t fold) {
  std::vector<Tensor> fields;
  while (outputs.contains(TotalName(fold, fields.size())))
    fields.push_back(outputs.at(TotalName(fold, fields.size())));
  return fields;
}

void Block::MoveTo(const Needs& needs) {
  for (auto& [name, read] : reads) read.region.start = needs.of[read.value]->start;
  for (const auto& [name, make] : makers) tables.at(name) = make(needs);
}

std::optional<Block> CutSteadyBlock(const Program& program, const Pass& pass,
                                    const Motions& motions, const Needs& needs) {
  const Needs roomy = Roomy(program, motions, needs);
  return Cutter(program, nullptr, pass, roomy, motions.sways() ? &motions : nullptr)
      .Cut(needs.patch);
}

Block CutBlock(const Program& program, const Pass& pass, const Region& patch, const Needs& needs) {
  return *Cutter(program, nullptr, pass, needs).Cut(patch);
}

std::optional<Block> CutPaddedBlock(const Program& endless, const Program& actual, const Pass& pass,
                                    const Region& patch, const Needs& needs) {
  return Cutter(endless, &actual, pass, needs).Cut(patch);
}

}  // namespace wavekiln
