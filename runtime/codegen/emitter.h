// Writes the body of one GLSL function, by pulling elements through inlined maps and views.
#ifndef WAVEKILN_RUNTIME_CODEGEN_EMITTER_H_
#define WAVEKILN_RUNTIME_CODEGEN_EMITTER_H_

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "wavekiln/runtime/codegen/shader.h"
#include "wavekiln/runtime/schedule/kernel.h"

namespace wavekiln {

class Emitter {
 public:
  using Names = std::vector<std::string>;
  // Gives the GLSL for an element of a value that the kernel's skeleton has computed.
  using Supplier = std::function<std::string(const Coords& at)>;

  Emitter(const Program& program, const Fusion& fusion, ShaderWriter& shader)
      : program_(program), fusion_(fusion), shader_(shader), scopes_(1) {}

  // A new index variable, named as Index::ToString names it, that the caller must declare.
  Index NewVariable(int64_t size);
  std::string LastVariableName() const;

  void Supply(ValueId id, Supplier supplier) { suppliers_[id] = std::move(supplier); }

  // These give the name of a local variable, or a literal. Nothing is computed twice.
  std::string Read(ValueId id, const Coords& at);
  Names Evaluate(const Expr& expr, const Names& arguments, const std::string& position = "");

  // Computes an element of a root, and writes it to memory.
  void Store(ValueId root, const Coords& at);

  void Line(absl::string_view statement);

  // Reads inside a loop that do not depend on its variable are moved ahead of it.
  void OpenLoop(std::string opening);
  void Close(absl::string_view closing);

  // The body, between braces.
  std::string Finish() &&;

 private:
  struct Scope {
    std::string opening = {};
    bool is_loop = false;
    std::string text = {};
    std::set<int> variables = {};
    std::map<std::pair<ValueId, std::string>, std::string> known = {};
  };

  bool IsLoopInvariant(const Coords& at) const;
  std::string Compute(ValueId id, const Coords& at);
  std::string ComputeView(ValueId id, const Coords& at);
  std::string ReadSource(ValueId id, Coords at);
  std::string Element(ValueId id, const Coords& at, bool is_written);
  std::string Let(DType dtype, const std::string& value);

  const Program& program_;
  const Fusion& fusion_;
  ShaderWriter& shader_;
  std::map<ValueId, Supplier> suppliers_;
  std::vector<Scope> scopes_;
  int variables_ = 0;
  int temporaries_ = 0;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_CODEGEN_EMITTER_H_
