// An input file, ready to be read, and what it says about its samples.

#ifndef WAVEKILN_TOOLS_IO_SAMPLE_FILE_H_
#define WAVEKILN_TOOLS_IO_SAMPLE_FILE_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "wavekiln/graph/region.h"

namespace wavekiln {

struct PictureLayout {
  enum class Dialect { kPlain, kImageJ, kOme };
  struct Spacing {
    double size;
    std::string unit;  // As the dialect spells it.
  };

  // A letter for each axis: T, Z, C, Y, X, or S for a pixel's samples. Plain pages count as Z.
  std::string axes;
  Dialect dialect = Dialect::kPlain;
  std::map<char, Spacing> spacings = {};
  bool is_rgb = false;  // Whether S starts with red, green and blue.
};

struct SigmfNotes;

struct SampleFile {
  TensorSource source;
  std::optional<double> rate = {};
  std::optional<double> centre = {};  // The frequency that 0 Hz stands for.
  std::shared_ptr<const SigmfNotes> sigmf = {};
  std::optional<PictureLayout> layout = {};
  bool is_paired = false;  // Two channels have become I and Q.
  std::vector<std::string> warnings = {};
};

// With its dot, in lower case.
std::string ExtensionOf(const std::string& path);
// The list is like ".tif .tiff".
bool HasExtension(const std::string& path, absl::string_view list);

// Of a file that holds several arrays: the position of the one named, or of the only one.
absl::StatusOr<size_t> ChooseMember(const std::vector<std::string>& names,
                                    const std::optional<std::string>& wanted);

// Axis i is the source's perm[i].
TensorSource Transposed(TensorSource source, std::vector<int> perm);
// With the axes reversed, for data that is stored by columns.
TensorSource Reversed(TensorSource source);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_SAMPLE_FILE_H_
