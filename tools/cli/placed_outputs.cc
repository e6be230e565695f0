// Outputs that take blocks in any order.

#include <unistd.h>

#include <cmath>
#include <iostream>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/npy.h"
#include "wavekiln/graph/open_file.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/formats.h"
#include "wavekiln/tools/cli/pictures.h"
#include "wavekiln/tools/io/csv.h"
#include "wavekiln/tools/io/thumbnail.h"
#include "wavekiln/tools/io/tiff.h"

namespace wavekiln::cli {
namespace {

class Array : public Output {
 public:
  explicit Array(const OutputRequest& request)
      : whole_(Region::Whole(request.type.shape)), header_(NpyHeader(request.type)) {}

  absl::Status Open(const OutputRequest& request) {
    WK_ASSIGN_OR_RETURN(PendingFile * pending, AddFile(request.file.path));
    file_.emplace(dup(pending->descriptor()), request.file.path);
    return pending->Append(header_);
  }

  absl::Status Write(const Region& region, const Tensor& block) override {
    const int width = SizeOf(block.dtype());
    absl::Status status;
    ForEachRun(region, region, whole_, [&](int64_t read, int64_t written, int64_t count) {
      if (status.ok())
        status = file_->WriteAt(std::ssize(header_) + written * width,
                                block.bytes().subspan(read * width, count * width));
    });
    return status;
  }

 private:
  Region whole_;
  std::string header_;
  std::optional<OpenFile> file_;
};

// Gathers the whole in memory.
template <auto kCheck, auto kWrite>
class Gathered : public Output {
 public:
  explicit Gathered(const OutputRequest&) {}

  absl::Status Open(const OutputRequest& request) {
    WK_RETURN_IF_ERROR(kCheck(request.type));
    WK_ASSIGN_OR_RETURN(file_, AddFile(request.file.path));
    whole_ = Tensor(request.type);
    return absl::OkStatus();
  }

  absl::Status Write(const Region& region, const Tensor& block) override {
    CopyOverlap(block, region, whole_, Region::Whole(whole_.shape()));
    return absl::OkStatus();
  }

  absl::Status Close() override { return kWrite(whole_, *file_); }

 private:
  PendingFile* file_ = nullptr;
  Tensor whole_;
};

class Picture : public Output {
 public:
  explicit Picture(const OutputRequest& request)
      : style_(StyleFor(request.job, request.file.name, request.type.shape)),
        format_(ExtensionOf(request.file.path) == ".png" ? PictureFormat::kPng
                                                         : PictureFormat::kSvg),
        shape_(request.type.shape) {}

  absl::Status Open(const OutputRequest& request) {
    WK_RETURN_IF_ERROR(CheckPlottable(request.type));
    WK_ASSIGN_OR_RETURN(file_, AddFile(request.file.path));
    thumbnail_.emplace(request.type);
    return absl::OkStatus();
  }

  absl::Status Write(const Region& region, const Tensor& block) override {
    thumbnail_->Add(region, block);
    return absl::OkStatus();
  }

  absl::Status Close() override {
    const Tensor small = thumbnail_->Finish();
    for (auto [axis, from_end] : {std::pair(&style_.x, 1), {&style_.y, 2}}) {
      if (std::ssize(shape_) >= from_end && !axis->ends &&
          small.shape().end()[-from_end] != shape_.end()[-from_end])
        axis->ends = Interval{0, static_cast<double>(shape_.end()[-from_end] - 1)};
    }
    WK_ASSIGN_OR_RETURN(const std::string picture, Plot(small, style_, format_));
    return file_->Append(picture);
  }

 private:
  PlotStyle style_;
  PictureFormat format_;
  Shape shape_;
  PendingFile* file_ = nullptr;
  std::optional<Thumbnail> thumbnail_;
};

// Nested lists from `axis` on, starting at the element `next`.
std::string Nested(const Tensor& tensor, size_t axis, int64_t& next) {
  const Shape& shape = tensor.shape();
  if (axis == shape.size()) {
    const std::string text = FormatElement(tensor, next++);
    return tensor.dtype() != DType::kBool ? text : text == "1" ? "true" : "false";
  }
  const std::string gap = axis + 1 == shape.size() ? ", " : ",\n" + std::string(axis + 3, ' ');
  std::string text = "[";
  for (int64_t i = 0; i < shape[axis]; ++i)
    absl::StrAppend(&text, i > 0 ? gap : "", Nested(tensor, axis + 1, next));
  return text + "]";
}

// Prints a small tensor's elements, or a large one's statistics.
class Summary : public Output {
 public:
  explicit Summary(const OutputRequest& request) : name_(request.file.name), type_(request.type) {}

  absl::Status Open(const OutputRequest&) {
    constexpr int64_t kMostPrinted = 64;
    if (type_.elements() <= kMostPrinted) whole_.emplace(type_);
    return absl::OkStatus();
  }

  absl::Status Write(const Region& region, const Tensor& block) override {
    if (whole_) CopyOverlap(block, region, *whole_, Region::Whole(type_.shape));
    for (int64_t i = 0, count = block.elements(); i < count; ++i) {
      const double value =
          IsComplex(type_.dtype) ? std::abs(block.ComplexAt(i)) : block.ComplexAt(i).real();
      least_ = std::fmin(least_, value);
      greatest_ = std::fmax(greatest_, value);
      nans_ += std::isnan(value) ? 1 : 0;
      sum_ += std::isnan(value) ? 0 : value;
    }
    return absl::OkStatus();
  }

  absl::Status Close() override {
    int64_t next = 0;
    std::cout << name_ << ": " << ToString(type_) << "\n  "
              << (type_.elements() == 0 ? "[]"
                  : whole_              ? Nested(*whole_, 0, next)
                                        : Statistics())
              << "\n";
    return absl::OkStatus();
  }

 private:
  std::string Statistics() const {
    return absl::StrFormat("%smin %g, mean %g, max %g%s",
                           IsComplex(type_.dtype) ? "magnitudes: " : "", least_,
                           sum_ / static_cast<double>(type_.elements() - nans_), greatest_,
                           nans_ > 0 ? absl::StrCat(", and ", nans_, " NaN") : "");
  }

  std::string name_;
  TensorType type_;
  std::optional<Tensor> whole_;
  double least_ = NAN;
  double greatest_ = NAN;
  double sum_ = 0;
  int64_t nans_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Output>> OpenArray(const OutputRequest& request) {
  return Opened<Array>(request);
}
absl::StatusOr<std::unique_ptr<Output>> OpenTable(const OutputRequest& request) {
  return Opened<Gathered<CheckCsv, WriteCsv>>(request);
}
absl::StatusOr<std::unique_ptr<Output>> OpenStack(const OutputRequest& request) {
  return Opened<Gathered<CheckTiff, WriteTiff>>(request);
}
absl::StatusOr<std::unique_ptr<Output>> OpenPicture(const OutputRequest& request) {
  return Opened<Picture>(request);
}
absl::StatusOr<std::unique_ptr<Output>> OpenSummary(const OutputRequest& request) {
  return Opened<Summary>(request);
}

}  // namespace wavekiln::cli
