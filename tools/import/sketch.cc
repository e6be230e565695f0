#include "wavekiln/tools/import/sketch.h"

#include "absl/strings/strip.h"
#include "wavekiln/graph/evaluator.h"
#include "wavekiln/graph/lower.h"
#include "wavekiln/graph/scalar.h"
#include "wavekiln/ops/constant.h"
#include "wavekiln/ops/standard.h"

namespace wavekiln::foreign {
namespace {

// Shapes, axes and lengths are no larger than this.
constexpr int64_t kMostSettled = 1 << 16;
// Floats are windows and filters, which are worth folding. Large integers are indices, which are
// better left as formulas.
constexpr int64_t kMostFoldedFloats = 1 << 21;
constexpr int64_t kMostFoldedInAll = 1 << 24;
constexpr int64_t kAlwaysFolded = 64;
// A tensor may have this many elements, or else this many for each of the inputs'.
constexpr int64_t kPlausibleElements = int64_t{1} << 32;
constexpr int64_t kPlausibleGrowth = 1 << 16;

SourceLocation Nowhere() { return {"", 0}; }

Operand Apply(Graph& graph, const std::string& op, const std::vector<Arg>& inputs, Attrs attrs) {
  // With a place of no line, messages do not point into this file.
  return graph.Apply(*Must(StandardOps().Find(op)), inputs, std::move(attrs), Nowhere());
}

std::optional<Tensor> Folded(const Program& program) {
  for (const auto& [message, id] : program.checks) {
    const std::optional<Tensor> failed = EvaluateConstant(program, id);
    if (!failed) return std::nullopt;
    if (failed->values<int32_t>()[0] != 0) Refuse(message);
  }
  return EvaluateConstant(program, program.outputs[0].value);
}

// A formula is shorter than the values that it repeats.
bool IsWrittenAsValue(const Sym::Node& node) {
  return node.value && (node.type.elements() <= kAlwaysFolded ||
                        (node.op != "broadcast_to" && node.op != "arange"));
}

}  // namespace

int ResolveAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) Refuse("axis ", axis, " is out of range for ", rank, " axes");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

int Sym::Axis(int64_t axis) const { return ResolveAxis(axis, rank()); }

Sym Sym::Like(double number) const {
  Tensor tensor(TensorType{dtype(), {}});
  StoreScalar(Convert(Scalar::Float(number), DType::kFloat64, PartOf(dtype())), dtype(),
              tensor.mutable_bytes().data(), 0);
  return sketch_->Constant(tensor);
}

Ints Sym::AsInts() const {
  if (IsFloating(dtype()) || IsComplex(dtype()))
    Refuse("'", node().name, "' must hold integers, but is ", ToString(node().type));
  const Tensor& value = sketch_->ValueOf(*this);
  Ints ints(value.elements());
  for (int64_t i = 0; i < std::ssize(ints); ++i)
    ints[i] = LoadScalar(dtype(), value.bytes().data(), i).integer();
  return ints;
}

int64_t Sym::AsInt() const {
  AsNumber();
  return AsInts()[0];
}

double Sym::AsNumber() const {
  if (elements() != 1)
    Refuse("'", node().name, "' must be one number, but is ", ToString(node().type));
  return sketch_->ValueOf(*this).ComplexAt(0).real();
}

Sym Sketch::Add(Sym::Node node) {
  nodes_.push_back(std::move(node));
  return {*this, static_cast<int>(nodes_.size()) - 1};
}

Sym Sketch::Input(const std::string& name, const TensorType& type) {
  input_elements_ = std::max(input_elements_, type.elements());
  return Add({"", {}, {}, type, name});
}

Sym Sketch::Constant(const Tensor& value) {
  return Add({"constant", {}, {}, value.type(), name_, value});
}

