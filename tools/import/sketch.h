// A graph of standard ops whose types are known as it grows, and whose constants are folded.
//
// Translation is all arithmetic on sizes that a file chose, so nearly every step can fail. Within
// this folder a failure is therefore a Refusal that is thrown; translate.cc makes it a status.

#ifndef WAVEKILN_TOOLS_IMPORT_SKETCH_H_
#define WAVEKILN_TOOLS_IMPORT_SKETCH_H_

#include <deque>

#include "wavekiln/graph/graph.h"
#include "wavekiln/graph/region.h"
#include "wavekiln/graph/status.h"

namespace wavekiln::foreign {

struct Refusal {
  absl::Status status;
};

template <typename... Pieces>
[[noreturn]] void Refuse(const Pieces&... pieces) {
  throw Refusal{Invalid(pieces...)};
}

inline void Must(absl::Status status) {
  if (!status.ok()) throw Refusal{std::move(status)};
}
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

class Sketch;
using Ints = std::vector<int64_t>;

// A handle to a node, valid as long as its Sketch.
class Sym {
 public:
  struct Node {
    std::string op;  // Empty for an input.
    std::vector<Sym> inputs;
    Attrs attrs;
    TensorType type;
    std::string name;
    std::optional<Tensor> value = {};
  };

  Sym(Sketch& sketch, int id) : sketch_(&sketch), id_(id) {}

  Sketch& sketch() const { return *sketch_; }
  int id() const { return id_; }
  const Node& node() const;
  DType dtype() const { return node().type.dtype; }
  const Shape& shape() const { return node().type.shape; }
  int rank() const { return node().type.rank(); }
  int64_t elements() const { return node().type.elements(); }

  // Both count negative axes from the end, and refuse those out of range.
  int Axis(int64_t axis) const;
  int64_t size(int64_t axis) const { return shape()[Axis(axis)]; }

  // A scalar of the same dtype.
  Sym Like(double number) const;

  // For what must be known now. Inputs that it depends on become fixed.
  Ints AsInts() const;
  int64_t AsInt() const;
  double AsNumber() const;

 private:
  Sketch* sketch_;
  int id_;
};
using Syms = std::vector<Sym>;

int ResolveAxis(int64_t axis, int rank);

class Sketch {
 public:
  // `fixed` must outlive it.
  explicit Sketch(const std::map<std::string, TensorSource>& fixed) : fixed_(fixed) {}

  // The next nodes are named after this.
  void set_name(std::string name) { name_ = std::move(name); }

  Sym Input(const std::string& name, const TensorType& type);
  Sym Constant(const Tensor& value);
  Sym Op(const std::string& op, const Syms& inputs, Attrs attrs);

  const Tensor& ValueOf(Sym x);
  // The same values, but a run fails if a fixed input has changed.
  Syms Guarded(Syms results);
  // Writes what the results need into a graph that has the inputs.
  std::vector<Operand> WriteInto(Graph& graph, const std::map<std::string, Operand>& inputs,
                                 const Syms& results) const;

 private:
  friend class Sym;

  Sym Add(Sym::Node node);
  std::vector<int> Needed(const Syms& results) const;

  const std::map<std::string, TensorSource>& fixed_;
  std::deque<Sym::Node> nodes_;
  Syms settled_inputs_;
  std::string name_;
  int64_t input_elements_ = 0;
  int64_t folded_elements_ = 0;
};

inline const Sym::Node& Sym::node() const { return sketch_->nodes_[id_]; }

inline Sym Op(const std::string& op, const Syms& inputs, Attrs attrs = {}) {
  if (inputs.empty()) Refuse("it has no inputs");
  return inputs[0].sketch().Op(op, inputs, std::move(attrs));
}

inline Sym operator+(Sym a, Sym b) { return Op("add", {a, b}); }
inline Sym operator-(Sym a, Sym b) { return Op("sub", {a, b}); }
inline Sym operator*(Sym a, Sym b) { return Op("mul", {a, b}); }
inline Sym operator/(Sym a, Sym b) { return Op("div", {a, b}); }

}  // namespace wavekiln::foreign

#endif  // WAVEKILN_TOOLS_IMPORT_SKETCH_H_
