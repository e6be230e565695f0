// A foreign op's row in its table, and one use of it as that row's function sees it.

#ifndef WAVEKILN_TOOLS_IMPORT_CALL_H_
#define WAVEKILN_TOOLS_IMPORT_CALL_H_

#include "wavekiln/tools/import/arrays.h"
#include "wavekiln/tools/import/network.h"

namespace wavekiln::foreign {

// A node's results, or why it has none. That is an error only for those who read them.
using Outcome = absl::StatusOr<Syms>;
inline absl::Status NotTaken() {
  return absl::CancelledError("it is on a branch that is not taken");
}
inline bool IsNotTaken(const Outcome& outcome) { return absl::IsCancelled(outcome.status()); }

// Every getter refuses what is missing or of another kind.
class Call {
 public:
  Call(Sketch& sketch, const Network& network, const Network::Node& node,
       const std::vector<Outcome>& outcomes)
      : sketch_(sketch), network_(network), node_(node), outcomes_(outcomes) {}

  Sketch& sketch() const { return sketch_; }
  int64_t opset() const { return network_.opset; }
  int results() const { return node_.results; }

  int count() const { return static_cast<int>(node_.inputs.size()); }
  bool Has(int input) const { return input >= 0 && input < count() && node_.inputs[input]; }
  // A half is given as float32, so that a node rounds only once, at its end.
  Sym operator[](int input) const;
  // What its results of float32 are then rounded to.
  DType real_type() const { return real_type_; }
  Sym AsGiven(int input) const;
  std::optional<Sym> Optional(int input) const {
    return Has(input) ? std::optional((*this)[input]) : std::nullopt;
  }
  bool IsTaken(int input) const {
    return Has(input) && !IsNotTaken(outcomes_[node_.inputs[input]->node]);
  }
  Syms All() const;

  bool HasAttr(const std::string& name) const { return node_.attrs.contains(name); }
  const Attr& Get(const std::string& name) const;
  int64_t Int(const std::string& name, std::optional<int64_t> fallback = {}) const;
  bool Flag(const std::string& name, bool fallback = false) const {
    return Int(name, fallback) != 0;
  }
  double Number(const std::string& name, std::optional<double> fallback = {}) const;
  Ints List(const std::string& name, Ints fallback = {}) const;
  std::string Text(const std::string& name, const std::string& fallback) const;
  DType Type(const std::string& name, const std::string& fallback = {}) const {
    return Must(ParseDType(Text(name, fallback)));
  }
  Sym Constant(const std::string& name) const;
  // Many lists moved from an attribute to an input in some opset.
  Ints List(int input, const std::string& name, Ints fallback = {}) const {
    return Has(input) ? (*this)[input].AsInts() : List(name, std::move(fallback));
  }

 private:
  template <typename T>
  const T& Get(const std::string& name, const char* kind) const;

  Sketch& sketch_;
  const Network& network_;
  const Network::Node& node_;
  const std::vector<Outcome>& outcomes_;
  mutable DType real_type_ = DType::kFloat32;
};

// The error of an earlier node, which already says where it is.
struct EarlierRefusal : Refusal {};
Sym ResultAt(const std::vector<Outcome>& outcomes, const Network::Port& port);

struct Results : Syms {
  // NOLINTBEGIN(google-explicit-constructor)
  Results(Sym one) : Syms{one} {}
  Results(Syms all) : Syms(std::move(all)) {}
  // NOLINTEND(google-explicit-constructor)
};
using Translator = std::function<Results(const Call&)>;

struct ForeignOp {
  std::string name;
  Translator translate;
  // For ONNX: the attributes that it understands, with spaces between. Any other is refused.
  std::string attrs = {};
  std::string note = {};  // For the manual.
};
using ForeignOps = std::vector<ForeignOp>;

// A table that lives for ever.
const ForeignOps* Joined(std::initializer_list<ForeignOps> parts);
const ForeignOps& OnnxOps();
const ForeignOps& TensorFlowOps();

// Translators that both tables use.

// Our op of this name, on all the inputs.
Translator As(std::string op);
// The same for two inputs at a time.
Translator Chained(std::string op);
// The readers give it the condition, and then the results of both branches.
Results If(const Call& in);
inline Results Identity(const Call& in) { return in[0]; }
inline Results Reciprocal(const Call& in) { return in[0].Like(1) / in[0]; }
inline Results Relu(const Call& in) { return Op("maximum", {in[0], in[0].Like(0)}); }
inline Results IsNan(const Call& in) { return Op("not_equal", {in[0], in[0]}); }

}  // namespace wavekiln::foreign

#endif  // WAVEKILN_TOOLS_IMPORT_CALL_H_
