// What an op is, and a table of them.
#ifndef WAVEKILN_GRAPH_OP_H_
#define WAVEKILN_GRAPH_OP_H_

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/graph/attr.h"

namespace wavekiln {

class OpCall;
class Graph;
class Value;
struct Timeline;

enum class AttrKind {
  kBool,
  kInteger,
  kSize,      // 0 to kMaxElements.
  kLength,    // 1 to kMaxElements.
  kUnsigned,  // 0 to 2^64 - 1.
  kNumber,
  kIntegers,  // A list; one integer stands for a list of one.
  kChoice,
  kDType,
  kText,
  kValues,       // A flat list of elements, or a Tensor.
  kNumbers,      // A list of finite ones; one number stands for a list of one.
  kTunedChoice,  // A choice, or [choice, number].
  kAny,
  kReal,    // A number that may be NaN or infinite.
  kWindow,  // As kTunedChoice, or a list of finite numbers.
};

// "a positive integer"
std::string Describe(AttrKind kind);

struct AttrDef {
  std::string name;
  AttrKind kind;
  std::string doc;
  std::optional<Attr> fallback = {};
  std::vector<std::string> choices = {};
  bool required = false;
  // Whether it may be a parameter that is a control of a live run.
  bool may_change = false;

  absl::Status Check(const Attr& value) const;
};

inline AttrDef Required(AttrDef attr) {
  attr.required = true;
  return attr;
}

struct OpDef {
  std::string name;
  std::string doc;
  std::vector<std::string> inputs;
  std::vector<AttrDef> attrs;
  // Writes the op in primitives. It is called once the attributes have passed their checks.
  std::function<absl::StatusOr<Value>(const OpCall&)> expand;
  // Whether the last input may be repeated.
  bool variadic = false;
  // If set, replaces attributes that name files, as a graph is loaded from `folder`.
  absl::Status (*read_files)(Attrs& attrs, const std::filesystem::path& folder) = nullptr;
  // Set for a Subgraph.
  std::shared_ptr<const Graph> body = nullptr;
  // Internal. If set, it moves the timeline of the input to the result, and says whether that
  // explains the result's length.
  bool (*retime)(const OpCall& call, const Value& result, Timeline& timeline) = nullptr;
  // Set for a Loop, whose step is the body: the inputs that are the same at each step.
  std::optional<std::vector<std::string>> fixed = {};
  // Internal. Set for a standard op that is newer than some users' own ops of its name.
  bool yields_its_name = false;
  // How many of the last inputs may be left out.
  int optional_inputs = 0;
  // Internal. Inputs whose values shape the expansion, so that an eager call makes them constants.
  std::vector<std::string> settings = {};
  // Internal. The input that a gradient is taken with respect to.
  std::optional<int> varied = {};
  // Internal. Unless it takes halves as they are given, the expansion sees them as float32. Its
  // result then stays so, or is rounded to the type that all its floating inputs share.
  enum class Halves { kAsGiven, kWidened, kRestored } halves = Halves::kAsGiven;

  absl::StatusOr<const AttrDef*> FindAttr(const std::string& attr) const;
  // Checks all that needs no types. Attributes that hold parameters are checked by name alone.
  absl::Status Check(int input_count, const Attrs& given) const;
};

// Graphs point into the table that their ops came from, so it must outlive them.
class OpTable {
 public:
  explicit OpTable(std::vector<OpDef> ops) : ops_(std::move(ops)) {}

  absl::StatusOr<const OpDef*> Find(absl::string_view name) const;
  // A copy with these too. Refuses a name that is taken, unless by an op that the first release
  // lacked, which it then replaces.
  absl::StatusOr<OpTable> With(const std::vector<OpDef>& more) const;
  const std::vector<OpDef>& ops() const { return ops_; }

 private:
  std::vector<OpDef> ops_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_OP_H_
