// Building a Program: what op expansions and passes write with.
#ifndef WAVEKILN_GRAPH_VALUE_H_
#define WAVEKILN_GRAPH_VALUE_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "wavekiln/graph/program.h"
#include "wavekiln/graph/scalar.h"

namespace wavekiln {

class Value;

// Appends to a Program. Builders trust their arguments: ops check what users gave them first, and
// the verifier checks the result.
class ProgramBuilder {
 public:
  explicit ProgramBuilder(Program& program) : program_(program) {}

  const Program& program() const { return program_; }
  const Program::Origin& origin() const { return program_.origins[origin_]; }

  // Whose nodes the next ones are.
  void set_origin(int origin) { origin_ = origin; }
  void set_origin(Program::Origin origin) {
    origin_ = static_cast<int>(program_.origins.size());
    program_.origins.push_back(std::move(origin));
  }

  Value Add(Primitive primitive, const std::vector<Value>& inputs, TensorType type);
  Value Constant(Tensor value);
  Value Fill(const Term& literal, const Shape& shape);
  Value Iota(int64_t length);

  // Makes a run fail with the message unless every element of `condition` is true.
  void Require(const Value& condition, const std::string& message);
  // The same for an int32 that must be 0, and a message that names the node already.
  void RequireZero(const Value& faults, const std::string& message);

  // For repeats, and ops inside ops.
  struct Nesting {
    int depth = 0;
    int64_t expansions = 0;
    std::optional<double> rate = {};  // The recording's, as the graph that is under way sees it.
    // In a live run: about how many of the recording's samples come at a time, and the parameters
    // of that graph, or the attributes of that op, which may change meanwhile.
    int64_t block = 0;
    std::map<std::string, ValueId> controls = {};
  };
  Nesting& nesting() { return nesting_; }
  std::map<ValueId, Timeline>& timelines() { return timelines_; }

 private:
  Program& program_;
  int origin_ = 0;
  Nesting nesting_;
  std::map<ValueId, Timeline> timelines_;
};

// A handle to a node, valid as long as its builder.
class Value {
 public:
  Value(ProgramBuilder& builder, ValueId id) : builder_(&builder), id_(id) {}

  ProgramBuilder& builder() const { return *builder_; }
  ValueId id() const { return id_; }

  // By value, since adding a node moves the others.
  TensorType type() const { return node().type; }
  Shape shape() const { return node().type.shape; }
  DType dtype() const { return node().type.dtype; }
  int rank() const { return node().type.rank(); }
  int64_t size(int axis) const { return node().type.shape[axis]; }
  int64_t elements() const { return node().type.elements(); }

  // The one value of all elements, if this is a fill.
  std::optional<Term> AsFill() const;

 private:
  const Program::Node& node() const { return builder_->program()[id_]; }

  ProgramBuilder* builder_;
  ValueId id_;
};

using Values = std::vector<Value>;

// Applies `function` to inputs of one shape.
Value Map(const Values& inputs, absl::FunctionRef<Term(const Terms&)> function);
Value Map(const Value& input, absl::FunctionRef<Term(const Term&)> function);
Value CastTo(const Value& input, DType dtype);
Value Scaled(const Value& input, double scale);

// The same elements as a node of its own, which no expansion takes for a constant. A gradient with
// respect to it leaves out the other readers of `input`.
Value Variable(const Value& input);
// As term::StandIn.
Value StandIn(const Value& value, const Value& model);

// The parts of a prim::Folding, as functions on Terms.
struct Fold {
  std::function<Terms(const Terms& elements)> term;
  Terms identity;
  std::function<Terms(const Terms& a, const Terms& b)> combine;
  std::function<Term(const Terms& totals)> finish = [](const Terms& totals) { return totals[0]; };

  // Folds with one operation, over elements of the identity's dtype.
  static Fold With(Term (*operation)(const Term&, const Term&), const Term& identity);
  static Fold Sum(DType dtype);
  static Fold Mean(DType dtype, int64_t count);
};

// `counts`, if given, makes the reduction ragged.
Value Reduce(const Values& inputs, std::vector<int> axes, const Fold& fold,
             const std::optional<Value>& counts = std::nullopt);

Value Scan(const Values& inputs, int axis, const Fold& fold);

// Transforms the last axes, given the result's size on the very last one. Unlike the primitive,
// this takes axes of length 1.
Value Transform(const Value& input, prim::Fft fft, int64_t result_length);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_VALUE_H_
