#include "wavekiln/runtime/cpu/folds.h"

#include <algorithm>
#include <bit>

namespace wavekiln::cpu {
namespace {

// Tiles that are merged one after another, before their totals join the tree.
constexpr int kTilesPerBlock = 16;

}  // namespace

TiledFold::TiledFold(Frame& frame, const FoldCode& code, const TileBuilder::BinReader& bins)
    : variable(code.variable), terms(code.terms) {
  TileBuilder combiner(frame);
  TileBuilder::Values pair = combiner.ArgumentsLike(code.identity);
  for (const TileBuilder::Parts& total : combiner.ArgumentsLike(code.identity))
    pair.push_back(total);
  combine = combiner.Finish(combiner.Splice(code.combine, pair));
  fieldwise = combine.FieldwiseOps();
  if (code.count) count = Compile(frame, *code.count);

  TileBuilder builder(frame, bins);
  TileBuilder::Values values = builder.Splice(code.term);
  term = builder.Finish(values);
  if (!count || terms <= Dot::kMostTerms)
    dot = Dot::Find(term, combine, builder.Finish(), variable);
  if (!code.count) return;
  const int counts = builder.Apply(Opcode::kLess, DType::kBool,
                                   {builder.Number(Index::Variable(variable, terms), DType::kInt32),
                                    builder.Splice(*code.count)[0][0]});
  for (size_t i = 0; const TileBuilder::Parts& identity : builder.Splice(code.identity)) {
    values[i] = builder.Select(counts, values[i], identity);
    ++i;
  }
  term = builder.Finish(values);
}

Folder::Folder(const TiledFold& fold, Machine& machine, int capacity)
    : fold_(fold),
      machine_(machine),
      capacity_(capacity),
      terms_(machine.Take(fold.term, capacity)),
      counts_(machine.scratch().Take<int32_t>(fold.count ? capacity : 0)) {
  const int64_t blocks = CeilDiv(fold.terms, int64_t{fold.abreast} * kTilesPerBlock);
  for (int depth = std::bit_width<uint64_t>(blocks); depth > 0; --depth)
    stack_.push_back(machine.Take(fold.term, capacity));
}

void Folder::MergeFields(const Fields& totals, const Fields& more, int64_t offset,
                         int64_t count) const {
  for (size_t i = 0; const TileCode::Op& op : fold_.fieldwise) {
    const auto [data, size] = totals.list[i];
    machine_.loops().arithmetic.apply[static_cast<int>(op.opcode)][static_cast<int>(op.loop_type)](
        data, data, more.list[i++].data + offset * size, nullptr, count);
    if (offset == 0) machine_.foresight().Fetch();
  }
}

void Folder::Merge(const Fields& totals, const Fields& more, int64_t count) {
  if (!fold_.fieldwise.empty()) return MergeFields(totals, more, 0, count);
  for (int64_t done = 0; done < count; done += capacity_) {
    const Fields into = totals + done;
    machine_.Run(fold_.combine, {1, static_cast<int>(std::min<int64_t>(capacity_, count - done))},
                 into, into, more + done);
  }
}

void Folder::MergeRows(const Fields& totals, int64_t rows, int64_t width) {
  for (; rows > 1; rows -= rows / 2) {
    const int64_t offset = (rows - rows / 2) * width;
    fold_.fieldwise.empty() ? Merge(totals, totals + offset, rows / 2 * width)
                            : MergeFields(totals, totals, offset, rows / 2 * width);
  }
}

Fields Folder::Fold(Tile results, int64_t first, int64_t end) {
  if (fold_.count) {
    machine_.Run(*fold_.count, results);
    const auto [data, varies] = machine_.ResultOf(*fold_.count, 0);
    const auto* counts = static_cast<const int32_t*>(data);
    const int64_t held = HeldPart(results, counts_vary_ = varies).size();
    std::copy_n(counts, held, counts_);
    end = std::clamp<int64_t>(*std::max_element(counts, counts + held), first + 1, end);
  }
  // Only the last block can have fewer rows than those before it.
  size_t top = 0;
  int64_t rows = 1;
  int64_t first_rows = 0;
  const auto merge_top = [&] {
    --top;
    Merge(stack_[top - 1], stack_[top], std::exchange(rows, first_rows) * results.size());
  };
  for (int64_t blocks = 0; first < end; ++blocks) {
    const int64_t taken =
        fold_.dot && fold_.abreast == 1 ? TakeDot(results, first, end, stack_[top]) : 0;
    first += taken > 0 ? taken : TakeBlock(results, first, end, stack_[top], rows);
    first_rows = std::max(first_rows, rows);
    ++top;
    for (int64_t bits = blocks; bits % 2 == 1; bits /= 2) merge_top();
  }
  while (top > 1) merge_top();
  MergeRows(stack_[0], first_rows, results.size());
  return stack_[0];
}

int64_t Folder::TakeBlock(Tile results, int64_t first, int64_t end, const Fields& totals,
                          int64_t& rows) {
  end = std::min(end, first + int64_t{fold_.abreast} * kTilesPerBlock);
  rows = std::min<int64_t>(fold_.abreast, end - first);
  for (int64_t term = first; term < end; term += fold_.abreast) {
    const auto count = static_cast<int>(std::min<int64_t>(fold_.abreast, end - term));
    const Tile tile = {results.steps * count, results.lanes};
    machine_.variable(fold_.variable) = {.base = term, .step = count > 1 ? 1 : 0};
    machine_.Run(fold_.term, tile, term == first ? totals : terms_);
    if (term != first) Merge(totals, terms_, tile.size());
  }
  return end - first;
}

int64_t Folder::TakeDot(Tile results, int64_t first, int64_t end, const Fields& totals) {
  const bool is_ragged = fold_.count && counts_vary_ != Varies::kNot;
  if (fold_.count &&
      (first > 0 || counts_vary_ == Varies::kFully || (!is_ragged && counts_[0] < 1)))
    return 0;
  const auto terms = static_cast<int>(std::min<int64_t>(end - first, Dot::kMostTerms));
  return fold_.dot->Run(machine_, results, first, terms, is_ragged ? counts_ : nullptr, totals)
             ? terms
             : 0;
}

Partials::Partials(Frame& frame, const TiledFold& fold, int64_t groups, int64_t chunks,
                   int64_t width)
    : chunks_(chunks), group_size_(chunks * width) {
  if (chunks == 1) return;
  int64_t bytes = 0;
  for (const int result : fold.term.results) {
    const int size = fold.term.registers[result].size;
    fields_.emplace_back(bytes, size);
    bytes += CeilDiv(groups * group_size_ * size, 64) * 64;
  }
  memory_ = frame.MemoryOf({DraftStep::Partials{0, bytes}, true});
}

Fields Partials::Of(int64_t group, Machine& machine) const {
  Fields fields;
  for (const auto& [offset, size] : fields_)
    fields.list.push_back({machine.memory(memory_) + offset, size});
  return fields + group * group_size_;
}

}  // namespace wavekiln::cpu
