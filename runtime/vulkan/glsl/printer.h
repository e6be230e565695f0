// Prints Code as the body of one GLSL function.

#ifndef WAVEKILN_RUNTIME_VULKAN_GLSL_PRINTER_H_
#define WAVEKILN_RUNTIME_VULKAN_GLSL_PRINTER_H_

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "wavekiln/runtime/vulkan/glsl/shader.h"

namespace wavekiln::vulkan {

// Nothing is computed twice, so copies of one Code share the loads that they have in common.
class Printer {
 public:
  using Names = std::vector<std::string>;

  // One use of a Code.
  struct Call {
    const Code& code;
    Coords variables = {};  // What the Kernel's stand for.
    Names arguments = {};
    std::function<std::string(int link, const std::string& base, int64_t offset)> bin = {};
    Names names = Names(code.lines.size());  // Of the lines that have been printed.
    // If set, it gives an element of a value in its register type, in place of a buffer's.
    std::function<std::string(ValueId home, const std::string& index)> element = {};
  };

  explicit Printer(ShaderWriter& shader) : shader_(shader) {}

  // A new index variable, named as GlslIndex names it, that the caller must declare.
  Index NewVariable(int64_t size) { return Index::Variable(variables_++, size); }

  // Prints the lines that do not depend on the variable, ahead of its loop.
  void Hoist(Call& call, int variable);
  // Prints the rest of what it needs. Each result is the name of a local variable, or a literal.
  Names Print(Call call);
  // Its term, added to the totals, for a fold that has products.
  Names PrintProducts(Call call, const FoldCode& fold, Names totals);
  // These calls will all be printed, in this scope. Where they load or store all of 16 aligned
  // bytes, that becomes one access.
  void Widen(std::span<const Call> calls);

  // A local variable with that value, unless there is one.
  std::string Let(DType dtype, const std::string& value);
  // The same for one of the elements in a uvec4.
  std::string LetFromQuad(const std::string& quad, int place, DType dtype);
  // A local variable with all of the index but its constant. A driver that sees the two apart makes
  // the constant part of an instruction, and sees which accesses are neighbours.
  std::string BaseOf(const Index& index);
  std::string TextOf(const Index& index);
  // An index variable with that value, which is in [0, size).
  Index LetVariable(const std::string& value, int64_t size);

  void Line(absl::string_view statement);
  void Open(absl::string_view opening);
  void Close(absl::string_view closing);

  // The body, between braces.
  std::string Finish() &&;

 private:
  // 16 bytes of a value's memory, by their position in that unit.
  struct Quad {
    ValueId home;
    bool is_written;
    Index position;
    auto operator<=>(const Quad&) const = default;  // NOLINT(modernize-use-nullptr)
  };
  // Where an access lies, if that is the same place in a quad for all values of the variables.
  static std::optional<std::pair<Quad, int>> PlaceOf(const Call& call, const Code::Line& line);

  // These give the line's name.
  std::string PrintWide(const Call& call, const Code::Line& line, const Quad& quad, int place);
  std::string PrintLine(Call& call, const Code::Line& line);
  std::string PrintApply(const Call& call, const Code::Line& line, Opcode opcode);
  std::string PrintBranch(const Call& call, const Code::Line& line);
  std::string LetOfType(const std::string& type, const std::string& value);
  std::string Declare(const std::string& type, const std::string& value);

  ShaderWriter& shader_;
  std::string text_;
  // For each open scope: its variables, by their types and values.
  std::vector<std::map<std::pair<std::string, std::string>, std::string>> known_{1};
  std::map<std::string, Index> lookups_;  // The variables of local values.
  Names branches_;                        // What each open one gives.
  std::map<Quad, Names> quads_;           // With the values that wait to be stored in them.
  int variables_ = 0;
  int temporaries_ = 0;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GLSL_PRINTER_H_