Sym Sketch::Op(const std::string& op, const Syms& inputs, Attrs attrs) {
  const bool is_known =
      std::ranges::all_of(inputs, [](Sym x) { return x.node().value.has_value(); });
  Graph alone;
  std::vector<Arg> operands;
  for (const Sym x : inputs) {
    operands.emplace_back(is_known ? wavekiln::Constant(alone, *x.node().value)
                                   : alone.Input(absl::StrCat(operands.size()), x.dtype(),
                                                 {x.shape().begin(), x.shape().end()}));
  }
  alone.Output("y", Apply(alone, op, operands, attrs).Named(op));
  const absl::StatusOr<Program> lowered = Lower(alone, {});
  if (!lowered.ok())
    Refuse(absl::StripPrefix(lowered.status().message(),
                             DescribeNode(op, alone.data().nodes.back().op, Nowhere()) + ": "));
  const Program& program = *lowered;
  Sym::Node node = {op, inputs, std::move(attrs), program.signature.outputs.at("y"), name_};

  const int64_t count = node.type.elements();
  if (count > kPlausibleElements && count / kPlausibleGrowth > input_elements_)
    Refuse(ToString(node.type),
           " is past the limit: 2^32 elements, or 2^16 for each of the largest input's");
  const int64_t most = folded_elements_ > kMostFoldedInAll ? kAlwaysFolded
                       : IsFloating(node.type.dtype)       ? kMostFoldedFloats
                                                           : kMostSettled;
  if (is_known && count <= most) {
    node.value = Folded(program);
    folded_elements_ += count;
  }
  return Add(std::move(node));
}

const Tensor& Sketch::ValueOf(Sym x) {
  if (x.elements() > kMostSettled)
    Refuse("'", x.node().name, "' is ", ToString(x.node().type),
           ", which is too large for a shape or an axis");
  if (x.node().value) return *x.node().value;
  for (const int id : Needed({x})) {
    Sym::Node& input = nodes_[id];
    if (!input.op.empty() || input.value) continue;
    const auto source = fixed_.find(input.name);
    if (source == fixed_.end() || input.type.elements() > kMostSettled)
      Refuse("a shape, an axis or a length depends on the values of input '", input.name,
             "', which must therefore be small, and be given when the graph is compiled");
    if (source->second.type != input.type)
      Refuse("input '", input.name, "' is ", ToString(input.type), ", but was fixed as ",
             ToString(source->second.type));
    input.value = Must(source->second.read(Region::Whole(input.type.shape)));
    settled_inputs_.emplace_back(*this, id);
  }
  Graph graph;
  graph.Output("y", WriteInto(graph, {}, {x})[0]);
  std::optional<Tensor> value = Folded(Must(Lower(graph, {})));
  if (!value) Refuse("'", x.node().name, "' takes too much work to compute while compiling");
  return *(nodes_[x.id()].value = std::move(value));
}

Syms Sketch::Guarded(Syms results) {
  for (const Sym settled : settled_inputs_) {
    const Sym::Node& node = settled.node();
    set_name(node.name + " unchanged");
    const Sym unchanged = Op("equal", {Input(node.name, node.type), settled}, {});
    for (Sym& result : results) {
      result = Op("require", {result, unchanged},
                  {{"message",
                    "input '" + node.name + "' must have the value that this graph was made for"}});
    }
  }
  return results;
}

std::vector<int> Sketch::Needed(const Syms& results) const {
  std::set<int> seen;
  for (Syms stack = results; !stack.empty();) {
    const Sym x = stack.back();
    stack.pop_back();
    if (seen.insert(x.id()).second && !IsWrittenAsValue(x.node()))
      stack.insert(stack.end(), x.node().inputs.begin(), x.node().inputs.end());
  }
  return {seen.begin(), seen.end()};
}

std::vector<Operand> Sketch::WriteInto(Graph& graph, const std::map<std::string, Operand>& inputs,
                                       const Syms& results) const {
  std::map<int, Operand> written;
  std::map<std::string, int> uses;
  for (const int id : Needed(results)) {
    const Sym::Node& node = nodes_[id];
    if (node.op.empty() && !node.value) {
      written[id] = inputs.at(node.name);
      continue;
    }
    std::string name = node.name;
    while (name.empty() || graph.data().taken_names.contains(name))
      name = absl::StrCat(node.name, ".", ++uses[node.name]);
    std::vector<Arg> operands;
    for (const Sym x : IsWrittenAsValue(node) ? Syms() : node.inputs)
      operands.emplace_back(written.at(x.id()));
    written[id] = (IsWrittenAsValue(node) ? wavekiln::Constant(graph, *node.value, Nowhere())
                                          : Apply(graph, node.op, operands, node.attrs))
                      .Named(name);
  }
  std::vector<Operand> operands;
  for (const Sym x : results) operands.push_back(written.at(x.id()));
  return operands;
}

}  // namespace wavekiln::foreign
