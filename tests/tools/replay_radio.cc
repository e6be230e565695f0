// A SoapySDR module whose radio replays a file of cf32:
//
//     driver=replay,file=FILE[,centre=HZ][,overrun=N][,endless=1][,fails=N]
//
// The file is of the band around `centre`, and tuning shifts it. The gain scales it. Every N-th
// read is an overrun, or the N-th fails.

#include <SoapySDR/Device.hpp>
#include <SoapySDR/Formats.hpp>
#include <SoapySDR/Registry.hpp>
#include <chrono>
#include <cmath>
#include <complex>
#include <fstream>
#include <numbers>
#include <span>
#include <thread>

namespace {

class Replay final : public SoapySDR::Device {
 public:
  explicit Replay(const SoapySDR::Kwargs& arguments)
      : arguments_(arguments), file_(arguments.at("file"), std::ios::binary) {
    if (!file_) throw std::runtime_error("no file to replay");
  }

  void setSampleRate(int, size_t, double rate) override { rate_ = std::min(rate, 3e6); }
  double getSampleRate(int, size_t) const override { return rate_; }
  void setFrequency(int, size_t, double frequency, const SoapySDR::Kwargs&) override {
    frequency_ = frequency;
  }
  double getFrequency(int, size_t) const override { return frequency_; }
  void setGain(int, size_t, double gain) override { scale_ = std::pow(10, gain / 20); }

  SoapySDR::Stream* setupStream(int direction, const std::string& format,
                                const std::vector<size_t>&, const SoapySDR::Kwargs&) override {
    if (direction != SOAPY_SDR_RX || format != SOAPY_SDR_CF32)
      throw std::runtime_error("it only receives cf32");
    return reinterpret_cast<SoapySDR::Stream*>(this);
  }
  int activateStream(SoapySDR::Stream*, int, long long,
                     size_t) override {  // NOLINT(google-runtime-int)
    is_active_ = true;
    return 0;
  }

  // NOLINTNEXTLINE(google-runtime-int)
  int readStream(SoapySDR::Stream*, void* const* buffers, size_t most, int& flags, long long&,
                 long) override {
    ++reads_;
    if (!is_active_ || reads_ == Number("fails")) return SOAPY_SDR_STREAM_ERROR;
    if (Number("overrun") > 0 && std::fmod(reads_, Number("overrun")) == 0)
      return SOAPY_SDR_OVERFLOW;
    auto* samples = static_cast<std::complex<float>*>(buffers[0]);
    file_.read(static_cast<char*>(buffers[0]),
               static_cast<std::streamsize>(std::min<size_t>(most, 4096) * sizeof(*samples)));
    const auto count = static_cast<int>(file_.gcount() / sizeof(*samples));
    for (std::complex<float>& sample : std::span(samples, count))
      sample *= std::polar(
          scale_, 2 * std::numbers::pi * (Number("centre") - frequency_) / rate_ * sent_++);
    if (Number("endless") > 0) {
      std::this_thread::sleep_for(std::chrono::duration<double>(count / rate_));
      if (file_.eof()) file_ = std::ifstream(arguments_.at("file"), std::ios::binary);
    }
    flags = file_.eof() ? SOAPY_SDR_END_BURST : 0;
    return count;
  }

 private:
  double Number(const std::string& key) const {
    return arguments_.contains(key) ? std::stod(arguments_.at(key)) : 0;
  }

  SoapySDR::Kwargs arguments_;
  std::ifstream file_;
  double rate_ = 480000;
  double frequency_ = Number("centre");
  double scale_ = 1;
  bool is_active_ = false;
  double reads_ = 0;
  double sent_ = 0;
};

const SoapySDR::Registry kRegistered(
    "replay", [](const SoapySDR::Kwargs& arguments) { return SoapySDR::KwargsList{arguments}; },
    [](const SoapySDR::Kwargs& arguments) -> SoapySDR::Device* { return new Replay(arguments); },
    SOAPY_SDR_ABI_VERSION);

}  // namespace
