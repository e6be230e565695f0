// ONNX models and frozen TensorFlow GraphDefs as graphs. Link wavekiln::import.

#ifndef WAVEKILN_TOOLS_IMPORT_MODEL_H_
#define WAVEKILN_TOOLS_IMPORT_MODEL_H_

#include <filesystem>
#include <memory>

#include "wavekiln/graph/graph.h"
#include "wavekiln/graph/region.h"

namespace wavekiln {

namespace foreign {
struct Network;
}

// Cheap to copy. The graphs that it gives do not depend on its lifetime.
//
// An input that settles a shape, an axis or a length must be among `fixed`. It is read when the
// graph is compiled or converted, and a run with another value fails. Other sources are not read.
class Model {
 public:
  using Sources = std::map<std::string, TensorSource>;

  // By its extension, .onnx or .pb.
  static bool IsModel(const std::filesystem::path& path);
  // One error lists every op that the outputs need and that is not supported.
  static absl::StatusOr<Model> Load(const std::filesystem::path& path);
  // The same from memory. `path` gives the format, and the folder of any external data.
  static absl::StatusOr<Model> Parse(const std::string& bytes, const std::filesystem::path& path);

  // Sizes stay open, as in any graph. It can be compiled, but not saved.
  Graph AsGraph(const Sources& fixed = {}) const;
  // A graph of standard ops, which can be saved, for inputs of just these types. Those that the
  // model declares in full may be left out.
  absl::StatusOr<Graph> Convert(const TypeMap& inputs, const Sources& fixed = {}) const;

  // What may make its results wrong, such as an opset that is newer than this library.
  std::vector<std::string> warnings() const;

  // The supported ops, in Markdown.
  static std::string Reference();

 private:
  explicit Model(std::shared_ptr<const foreign::Network> network) : network_(std::move(network)) {}

  std::shared_ptr<const foreign::Network> network_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IMPORT_MODEL_H_
