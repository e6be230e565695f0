// A graph with its sizes bound and its ops expanded: primitives only, every type static.
#ifndef WAVEKILN_GRAPH_PROGRAM_H_
#define WAVEKILN_GRAPH_PROGRAM_H_

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "wavekiln/graph/expr.h"
#include "wavekiln/graph/index.h"
#include "wavekiln/graph/signature.h"
#include "wavekiln/graph/timeline.h"

namespace wavekiln {

// A position in Program::nodes.
using ValueId = int;

struct Program;

namespace prim {

struct Input {
  std::string name;
  bool operator==(const Input&) const = default;
};

// Every empty tensor is a Constant, so no other primitive reads or makes one.
struct Constant {
  Tensor value;
  bool operator==(const Constant&) const = default;
};

// The int64 vector 0, 1, 2, ...
struct Iota {
  bool operator==(const Iota&) const = default;
};

// Element by element. Inputs have the result's shape; with none, this is a fill.
struct Map {
  Expr expr;
  bool operator==(const Map&) const = default;
};

// Each element is one of input 0's, at `index`. Variable i stands for the result's axis i. Indices
// are always in range, whether `guard` holds or not.
struct View {
  Coords index;
  // If given, input 1 has the result's type and supplies the elements where this is negative.
  std::optional<Index> guard = {};
  // If given, the last input is an int32 table. Its element at these coordinates, clamped to
  // [0, lookup_size), is one more variable for `index`, numbered after the axes.
  std::optional<Coords> lookup = {};
  int64_t lookup_size = 0;
  // Set by the scheduler, where it wants data to lie in memory in just this order.
  bool is_stored = false;
  bool operator==(const View&) const = default;
};

// How a reduction or a scan combines elements.
struct Folding {
  Expr term;      // The inputs' elements and their position -> k values.
  Expr identity;  // Nothing -> k values.
  Expr combine;   // k values and the next k -> k values. Associative.
  Expr finish;    // k values -> the result.
  bool operator==(const Folding&) const = default;
};

// Folds `axes` of inputs that share one shape; the result has the other axes. The terms are taken
// in any order, so `combine` must be commutative too.
struct Reduce : Folding {
  std::vector<int> axes;  // Ascending.
  // If set, one more input, int32 in the result's shape, says how many leading terms count.
  bool ragged = false;
  bool operator==(const Reduce&) const = default;
};

// Each element folds those up to and including its own, along an axis of inputs of its shape.
struct Scan : Folding {
  int axis;
  bool operator==(const Scan&) const = default;
};

// Transforms the last `rank` axes, none of length 1, and multiplies by `scale`. The real side of a
// real transform has n elements on its last axis and the complex side n / 2 + 1.
struct Fft {
  int rank = 1;
  bool inverse = false;
  bool real = false;
  double scale = 1;
  // If set, this is the transform of residues modulo a prime, over one axis of 2^k or 3 x 2^k and
  // not scaled. `root` is the one that it uses, whichever its direction.
  uint64_t modulus = 0;
  uint64_t root = 0;

  bool is_modular() const { return modulus != 0; }
  bool operator==(const Fft&) const = default;
};

// Second-order sections, one after another, along the last axis of input 0, which is floating.
// Input 1 is [sections, 5], of its parts' type: b, p, q, c and d. For a sample x, a section whose
// state is (w, u) gives b x + w, and then has the state (c w + u + p x, d w + c u + q x). So its
// poles are c + sqrt(d) and c - sqrt(d), and powers of that step stay accurate for poles that are
// close together, unlike powers of the usual one.
//
// Input 2, if any, is each line's states before its first sample, as [..., 2 * sections].
struct Cascade {
  static constexpr int kWeights = 5;

  // If set, the result is the states after the last sample.
  bool gives_states = false;
  bool operator==(const Cascade&) const = default;
};

// Runs `step` again and again, for each line. The node has no elements to read: its type is bool
// [lines..., steps], and Traces give its results. Its inputs are the first `states`, as
// [lines..., item...]; the `streams`, as [lines..., steps, item...]; and then values that all steps
// share.
struct Loop {
  // Its inputs are named by their numbers, and its first outputs are the next states. It has only
  // iotas, maps, views and reductions that are not ragged.
  std::shared_ptr<const Program> step;
  int states;
  int streams;
  bool operator==(const Loop& other) const;
};

// An output of each step of the Loop that is input 0, as [lines..., steps, item...].
struct Trace {
  int output;
  // If set, it is of that step alone, and lacks the axis. Any input 1, an int32, is added to it.
  // Only blocks and plans have these.
  std::optional<int64_t> step = {};
  bool operator==(const Trace&) const = default;
};

// A stretch of each line of input 0, once its last axis is in rising order with NaN last. Equal
// elements keep their order. They are real, and have 32 or 64 bits.
struct Sort {
  int64_t first = 0;
  // If set, the result is where those elements were, as int32.
  bool gives_places = false;
  bool operator==(const Sort&) const = default;
};

// Adds up patches along the last axis of the result, in an order that each back end fixes. Input 0
// is their int32 places, [lines..., patches], and input 1 their elements, [lines..., elements,
// patches]. A patch is runs of neighbouring elements. One that does not lie wholly inside is
// dropped.
struct Scatter {
  static constexpr int kLongestRun = 256;

