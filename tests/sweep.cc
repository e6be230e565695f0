// All four transforms in both precisions against FFTW: every length up to 1,024, and then seeded
// ones up to 2^22. On lavapipe it is slow, so it appends to a file, and goes on from what that has.

#include <cmath>
#include <fstream>
#include <iostream>
#include <random>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tests/oracle.h"

namespace wavekiln {
namespace {

std::vector<FftCase> SweptCases() {
  std::set<int64_t> lengths;
  for (int64_t length = 1; length <= 1024; ++length) lengths.insert(length);
  std::mt19937_64 random(1);
  const char* const longest = std::getenv("WAVEKILN_TEST_LONGEST");
  for (int64_t power = 2048; power <= (longest != nullptr ? std::atoll(longest) : 1 << 22);
       power *= 2) {
    const auto any = [&] { return power / 2 + static_cast<int64_t>(random() % (power / 2)); };
    lengths.insert({power, power / 4 * 3, power / 128 * 105, any(), any() | 1});
  }
  std::vector<FftCase> cases;
  for (const int64_t length : lengths) {
    for (const char* kind : {"fft", "ifft", "rfft", "irfft"}) {
      for (const bool is_double : {false, true})
        cases.push_back({kind, {length}, length > 1024 ? 1 : 3, is_double});
    }
  }
  return cases;
}

absl::StatusOr<double> ErrorOn(const Device& device, const FftCase& c) {
  const Tensor x = Noise(c.input());
  WK_ASSIGN_OR_RETURN(
      Executable executable,
      Compile(GraphOf(x.type(), [&](Operand input) { return c.Apply(input); }), device));
  WK_ASSIGN_OR_RETURN(const TensorMap results, executable.Run({{"x", x}}));
  return RelativeError(results.at("y"), c.Expected(x));
}

// Each line has a case and its error, which is -1 if it was refused as too large.
int Sweep(const char* path, int64_t part, int64_t parts) {
  std::map<std::string, double> errors;
  std::ifstream earlier(path);
  for (std::pair<std::string, double> line; earlier >> line.first >> line.second;)
    errors.insert(line);
  std::ofstream log(path, std::ios::app);
  const Device device = Must(Device::Open({.selector = TestSelector(), .cache_folder = ""}));
  std::map<std::string, std::pair<double, int64_t>> worst;
  std::map<std::string, int> counts;
  for (int64_t number = 0; const FftCase& c : SweptCases()) {
    const std::string name = testing::PrintToString(c);
    if (number++ % parts == part && !errors.contains(name)) {
      const absl::StatusOr<double> error = ErrorOn(device, c);
      if (!error.ok()) std::cerr << name << ": " << error.status().message() << "\n";
      errors[name] =
          absl::IsResourceExhausted(error.status()) ? -1 : std::fmin(error.value_or(1), 1);
      log << name << " " << errors[name] << std::endl;
    }
    const bool is_done = errors.contains(name);
    ++counts[!is_done                       ? "left"
             : errors[name] < 0             ? "refused"
             : errors[name] < c.tolerance() ? "right"
                                            : "wrong"];
    auto& [error, length] = worst[absl::StrCat(c.is_double ? "float64 " : "float32 ", c.kind,
                                               c.lengths[0] > 1024 ? ", long" : ", short")];
    if (is_done && errors[name] > error)
      std::tie(error, length) = std::pair(errors[name], c.lengths[0]);
  }
  for (const auto& [name, found] : worst)
    std::cout << absl::StreamFormat("%-21s %.1e at %d\n", name, found.first, found.second);
  for (const auto& [verdict, count] : counts) std::cout << count << " " << verdict << "\n";
  return counts["wrong"] == 0 ? 0 : 1;
}

}  // namespace
}  // namespace wavekiln

int main(int argc, char** argv) {
  if (argc == 2) return wavekiln::Sweep(argv[1], 0, 1);
  if (argc == 4 && std::atoi(argv[3]) > 0)
    return wavekiln::Sweep(argv[1], std::atoi(argv[2]), std::atoi(argv[3]));
  std::cerr
      << "usage: wavekiln_sweep FILE [PART PARTS]; processes with parts from 0 may share a file\n";
  return 2;
}
