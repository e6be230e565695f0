// One use of an op, as its expansion sees it.
#ifndef WAVEKILN_GRAPH_OP_CALL_H_
#define WAVEKILN_GRAPH_OP_CALL_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/graph/attr.h"
#include "wavekiln/graph/value.h"

namespace wavekiln {

class OpCall {
 public:
  struct Input {
    Value value;
    // A number written in place. Like a Python scalar in NumPy 2, it yields to its partner's type.
    bool is_number;
  };

  // `attrs` have passed the op's checks, and include the defaults.
  OpCall(ProgramBuilder& builder, std::vector<Input> inputs, Attrs attrs)
      : builder_(builder), inputs_(std::move(inputs)), attrs_(std::move(attrs)) {}

  ProgramBuilder& builder() const { return builder_; }

  int input_count() const { return static_cast<int>(inputs_.size()); }
  Value input(int i = 0) const { return inputs_[i].value; }
  bool IsNumber(int i) const { return inputs_[i].is_number; }
  // What the inputs from `first` on promote to.
  DType CommonType(int first = 0) const;
  // An input that is a number, as `dtype`. Refuses one that does not fit.
  absl::StatusOr<Value> NumberAs(int i, DType dtype) const;

  // Each getter needs an attribute of its kind that is present.
  bool Has(const std::string& name) const { return attrs_.contains(name); }
  const Attr& Get(const std::string& name) const { return attrs_.find(name)->second; }
  bool Bool(const std::string& name) const { return *Get(name).get<bool>(); }
  int64_t Integer(const std::string& name) const { return *Get(name).AsInteger(); }
  uint64_t Unsigned(const std::string& name) const {
    return Get(name).get<uint64_t>() != nullptr ? *Get(name).get<uint64_t>() : Integer(name);
  }
  double Number(const std::string& name) const { return *Get(name).AsNumber(); }
  std::string Text(const std::string& name) const { return *Get(name).get<std::string>(); }
  DType Type(const std::string& name) const { return *ParseDType(Text(name)); }
  std::vector<int64_t> Integers(const std::string& name) const;
  std::vector<double> Numbers(const std::string& name) const;
  int64_t IntegerOr(const std::string& name, int64_t fallback) const {
    return Has(name) ? Integer(name) : fallback;
  }
  const Attrs& attrs() const { return attrs_; }
  // A float64 scalar, if the attribute may change while a live run goes on.
  std::optional<Value> Control(const std::string& name) const;

  // Axes of input 0, or of another; negative ones count from the end.
  absl::StatusOr<int> Axis(const std::string& name, int of = 0) const;
  // All of them, if the attribute is absent.
  absl::StatusOr<std::vector<int>> Axes(const std::string& name) const;

 private:
  absl::StatusOr<int> Resolve(const std::string& name, int64_t axis, int of = 0) const;

  ProgramBuilder& builder_;
  std::vector<Input> inputs_;
  Attrs attrs_;
};

// A bool, a number or [re, im] as a literal of the widest dtype of its kind.
absl::StatusOr<Term> LiteralOf(const Attr& number);

// Refuses what would change by more than rounding.
absl::StatusOr<Term> LiteralAs(const Term& literal, DType dtype);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_OP_CALL_H_