  std::vector<int32_t> starts = {0};  // Of the runs, from the place. They rise, and do not overlap.
  int run = 1;

  int64_t elements() const { return std::ssize(starts) * run; }
  int64_t reach() const { return starts.back() + run; }
  bool operator==(const Scatter&) const = default;
};

}  // namespace prim

using Primitive = std::variant<prim::Input, prim::Constant, prim::Iota, prim::Map, prim::View,
                               prim::Reduce, prim::Scan, prim::Fft, prim::Cascade, prim::Loop,
                               prim::Trace, prim::Sort, prim::Scatter>;

struct Program {
  struct Node {
    Primitive primitive;
    std::vector<ValueId> inputs;
    TensorType type;
    int origin;  // A position in `origins`.

    template <typename P>
    const P* as() const {
      return std::get_if<P>(&primitive);
    }
    const prim::Folding* folding() const {
      if (const auto* reduce = as<prim::Reduce>()) return reduce;
      return as<prim::Scan>();
    }
    bool is_ragged() const { return as<prim::Reduce>() != nullptr && as<prim::Reduce>()->ragged; }
    // Whether each element may depend on all of its line.
    bool is_shuffle() const {
      return as<prim::Sort>() != nullptr || as<prim::Scatter>() != nullptr;
    }
    bool is_data() const { return as<prim::Input>() != nullptr || as<prim::Constant>() != nullptr; }
    // Whether it stands in for itself: see Variable.
    bool is_variable() const {
      const auto* map = as<prim::Map>();
      return map != nullptr && map->expr.code.size() == 2 && map->expr.Has(Opcode::kStandIn);
    }
    bool is_fill() const { return as<prim::Map>() != nullptr && inputs.empty(); }
  };

  // The graph node or input that a primitive came from.
  struct Origin {
    std::string name;
    std::string description;  // Starts a message about it.
  };

  struct Named {
    std::string name;
    ValueId value;
  };

  const Node& operator[](ValueId id) const { return nodes[id]; }
  int size() const { return static_cast<int>(nodes.size()); }
  const Origin& OriginOf(ValueId id) const { return origins[nodes[id].origin]; }

  std::vector<Node> nodes;  // Each after its inputs.
  std::vector<Origin> origins;
  Signature signature;
  std::vector<Named> outputs;
  // Conditions on the data: int32 scalars that fail the run, with their name as the message, if
  // they are not 0.
  std::vector<Named> checks;
  // Lower sets those of the outputs that come from an input.
  std::map<std::string, Timeline> timelines = {};
};

std::vector<Expr*> ExprsOf(Primitive& primitive);

// The values of the outputs and the checks.
std::vector<ValueId> ResultsOf(const Program& program);

// Marks `values` and all that they are computed from, but looks behind none that is `given`.
std::vector<bool> Ancestry(const Program& program, const std::vector<ValueId>& values,
                           const std::vector<bool>& given = {});

// The axes of its inputs that a Reduce or a Scan folds.
std::vector<int> FoldedAxes(const Program& program, ValueId reduce);
// Their sizes, and those that an Fft transforms (on its real side, if any).
Shape FoldedShape(const Program& program, ValueId reduce);
Shape FftLengths(const Program& program, ValueId fft);

// Where a Reduce or a Scan reads its inputs for the result at `at` and the term at `position`.
Coords TermCoords(const Program& program, ValueId reduce, const Coords& at, const Index& position);

// The axis along which each element of a Scan, a Cascade or a Loop depends on all before it.
std::optional<int> RunningAxis(const Program::Node& node);

// For a node that is no view. Each axis of its input i goes along with one of its own, or else is
// needed whole.
std::vector<std::optional<int>> AxesRead(const Program& program, ValueId id, size_t i);

// Which of its loop's inputs an input of a step is.
int InputNumber(const prim::Input& input);

// Whether they differ at most in the names of their outputs and origins.
bool HaveSameWork(const Program& a, const Program& b);

// Whether the node is a view with the same bytes as its source.
bool IsReshape(const Program& program, ValueId id);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_PROGRAM_H_
