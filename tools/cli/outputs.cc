#include "wavekiln/tools/cli/outputs.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/npy.h"
#include "wavekiln/graph/scalar.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/io/plot.h"

namespace wavekiln::cli {
namespace {

bool IsNpy(const OutputFile& file) { return ExtensionOf(file.path) == ".npy"; }

// Time and frequency are those of the graph's largest input, which is taken to be the recording.
PlotAxis AxisFor(const std::string& label, const char* fallback, const Job& job, int64_t count) {
  const auto recording = std::max_element(
      job.data.begin(), job.data.end(),
      [](const auto& a, const auto& b) { return a.second.elements() < b.second.elements(); });
  if ((label != "time" && label != "frequency") || recording == job.data.end() ||
      recording->second.shape().empty()) {
    return {label.empty() ? fallback : label};
  }
  const Tensor& signal = recording->second;
  const double rate = job.rate.value_or(1);
  const auto cells = static_cast<double>(count);
  if (label == "time") {
    const double duration = static_cast<double>(signal.shape().back()) / rate;
    return {job.rate ? "Time (s)" : "Time (samples)",
            Interval{0, duration * std::max(cells - 1, 1.0) / cells}};
  }
  const double unit = rate >= 2e6 ? 1e6 : rate >= 2e3 ? 1e3 : 1;
  const char* name = !job.rate     ? "cycles per sample"
                     : unit == 1e6 ? "MHz"
                     : unit == 1e3 ? "kHz"
                                   : "Hz";
  const double band = rate / unit;
  const double lowest = -std::floor(cells / 2) / cells * band;
  return {absl::StrCat("Frequency (", name, ")"),
          IsComplex(signal.dtype()) ? Interval{lowest, lowest + band * (cells - 1) / cells}
                                    : Interval{0, band / 2}};
}

PlotStyle StyleFor(const Job& job, const std::string& name, const Shape& shape) {
  const auto& outputs = job.graph.data().outputs;
  const PlotLabels& labels = std::find_if(outputs.begin(), outputs.end(), [&](const auto& o) {
                               return o.name == name;
                             })->plot;
  return {labels.title.empty() ? name : labels.title,
          AxisFor(labels.x, "Index on the last axis", job, shape.empty() ? 1 : shape.back()),
          AxisFor(labels.y, "Row", job, shape.size() < 2 ? 1 : shape.end()[-2]),
          labels.value.empty() ? "Value" : labels.value};
}

absl::Status Write(const OutputFile& file, const Job& job, const Tensor& tensor, PendingFile& to) {
  if (IsNpy(file)) {
    WK_RETURN_IF_ERROR(to.Append(NpyHeader(tensor.type())));
    return to.Append(tensor.bytes());
  }
  const PictureFormat format =
      ExtensionOf(file.path) == ".png" ? PictureFormat::kPng : PictureFormat::kSvg;
  WK_ASSIGN_OR_RETURN(
      const std::string picture,
      Within(file.path, Plot(tensor, StyleFor(job, file.name, tensor.shape()), format)));
  return to.Append(picture);
}

std::string Format(Scalar value, DType dtype) {
  if (IsComplex(dtype)) {
    const std::string im = Format({value.im}, PartOf(dtype));
    return absl::StrCat(Format({value.re}, PartOf(dtype)), im[0] == '-' ? "" : "+", im, "j");
  }
  if (dtype == DType::kBool) return value.re != 0 ? "true" : "false";
  if (IsFloating(dtype))
    return absl::StrFormat("%.*g", dtype == DType::kFloat32 ? 7 : 15, value.real());
  return IsSigned(dtype) ? absl::StrCat(value.integer()) : absl::StrCat(value.re);
}

// Nested lists from `axis` on, starting at the element `next`.
std::string Nested(const Tensor& tensor, size_t axis, int64_t& next) {
  const Shape& shape = tensor.shape();
  if (axis == shape.size())
    return Format(LoadScalar(tensor.dtype(), tensor.bytes().data(), next++), tensor.dtype());
  const std::string gap = axis + 1 == shape.size() ? ", " : ",\n" + std::string(axis + 3, ' ');
  std::string text = "[";
  for (int64_t i = 0; i < shape[axis]; ++i)
    absl::StrAppend(&text, i > 0 ? gap : "", Nested(tensor, axis + 1, next));
  return text + "]";
}

std::string Statistics(const Tensor& tensor) {
  const bool is_complex = IsComplex(tensor.dtype());
  double least = NAN;
  double greatest = NAN;
  double sum = 0;
  int64_t nans = 0;
  for (int64_t i = 0, count = tensor.elements(); i < count; ++i) {
    const double value = is_complex ? std::abs(tensor.ComplexAt(i)) : tensor.ComplexAt(i).real();
    least = std::fmin(least, value);
    greatest = std::fmax(greatest, value);
    if (std::isnan(value)) {
      ++nans;
    } else {
      sum += value;
    }
  }
  return absl::StrFormat("%smin %g, mean %g, max %g%s", is_complex ? "magnitudes: " : "", least,
                         sum / static_cast<double>(tensor.elements() - nans), greatest,
                         nans > 0 ? absl::StrCat(", and ", nans, " NaN") : "");
}

}  // namespace

absl::StatusOr<std::vector<OutputFile>> ParseOutputs(const Graph& graph,
                                                     const std::vector<std::string>& texts) {
  std::vector<OutputFile> files;
  std::set<std::filesystem::path> paths;
  for (const std::string& text : texts) {
    WK_ASSIGN_OR_RETURN(const auto named,
                        SplitNamed(text, "output", NamesOf(graph.data().outputs)));
    const auto& [name, path] = named;
    if (!std::set<std::string>{".npy", ".png", ".svg"}.contains(ExtensionOf(path))) {
      return Invalid("cannot write ", path, ": an output's name must end in .npy, .png or .svg");
    }
    std::error_code ignored;
    if (!paths
             .insert(std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored),
                                                       ignored))
             .second) {
      return Invalid(path, " is named as an output twice");
    }
    files.push_back({name, path});
  }
  return files;
}

absl::Status CheckOutputs(const std::vector<OutputFile>& files, const Signature& signature) {
  for (const OutputFile& file : files) {
    if (!IsNpy(file))
      WK_RETURN_IF_ERROR(Within(file.path, CheckPlottable(signature.outputs.at(file.name))));
    WK_RETURN_IF_ERROR(PendingFile::Create(file.path).status());
  }
  return absl::OkStatus();
}

absl::Status WriteOutputs(const std::vector<OutputFile>& files, const Job& job,
                          const TensorMap& results) {
  std::vector<PendingFile> pending;
  for (const OutputFile& file : files) {
    WK_ASSIGN_OR_RETURN(PendingFile next, PendingFile::Create(file.path));
    WK_RETURN_IF_ERROR(Write(file, job, results.at(file.name), next));
    pending.push_back(std::move(next));
  }
  for (PendingFile& file : pending) WK_RETURN_IF_ERROR(file.Commit());
  return absl::OkStatus();
}

std::string Summarize(const Tensor& tensor) {
  constexpr int64_t kMostPrinted = 64;
  if (tensor.elements() == 0) return "[]";
  int64_t next = 0;
  return tensor.elements() <= kMostPrinted ? Nested(tensor, 0, next) : Statistics(tensor);
}

}  // namespace wavekiln::cli
