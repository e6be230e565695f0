#include <iostream>

#include "wavekiln/graph/files.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/ops/products.h"
#include "wavekiln/tools/cli/commands.h"
#include "wavekiln/tools/io/integer_text.h"

namespace wavekiln::cli {

absl::Status Multiply(const MultiplyOptions& options, const DeviceOptions& on) {
  const bool prints = options.output == "-";
  if (!prints) WK_RETURN_IF_ERROR(PendingFile::Create(options.output).status());
  WK_ASSIGN_OR_RETURN(const BigInteger a,
                      ReadInteger(OrStandardInput(options.a), kMaxProductLimbs));
  WK_ASSIGN_OR_RETURN(const BigInteger b,
                      ReadInteger(OrStandardInput(options.b), kMaxProductLimbs));

  Graph graph;
  TensorMap inputs = {{"a", Tensor(a.limbs)}};
  const Operand first = graph.Input({"a"});
  Operand second = first;  // A square transforms its operand once.
  if (a.limbs != b.limbs) {
    second = graph.Input({"b"});
    inputs.emplace("b", b.limbs);
  }
  graph.Output("product", BigintMul(first, second).Named("product"));
  WK_ASSIGN_OR_RETURN(const Device device, OpenDevice(on));
  WK_ASSIGN_OR_RETURN(Executable job, Compile(graph, device, {.inputs = TypesOf(inputs)}));
  WK_ASSIGN_OR_RETURN(const TensorMap results, job.Run(inputs));

  const std::string text =
      ToDecimal(a.negative != b.negative, results.at("product").values<uint32_t>()) + "\n";
  if (!prints) return WriteFile(options.output, text);
  std::cout << text;
  return absl::OkStatus();
}

}  // namespace wavekiln::cli
