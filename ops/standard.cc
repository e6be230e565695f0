#include "wavekiln/ops/standard.h"

#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

// Those that the first release lacked.
constexpr std::array kLaterOps = {"agc", "compress",           "costas",     "lms", "mix", "nlms",
                                  "pll", "root_raised_cosine", "symbol_sync"};

}  // namespace

const OpTable& StandardOps() {
  static const OpTable* const kTable = [] {
    std::vector<OpDef> ops;
    for (const auto family :
         {FftOps,      SpectralOps,    EstimationOps, MelOps,        TransformOps,
          WindowOps,   ConvolutionOps, MultirateOps,  IirOps,        FeedbackOps,
          SequenceOps, LayoutOps,      SelectionOps,  ArithmeticOps, RoundingOps,
          ScaledOps,   BitwiseOps,     ThresholdOps,  MatmulOps,     ReductionOps,
          MetricOps,   ModularOps,     NttOps,        ProductOps,    ConstantOps}) {
      for (OpDef& op : family()) ops.push_back(std::move(op));
    }
    for (OpDef& op : ops) {
      AddTimelineRule(op);
      op.yields_its_name = std::ranges::count(kLaterOps, op.name) > 0;
    }
    return new OpTable(std::move(ops));
  }();
  return *kTable;
}

}  // namespace wavekiln
