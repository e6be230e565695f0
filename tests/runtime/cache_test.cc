#include "wavekiln/graph/files.h"
#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

// Opens a device anew, checks a run of a shader and two VkFFT plans, and counts its compilations.
int64_t CompilationsWith(const fs::path& folder) {
  const TensorType type = {DType::kFloat32, {2, 34}};
  const Graph graph =
      GraphOf(type, [](Operand x) { return Abs(Ifft(Rfft(x), {.fft_length = {18}})); });
  const TensorMap inputs = {{"x", Noise(type)}};
  const Device device = OpenTestDevice(folder);
  const TensorMap got = Must(Must(Compile(graph, device, {.fuse = false})).Run(inputs));
  EXPECT_LT(RelativeError(got.at("y"), Must(Evaluate(graph, inputs)).at("y")), 1e-6);
  return device.counters().compilations;
}

TEST(CacheTest, AWarmCacheCompilesNothingAndADamagedOneIsMended) {
  const ScratchFolder folder;
  EXPECT_EQ(CompilationsWith(folder.path()), 3);
  EXPECT_EQ(CompilationsWith(folder.path()), 0);
  const std::vector<void (*)(std::string&)> damages = {
      [](std::string& s) { s.resize(s.size() - 9); }, [](std::string& s) { s[s.size() - 20] ^= 1; },
      [](std::string& s) { s.clear(); }};
  for (const auto damage : damages) {
    for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(folder.path()), {})) {
      std::string bytes = Must(ReadFile(entry, 1 << 30));
      damage(bytes);
      RequireOk(WriteFile(entry, bytes));
    }
    EXPECT_EQ(CompilationsWith(folder.path()), 3);
  }
  EXPECT_EQ(CompilationsWith(folder.path()), 0);
}

// A folder under a file cannot be written even by root, unlike one without permission.
TEST(CacheTest, ACacheThatCannotBeWrittenOnlyCostsTime) {
  const ScratchFolder folder;
  RequireOk(WriteFile(folder.path() / "file", "in the way"));
  EXPECT_EQ(CompilationsWith(folder.path() / "file" / "cache"), 3);
}

}  // namespace
}  // namespace wavekiln
