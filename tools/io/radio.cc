#include "wavekiln/tools/io/radio.h"

#include <SoapySDR/Device.h>
#include <SoapySDR/Formats.h>
#include <SoapySDR/Version.h>

#include <chrono>
#include <cmath>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"

// The function of that name in the loaded library.
#define WK_SOAPY(name) reinterpret_cast<decltype(&(name))>(os::FindSymbol(library_, #name))

namespace wavekiln {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int64_t kSampleBytes = 8;
constexpr int kWaitMicroseconds = 100000;
constexpr std::chrono::seconds kLongestSilence(5);

class Radio final : public ByteSource {
 public:
  Radio(void* library, std::function<void(const std::string&)> warn)
      : library_(library), warn_(std::move(warn)) {}
  Radio(const Radio&) = delete;
  Radio& operator=(const Radio&) = delete;
  ~Radio() override {
    if (is_active_) WK_SOAPY(SoapySDRDevice_deactivateStream)(device_, stream_, 0, 0);
    if (stream_ != nullptr) WK_SOAPY(SoapySDRDevice_closeStream)(device_, stream_);
    if (device_ != nullptr) WK_SOAPY(SoapySDRDevice_unmake)(device_);
  }

  // It gives the rate that the radio has taken.
  absl::StatusOr<double> Open(const std::string& arguments, const Tuning& tuning) {
    device_ = WK_SOAPY(SoapySDRDevice_makeStrArgs)(arguments.c_str());
    if (device_ == nullptr)
      return Invalid(Failure("open it").message(),
                     "; SoapySDRUtil --find lists the radios, and each kind needs its module");
    if (tuning.rate &&
        WK_SOAPY(SoapySDRDevice_setSampleRate)(device_, SOAPY_SDR_RX, 0, *tuning.rate) != 0)
      return Failure("set its rate");
    if (tuning.frequency && WK_SOAPY(SoapySDRDevice_setFrequency)(device_, SOAPY_SDR_RX, 0,
                                                                  *tuning.frequency, nullptr) != 0)
      return Failure("tune it");
    if (tuning.gain &&
        (WK_SOAPY(SoapySDRDevice_setGainMode)(device_, SOAPY_SDR_RX, 0, false) != 0 ||
         WK_SOAPY(SoapySDRDevice_setGain)(device_, SOAPY_SDR_RX, 0, *tuning.gain) != 0))
      return Failure("set its gain");
    const double frequency = WK_SOAPY(SoapySDRDevice_getFrequency)(device_, SOAPY_SDR_RX, 0);
    if (tuning.frequency && std::abs(frequency - *tuning.frequency) > 1e-6 * *tuning.frequency)
      warn_(absl::StrFormat("it is tuned to %.12g Hz, not %.12g", frequency, *tuning.frequency));
    const double rate = WK_SOAPY(SoapySDRDevice_getSampleRate)(device_, SOAPY_SDR_RX, 0);
    if (!(rate > 0)) return Invalid("it has no sample rate; give --rate");
    stream_ = WK_SOAPY(SoapySDRDevice_setupStream)(device_, SOAPY_SDR_RX, SOAPY_SDR_CF32, nullptr,
                                                   0, nullptr);
    if (stream_ == nullptr) return Failure("set up its stream");
    // No crystal is better than a part in ten million.
    if (!tuning.rate || std::abs(rate - *tuning.rate) < 1e-7 * rate)
      return tuning.rate.value_or(rate);
    warn_(absl::StrFormat("its rate is %.12g Hz, not %.12g", rate, *tuning.rate));
    return rate;
  }

  absl::StatusOr<int64_t> ReadSome(std::span<std::byte> bytes) override {
    if (!is_active_ && WK_SOAPY(SoapySDRDevice_activateStream)(device_, stream_, 0, 0, 0) != 0)
      return Failure("start its stream");
    is_active_ = true;
    for (const Clock::time_point start = Clock::now(); !has_ended_;) {
      void* const buffer = bytes.data();
      int flags = 0;
      long long time = 0;  // NOLINT(google-runtime-int)
      const int count = read_(device_, stream_, &buffer, bytes.size() / kSampleBytes, &flags, &time,
                              kWaitMicroseconds);
      has_ended_ = count >= 0 && (flags & SOAPY_SDR_END_BURST) != 0;
      if (count > 0) return count * kSampleBytes;
      if (count == SOAPY_SDR_OVERFLOW) {
        CountOverrun();
      } else if (count < 0 && count != SOAPY_SDR_TIMEOUT) {
        return absl::UnavailableError(
            absl::StrCat("its stream failed: ", WK_SOAPY(SoapySDR_errToStr)(count)));
      }
      if (Clock::now() - start > kLongestSilence)
        return absl::UnavailableError(
            absl::StrCat("it has sent no samples for ", kLongestSilence.count(), " s"));
    }
    return 0;
  }

  std::vector<std::string> warnings() const override {
    if (overruns_ == 0) return {};
    return {absl::StrCat(overruns_, overruns_ == 1 ? " overrun" : " overruns", " in all")};
  }

 private:
  absl::Status Failure(absl::string_view doing) const {
    return absl::UnavailableError(
        absl::StrCat("cannot ", doing, ": ", WK_SOAPY(SoapySDRDevice_lastError)()));
  }

  void CountOverrun() {
    if (++overruns_ > 1 && Clock::now() - warned_ < std::chrono::seconds(1)) return;
    warned_ = Clock::now();
    warn_(absl::StrCat("overrun ", overruns_,
                       ": samples came faster than they were taken, and some are lost"));
  }

  void* library_;  // It stays loaded, since its modules may have threads.
  std::function<void(const std::string&)> warn_;
  decltype(&SoapySDRDevice_readStream) read_ = WK_SOAPY(SoapySDRDevice_readStream);
  SoapySDRDevice* device_ = nullptr;
  SoapySDRStream* stream_ = nullptr;
  bool is_active_ = false;
  bool has_ended_ = false;
  int64_t overruns_ = 0;
  Clock::time_point warned_;
};

}  // namespace

absl::StatusOr<SampleStream> OpenRadio(const std::string& arguments, const Tuning& tuning,
                                       const Intake& intake,
                                       std::function<void(const std::string&)> warn) {
  std::string why;
  void* const library = os::OpenLibrary("SoapySDR", SOAPY_SDR_ABI_VERSION, &why);
  if (library == nullptr)
    return absl::UnavailableError(absl::StrCat(
        "a radio needs SoapySDR and its module, such as Debian's soapysdr-module-rtlsdr: ", why));
  const auto radio = std::make_shared<Radio>(library, std::move(warn));
  WK_ASSIGN_OR_RETURN(const double rate, radio->Open(arguments, tuning));
  return SampleStream{radio, SampleDecoder::For(SampleFormat::Of(DType::kComplex64), 1, intake),
                      rate};
}

}  // namespace wavekiln
