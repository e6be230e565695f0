// What ImageJ and OME write about a stack in the description of a TIFF file's first page.

#ifndef WAVEKILN_TOOLS_IO_STACK_TEXT_H_
#define WAVEKILN_TOOLS_IO_STACK_TEXT_H_

#include "wavekiln/tools/io/sample_file.h"

namespace wavekiln {

struct StackText {
  static constexpr int64_t kMostPlanes = 1 << 22;

  // Pages that follow each other in one file, and are planes that do.
  struct Run {
    std::string file = {};  // Empty for this one.
    int64_t page = 0;
    int64_t plane = 0;
    std::optional<int64_t> count = {};  // If not all that are left.
  };

  // Its axes are those before Y, and none has a size of 1.
  PictureLayout layout;
  Shape shape;
  std::vector<Run> runs = {};
  std::vector<std::string> warnings = {};
};

struct FirstPage {
  std::string file_name;
  std::string description;
  std::map<char, PictureLayout::Spacing> resolution;  // As its own tags give it.
  Shape shape = {1};
};
// Nothing, if it is of neither kind; and kNotFound if it is, but cannot be used. An OME file may
// hold several images, which `name` chooses from.
absl::StatusOr<std::optional<StackText>> ParseStackText(const FirstPage& page,
                                                        const std::optional<std::string>& name);

// For a whole picture, of this type.
std::string WriteStackText(const PictureLayout& layout, const TensorType& type);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_STACK_TEXT_H_
