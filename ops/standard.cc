#include "wavekiln/ops/standard.h"

#include "absl/strings/match.h"
#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

// Those of the first release. Any other gives way to a program's own op of its name.
constexpr char kFirstOps[] =
    " abs abs2 abs_sfs add add_product add_product_sfs add_sfs angle arange argmax argmax_abs "
    "argmin argmin_abs atan average_error average_relative_error batch_fft batch_fft2d batch_fft3d "
    "batch_ifft batch_ifft2d batch_ifft3d bigint_mul bitwise_and bitwise_not bitwise_or "
    "bitwise_xor broadcast_to cast cauchy cauchy_d cauchy_d2 cbrt cbrt_sfs ceil cfar_noise "
    "channelize coherence complex concat conj constant convert convolve copy correlate cos "
    "count_in_range csd cumsum czt dct decimate detrend diff div div_sfs dot_prod dot_prod_sfs "
    "equal exp exp_sfs expand_dims fft fft2d fft3d fftconvolve fftshift firwin flip floor "
    "floor_divide frame frequency_shift gather greater greater_equal hilbert idct ifft ifft2d "
    "ifft3d ifftshift imag intt irfft irfft2d irfft3d istft left_shift less less_equal log log10 "
    "log_sfs matmul max max_abs maximum maximum_error maximum_relative_error mean mel_filters mfcc "
    "min min_abs minimum mod_add mod_inv mod_mul mod_neg mod_pow mod_sub mul mul_sfs neg norm "
    "norm_diff normalize normalize_sfs not_equal ntt ntt_factor3_columns pad poly_mul positions "
    "pow prod real remainder require resample_poly reshape rfft rfft2d rfft3d right_shift roll "
    "round set shrink sin slice sosfilt sqrt sqrt_sfs square square_sfs squeeze std stft sub "
    "sub_sfs sum sum_ln swapaxes taper ten_log10_sfs threshold threshold_value transpose unwrap "
    "upfirdn welch where window zero zero_crossings ";

}  // namespace

const OpTable& StandardOps() {
  static const OpTable* const kTable = [] {
    std::vector<OpDef> ops;
    const auto add = [&](OpDef::Halves halves,
                         std::initializer_list<std::vector<OpDef> (*)()> families) {
      for (const auto family : families) {
        for (OpDef& op : family()) ops.emplace_back(std::move(op)).halves = halves;
      }
    };
    // SciPy's functions of halves give float32, and NumPy's give halves.
    using enum OpDef::Halves;
    add(kWidened, {FftOps,          SpectralOps,  EstimationOps,  MelOps,          WaveletOps,
                   TransformOps,    WindowOps,    ConvolutionOps, MultirateOps,    IirOps,
                   FilterDesignOps, SmoothingOps, FeedbackOps,    RecurrentOps,    SequenceOps,
                   ImageOps,        SplineOps,    NufftOps,       RegistrationOps, DetectionOps});
    add(kRestored,
        {OrderOps, LayoutOps, TileOps, SelectionOps, ArithmeticOps, SpecialOps, RoundingOps,
         ScaledOps, BitwiseOps, ThresholdOps, MatmulOps, EinsumOps, LinalgOps, ReductionOps});
    add(kWidened, {MetricOps, ModularOps, NttOps, ProductOps});
    add(kAsGiven, {GradientOps, ConstantOps});
    for (OpDef& op : ops) {
      AddTimelineRule(op);
      if (op.name == "cast") op.halves = kAsGiven;
      op.yields_its_name = !absl::StrContains(kFirstOps, " " + op.name + " ");
    }
    return new OpTable(std::move(ops));
  }();
  return *kTable;
}

}  // namespace wavekiln
