// The user's ops, as written. Sizes may be open, and no types are known yet.
#ifndef WAVEKILN_GRAPH_GRAPH_H_
#define WAVEKILN_GRAPH_GRAPH_H_

#include <complex>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "wavekiln/graph/attr.h"
#include "wavekiln/graph/op.h"

namespace wavekiln {

// As a default argument, `{}` is the place of the call.
struct SourceLocation {
  // NOLINTNEXTLINE(google-explicit-constructor)
  SourceLocation(const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : file(file), line(line) {}

  std::string file;
  int line;
};

struct InputSpec {
  std::string name;
  // The dtypes that it takes; all, if empty.
  std::vector<DType> dtypes = {};
  // Each size is an integer, the name of an open size, or a Param. If absent, any shape will do.
  std::optional<std::vector<Attr>> shape = {};
  std::string doc = {};
  // For programs that read recordings: whether to average the channels, and the only sample rate
  // that the graph is right for.
  bool mono = false;
  std::optional<double> rate = {};
  // For programs that read pictures: the axes that the graph works on, "YX" or "ZYX". If a file
  // names its axes, the others are put first.
  std::string axes = {};
};

// How to label a picture of an output. An axis called "time" or "frequency" is scaled to the
// recording.
struct PlotLabels {
  std::string title;
  std::string x;
  std::string y;
  std::string value;
  bool decibels = false;  // Draws 10 log10 of the values.
  bool photo = false;     // Draws a matrix in grey, with square pixels and row 0 at the top.
  bool points = false;    // Draws complex values as points of the plane.

  bool operator==(const PlotLabels&) const = default;
};

// The contents of a Graph, for reading.
struct GraphData {
  struct Node {
    std::string name;  // May be empty.
    const OpDef* op;   // Null for an input.
    // Each is the position of an earlier node, or a number, [re, im] or Param written in place.
    std::vector<std::variant<int, Attr>> inputs;
    Attrs attrs;
    SourceLocation location;
    std::optional<Attr> repeat = {};
  };
  struct Input {
    InputSpec spec;
    int node;
  };
  struct Output {
    std::string name;
    int node;
    PlotLabels plot;
  };

  // A distinct name for every node: its own, or else its op's with a number.
  std::vector<std::string> NodeNames() const;
  std::string DocOf(const std::string& param) const {
    return param_docs.contains(param) ? param_docs.at(param) : "";
  }

  std::string doc;
  std::map<std::string, std::optional<Attr>> params;
  std::map<std::string, std::string> param_docs;
  std::vector<std::shared_ptr<const OpDef>> kept_ops;
  std::vector<Node> nodes;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::set<std::string> taken_names;
  // The first mistake made while building. Whatever reads the graph returns it.
  absl::Status status;
  std::set<std::string> output_names;
};

// A cheap handle to a node. It is valid as long as its Graph, which may be moved.
class Operand {
 public:
  Operand() = default;

  // Names the node, for messages and files.
  Operand Named(const std::string& name) const;
  // Has the node's op applied `count` times, each time with the last result as its first input.
  // The count is an integer or a Param.
  Operand Repeated(Attr count) const;

 private:
  friend class Graph;
  Operand(GraphData* graph, int node) : graph_(graph), node_(node) {}

  GraphData* graph_ = nullptr;
  int node_ = 0;
};

// What builders take: an Operand, or a number that takes the other operand's type. It notes where
// the call stands, so that errors can say so.
class Arg {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Arg(Operand operand, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : value_(operand), location_(file, line) {}
  template <typename T>
  requires std::is_arithmetic_v<T> || std::is_same_v<T, Param> Arg(T number)
      : value_(Attr(std::move(number))) {}
  template <typename T>
  Arg(std::complex<T> z) : value_(Attr(std::vector<T>{z.real(), z.imag()})) {}
  // NOLINTEND(google-explicit-constructor)
  explicit Arg(Attr number) : value_(std::move(number)) {}

 private:
  friend class Graph;

  std::variant<Operand, Attr> value_;
  SourceLocation location_;
};

// Building never fails: mistakes come back from Infer, Compile or SaveGraph. Several threads may
// read a graph that none is changing.
class Graph {
 public:
  Graph() : data_(std::make_unique<GraphData>()) {}

  Operand Input(std::string name, DType dtype, std::vector<Attr> shape,
                const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return Input({std::move(name), {dtype}, std::move(shape)}, {file, line});
  }
  Operand Input(InputSpec spec, SourceLocation location = {});

  void Output(std::string name, Operand value, PlotLabels plot = {});

  // Declares a parameter, which attributes, shapes and operands may then refer to.
  Param Parameter(std::string name, std::optional<Attr> fallback = std::nullopt,
                  std::string doc = {});

  void set_doc(std::string doc) { data_->doc = std::move(doc); }

  // Keeps an op, such as a Subgraph, for as long as the graph lives.
  const OpDef& Keep(OpDef op);
  // Appends a node. `op` must outlive the graph.
  Operand Apply(const OpDef& op, const std::vector<Arg>& inputs, Attrs attrs = {},
                SourceLocation location = {});
  // The same, in the graph of the first Operand among the inputs, and at its place of call.
  static Operand ApplyTo(const OpDef& op, const std::vector<Arg>& inputs, Attrs attrs = {});

  const GraphData& data() const { return *data_; }

 private:
  static Operand Append(GraphData& graph, const OpDef& op, const std::vector<Arg>& inputs,
                        Attrs attrs, SourceLocation location);

  std::unique_ptr<GraphData> data_;
};

// The start of a message about a node: "node 'bins' (rfft) at job.cc line 12".
std::string DescribeNode(const std::string& name, const OpDef* op, const SourceLocation& location);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_GRAPH_H_
