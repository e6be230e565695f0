#include "wavekiln/tools/cli/outputs.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <iostream>
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "wavekiln/graph/npy.h"
#include "wavekiln/graph/scalar.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/pictures.h"
#include "wavekiln/tools/io/csv.h"
#include "wavekiln/tools/io/plot.h"
#include "wavekiln/tools/io/tiff.h"
#include "wavekiln/tools/io/wav.h"

namespace wavekiln::cli {
namespace {

absl::Status WriteWav(const OutputFile& file, const Job& job, const Tensor& tensor,
                      PendingFile& to) {
  WK_ASSIGN_OR_RETURN(const double rate, RateOf(job, file.name));
  WK_ASSIGN_OR_RETURN(WavWriter writer, WavWriter::Create(to, tensor.type(), rate));
  WK_RETURN_IF_ERROR(writer.Append(tensor));
  if (const std::string warning = writer.DescribeClipping(); !warning.empty())
    std::cerr << "wavekiln: warning: " << file.path << ": " << warning << "\n";
  return writer.Finish();
}

template <PictureFormat kFormat>
absl::Status WritePicture(const OutputFile& file, const Job& job, const Tensor& tensor,
                          PendingFile& to) {
  WK_ASSIGN_OR_RETURN(const std::string picture,
                      Plot(tensor, StyleFor(job, file.name, tensor.shape()), kFormat));
  return to.Append(picture);
}

absl::Status WriteArray(const Tensor& tensor, PendingFile& to) {
  WK_RETURN_IF_ERROR(to.Append(NpyHeader(tensor.type())));
  return to.Append(tensor.bytes());
}

template <auto kWrite>
absl::Status WritePlain(const OutputFile&, const Job&, const Tensor& tensor, PendingFile& to) {
  return kWrite(tensor, to);
}

struct Format {
  absl::Status (*check)(const TensorType&);
  absl::Status (*write)(const OutputFile&, const Job&, const Tensor&, PendingFile&);
};

std::map<std::string, Format> Formats() {
  return {{".npy", {[](const TensorType&) { return absl::OkStatus(); }, WritePlain<WriteArray>}},
          {".csv", {CheckCsv, WritePlain<WriteCsv>}},
          {".tif", {CheckTiff, WritePlain<WriteTiff>}},
          {".tiff", {CheckTiff, WritePlain<WriteTiff>}},
          {".wav", {WavWriter::Check, WriteWav}},
          {".png", {CheckPlottable, WritePicture<PictureFormat::kPng>}},
          {".svg", {CheckPlottable, WritePicture<PictureFormat::kSvg>}}};
}

// Nested lists from `axis` on, starting at the element `next`.
std::string Nested(const Tensor& tensor, size_t axis, int64_t& next) {
  const Shape& shape = tensor.shape();
  if (axis == shape.size()) return FormatElement(tensor, next++);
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
    if (!Formats().contains(ExtensionOf(path)))
      return Invalid("cannot write ", path, ": an output's name must end in one of ",
                     absl::StrJoin(KeysOf(Formats()), " "));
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
    WK_RETURN_IF_ERROR(Within(
        file.path, Formats().at(ExtensionOf(file.path)).check(signature.outputs.at(file.name))));
    WK_RETURN_IF_ERROR(PendingFile::Create(file.path).status());
  }
  return absl::OkStatus();
}

absl::Status WriteOutputs(const std::vector<OutputFile>& files, const Job& job,
                          const TensorMap& results) {
  std::vector<PendingFile> pending;
  for (const OutputFile& file : files) {
    WK_ASSIGN_OR_RETURN(PendingFile next, PendingFile::Create(file.path));
    WK_RETURN_IF_ERROR(
        Within(file.path,
               Formats().at(ExtensionOf(file.path)).write(file, job, results.at(file.name), next)));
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
