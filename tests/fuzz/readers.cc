// libFuzzer's targets. WAVEKILN_FUZZ names one: the extension of a format.

#include <unistd.h>

#include <csignal>

#include "wavekiln/graph/files.h"
#include "wavekiln/graph/graph_file.h"
#include "wavekiln/graph/host.h"
#include "wavekiln/graph/json_text.h"
#include "wavekiln/graph/npy.h"
#include "wavekiln/ops/standard.h"
#include "wavekiln/tools/import/model.h"
#include "wavekiln/tools/io/audio.h"
#include "wavekiln/tools/io/sigmf.h"
#include "wavekiln/tools/jobs/inputs.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

// An empty folder, so that no input can name a file that matters.
fs::path PathOf(const std::string& name) {
  static const fs::path* const folder =
      new fs::path(fs::temp_directory_path() / ("wavekiln-fuzz-" + std::to_string(getpid())));
  fs::create_directory(*folder);
  return *folder / name;
}

void Expect(bool holds) {
  if (!holds) std::abort();
}

// Whatever is left open becomes small.
TypeMap SomeTypes(const Graph& graph) {
  TypeMap types;
  for (const auto& [spec, node] : graph.data().inputs) {
    TensorType& type = types[spec.name];
    if (!spec.dtypes.empty()) type.dtype = spec.dtypes[0];
    for (const Attr& size : spec.shape.value_or(Attr::List{2, 1100}))
      type.shape.push_back(size.AsInteger().value_or(type.shape.empty() ? 2 : 500));
  }
  return types;
}

void TryGraph(const absl::StatusOr<Graph>& graph) {
  if (!graph.ok()) return;
  Expect(!absl::IsInternal(
      Infer(*graph, {.inputs = SomeTypes(*graph), .params = {{"rate", 48000}}}).status()));
  const absl::StatusOr<std::string> text = GraphToJson(*graph);
  Expect(!text.ok() || ParseGraph(*text, StandardOps()).ok());
}

// False if the data there is damaged.
bool ReadsCorner(const TensorSource& source) {
  Region corner = Region::Whole(source.type.shape);
  for (int axis = 0; axis < corner.rank(); ++axis) {
    corner.shape[axis] = std::min<int64_t>(corner.shape[axis], corner.rank() > 3 ? 3 : 99);
    corner.start[axis] = source.type.shape[axis] - corner.shape[axis];
  }
  if (corner.elements() > 1 << 20) return true;
  const absl::StatusOr<Tensor> block = source.read(corner);
  Expect(!block.ok() || block->type() == TensorType{source.type.dtype, corner.shape});
  return block.ok();
}

// libsndfile has fuzzers of its own, and FFmpeg is not on the PATH.
void TryFile(const std::string& format, const std::string& bytes) {
  const std::string path = PathOf("x." + format);
  Expect(WriteFile(path, bytes).ok());
  const InputSpec input = {
      .name = "x", .mono = bytes.size() % 2 == 0, .axes = bytes.size() % 3 == 0 ? "ZYX" : ""};
  const auto file = OpenInput(Graph(), input, bytes.size() % 5 == 0 ? path + ":b" : path, {});
  if (file.ok()) ReadsCorner(file->source);
  if (format != "wav") return;
  const auto pipe = OpenAudioPipe(std::make_shared<FileBytes>(*OpenFile::ForReading(path)), {});
  if (pipe.ok() && *pipe) (*pipe)->bytes->Read(std::ssize(bytes)).IgnoreError();
}

void TryNotes(const SampleFile& recording) {
  Expect(ReadsCorner(recording.source));
  const SigmfResult result = {"cf32_le", 1, 50, 1e3, recording.sigmf.get(), 2.5e3, 3, 2.5, -100};
  Expect(ParseJson(SigmfMeta(result)).ok());
}

void Try(const std::string& format, const std::string& bytes) {
  if (format == "json") return TryGraph(ParseGraph(bytes, StandardOps(), PathOf("graph.json")));
  if (format == "npy") {
    Expect(WriteFile(PathOf("x.npy"), bytes).ok());
    if (const auto source = OpenNpy(PathOf("x.npy")); source.ok()) Expect(ReadsCorner(*source));
  } else if (format == "sigmf") {
    static const bool has_data = WriteFile(PathOf("x.sigmf-data"), std::string(301, 'x')).ok();
    Expect(has_data && WriteFile(PathOf("x.sigmf-meta"), bytes).ok());
    if (const auto recording = OpenSigmf(PathOf("x.sigmf-meta"), {}); recording.ok())
      TryNotes(*recording);
  } else if (format != "onnx" && format != "pb") {
    TryFile(format, bytes);
  } else if (const auto model = Model::Parse(bytes, PathOf("model." + format)); model.ok()) {
    TryGraph(model->Convert(SomeTypes(model->AsGraph())));
  }
}

}  // namespace
}  // namespace wavekiln

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const char* format = std::getenv("WAVEKILN_FUZZ");
  wavekiln::Expect(format != nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  setenv("PATH", "/nonexistent", 1);
  wavekiln::Try(format, std::string(data, data + size));
  return 0;
}
