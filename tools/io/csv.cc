#include "wavekiln/tools/io/csv.h"

#include <array>
#include <charconv>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "wavekiln/graph/scalar.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

template <typename T>
std::string Shortest(T value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

std::string Format(Scalar value, DType dtype) {
  if (IsComplex(dtype)) {
    const std::string im = Format({value.im}, PartOf(dtype));
    return absl::StrCat(Format({value.re}, PartOf(dtype)), im[0] == '-' ? "" : "+", im, "j");
  }
  if (dtype == DType::kFloat64) return Shortest(value.real());
  if (IsFloating(dtype)) return Shortest(static_cast<float>(value.real()));
  return IsSigned(dtype) ? Shortest(value.integer()) : Shortest(value.re);
}

// A spreadsheet would run a cell that starts like a formula.
void AppendText(std::string* line, const std::string& text) {
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0;
  const std::string quote = text.find_first_of(",;\"\r\n\t") != std::string::npos ? "\"" : "";
  absl::StrAppend(line, quote, is_formula ? "'" : "", absl::StrReplaceAll(text, {{"\"", "\"\""}}),
                  quote);
}

}  // namespace

std::string FormatElement(const Tensor& tensor, int64_t index) {
  return Format(LoadScalar(tensor.dtype(), tensor.bytes().data(), index), tensor.dtype());
}

absl::Status CheckCsv(const TensorType& type) {
  if (type.rank() <= 2) return absl::OkStatus();
  return Invalid("a CSV file has two axes at most, not ", ToString(type), "; save it as .npy");
}

absl::Status WriteCsv(const Tensor& tensor, PendingFile& file) {
  const int64_t columns = tensor.shape().size() == 2 ? tensor.shape()[1] : 1;
  std::string text;
  for (int64_t i = 0, count = tensor.elements(); i < count; ++i) {
    absl::StrAppend(&text, FormatElement(tensor, i), (i + 1) % columns == 0 ? "\n" : ",");
    if (text.size() > 1 << 16) WK_RETURN_IF_ERROR(file.Append(std::exchange(text, {})));
  }
  return file.Append(text);
}

absl::Status WriteCsvWithAxis(const Tensor& tensor, const std::vector<std::string>& heading,
                              absl::FunctionRef<double(int64_t)> place, PendingFile& file) {
  const int64_t lines = tensor.shape().empty() ? 1 : tensor.shape().back();
  std::string text = absl::StrJoin(heading, ",", AppendText) + "\n";
  for (int64_t line = 0; line < lines; ++line) {
    text += absl::StrFormat("%.15g", place(line));
    for (int64_t i = line; i < tensor.elements(); i += lines)
      absl::StrAppend(&text, ",", FormatElement(tensor, i));
    text += "\n";
    if (text.size() > 1 << 16) WK_RETURN_IF_ERROR(file.Append(std::exchange(text, {})));
  }
  return file.Append(text);
}

}  // namespace wavekiln
