// Outputs that take blocks in any order.

#include <cmath>
#include <iostream>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/npy.h"
#include "wavekiln/graph/open_file.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"
#include "wavekiln/runtime/stream/store.h"
#include "wavekiln/tools/cli/axes.h"
#include "wavekiln/tools/cli/formats.h"
#include "wavekiln/tools/cli/timeline.h"
#include "wavekiln/tools/io/csv.h"
#include "wavekiln/tools/io/hdf5_file.h"
#include "wavekiln/tools/io/thumbnail.h"
#include "wavekiln/tools/io/tiff.h"

namespace wavekiln::cli {
namespace {

// NPY or HDF5, whose elements lie as they do in memory.
class Array : public Output {
 public:
  explicit Array(const OutputRequest& request) : whole_(Region::Whole(request.type.shape)) {}

  absl::Status Open(const OutputRequest& request) {
    const auto& [file, job, type, pending] = request;
    WK_ASSIGN_OR_RETURN(PendingFile * target, pending.Add(file.path));
    file_.emplace(os::Duplicate(target->descriptor()), file.path);
    if (!IsHdf5(file.path)) {
      offset_ = std::ssize(NpyHeader(type));
      return target->Append(NpyHeader(type));
    }
    const std::optional<Timeline> line = TimelineOf(job, file.name);
    const absl::StatusOr<double> rate = RateOf(job, GrowthOf(job, file.name, type));
    const bool has_rate = rate.ok() && (job.output_rate || (line && line->is_signal));
    WK_ASSIGN_OR_RETURN(offset_, AddHdf5Dataset(*target, file.member.value_or(file.name), type,
                                                has_rate ? std::optional(*rate) : std::nullopt));
    return absl::OkStatus();
  }

  absl::Status Write(const Region& region, const Tensor& block) override {
    const int width = SizeOf(block.dtype());
    absl::Status status;
    ForEachRun(region, region, whole_, [&](int64_t read, int64_t written, int64_t count) {
      if (status.ok())
        status = file_->WriteAt(offset_ + written * width,
                                block.bytes().subspan(read * width, count * width));
    });
    return status;
  }

 private:
  Region whole_;
  int64_t offset_ = 0;
  std::optional<OpenFile> file_;
};

// Gathers the whole before it writes any.
class Gathered : public Output {
 public:
  using Writer = std::function<absl::Status(const TensorSource&, PendingFile&)>;

  static absl::StatusOr<std::unique_ptr<Output>> Open(const OutputRequest& request, Writer write) {
    constexpr int64_t kMostInMemory = 128 << 20;
    WK_ASSIGN_OR_RETURN(PendingFile * file, request.pending.Add(request.file.path));
    WK_ASSIGN_OR_RETURN(
        auto store, Store::Create(request.type, Region::Whole(request.type.shape), kMostInMemory));
    return std::make_unique<Gathered>(std::move(store), *file, std::move(write));
  }
  Gathered(std::shared_ptr<Store> store, PendingFile& file, Writer write)
      : store_(std::move(store)), file_(file), write_(std::move(write)) {}

  absl::Status Write(const Region& region, const Tensor& block) override {
    return store_->Write(region, block);
  }

  absl::Status Close() override { return write_(Store::SourceOf(store_), file_); }

 private:
  std::shared_ptr<Store> store_;
  PendingFile& file_;
  Writer write_;
};

// A result with all of its picture's axes keeps them, and one with its rows and columns their size.
std::optional<PictureLayout> LayoutFor(const Job& job, const Shape& shape) {
  const InputFile* picture = MainFileOf(job);
  if (picture == nullptr || !picture->layout) return std::nullopt;
  PictureLayout layout = *picture->layout;
  const Shape& given = picture->source.type.shape;
  Shape own = picture->arrangement ? picture->arrangement->Restored(given) : given;
  const auto y = static_cast<int64_t>(layout.axes.find('Y'));
  if (const Shape page = {own[y], own[y + 1]}; shape == page) {
    layout.axes = "YX";
    return layout;
  }
  if (shape.size() != own.size()) return std::nullopt;
  for (const int64_t axis : {y, y + 1}) {
    if (std::exchange(own[axis], shape[axis]) == shape[axis]) continue;
    for (const char letter : {'X', 'Y'}) layout.spacings.erase(letter);
  }
  return own == shape ? std::optional(layout) : std::nullopt;
}

class Picture : public Output {
 public:
  explicit Picture(const OutputRequest& request)
      : style_(StyleFor(request.job, request.file.name, request.type.shape)),
        format_(ExtensionOf(request.file.path) == ".png" ? PictureFormat::kPng
                                                         : PictureFormat::kSvg),
        shape_(request.type.shape) {}

  absl::Status Open(const OutputRequest& request) {
    WK_RETURN_IF_ERROR(CheckPlottable(request.type));
    WK_ASSIGN_OR_RETURN(file_, request.pending.Add(request.file.path));
    if (style_.points) thumbnail_ = Sampling(request.type);
    if (!style_.points) thumbnail_ = Thumbnail(request.type);
    return absl::OkStatus();
  }

  absl::Status Write(const Region& region, const Tensor& block) override {
    std::visit([&](auto& kept) { kept.Add(region, block); }, *thumbnail_);
    return absl::OkStatus();
  }

  absl::Status Close() override {
    const Tensor small =
        std::visit([](const auto& kept) -> Tensor { return kept.Finish(); }, *thumbnail_);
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
  std::optional<std::variant<Thumbnail, Sampling>> thumbnail_;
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
  WK_RETURN_IF_ERROR(CheckCsv(request.type));
  std::optional<TableAxis> axis;
  if (request.job.with_axes)
    axis = TableAxisFor(request.job, request.file.name, request.type.shape);
  return Gathered::Open(request, [axis](const TensorSource& source, PendingFile& file) {
    WK_ASSIGN_OR_RETURN(const Tensor whole, source.read(Region::Whole(source.type.shape)));
    return axis ? WriteCsvWithAxis(whole, axis->heading, axis->place, file) : WriteCsv(whole, file);
  });
}
absl::StatusOr<std::unique_ptr<Output>> OpenStack(const OutputRequest& request) {
  WK_RETURN_IF_ERROR(CheckTiff(request.type));
  return Gathered::Open(request, [layout = LayoutFor(request.job, request.type.shape)](
                                     const TensorSource& whole, PendingFile& file) {
    return WriteTiff(whole, layout, file);
  });
}
absl::StatusOr<std::unique_ptr<Output>> OpenPicture(const OutputRequest& request) {
  return Opened<Picture>(request);
}
absl::StatusOr<std::unique_ptr<Output>> OpenSummary(const OutputRequest& request) {
  return Opened<Summary>(request);
}

}  // namespace wavekiln::cli
