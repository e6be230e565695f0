#include "wavekiln/tools/io/tiff.h"

#include <mutex>

#include "wavekiln/graph/status.h"
#include "wavekiln/tools/io/pixels.h"
#include "wavekiln/tools/io/stack_text.h"
#include "wavekiln/tools/io/tiff_pages.h"

namespace wavekiln {
namespace {

// The planes of a picture, which may lie in several files.
class Stack {
 public:
  explicit Stack(const std::string& path) : paths_({path}) {}

  absl::StatusOr<StackText> Index(const std::optional<std::string>& name) {
    WK_ASSIGN_OR_RETURN(open_, TiffPages::Open(paths_[0]));
    FirstPage first = {std::filesystem::path(paths_[0]).filename(), open_->Description(),
                       open_->Spacings()};
    WK_ASSIGN_OR_RETURN(const std::vector<TiffPage> pages, open_->List());
    if (pages[0].format.ok()) first.shape = pages[0].format->type.shape;
    const absl::StatusOr<std::optional<StackText>> text = ParseStackText(first, name);
    const absl::Status status = text.ok() && *text ? Place(**text, pages) : text.status();
    if (!status.ok() && !absl::IsNotFound(status)) return status;
    if (status.ok() && *text) return **text;

    planes_.clear();
    for (const TiffPage& page : pages) {
      if (!page.is_thumbnail) planes_.push_back({0, page});
    }
    if (planes_.empty()) return Invalid("it holds no picture but a thumbnail");
    StackText plain = {{.axes = planes_.size() > 1 ? "Z" : "", .spacings = first.resolution},
                       Shape(planes_.size() > 1 ? 1 : 0, std::ssize(planes_))};
    if (!status.ok())
      plain.warnings.push_back(
          absl::StrCat(status.message(), ", so its pages are read as one axis"));
    return plain;
  }

  absl::StatusOr<PageFormat> CommonFormat() const {
    for (size_t i = 0; i < planes_.size(); ++i) {
      WK_ASSIGN_OR_RETURN(const PageFormat format, planes_[i].page.format);
      const PageFormat& first = *planes_[0].page.format;
      if (format.type != first.type || format.kept != first.kept)
        return Invalid("page ", i + 1, " is ", ToString(format.type), ", but the first is ",
                       ToString(first.type));
    }
    return planes_[0].page.format;
  }

  absl::StatusOr<Tensor> Read(int64_t plane, const Region& region) {
    const std::lock_guard lock(mutex_);
    const auto& [file, page] = planes_[plane];
    if (file != open_file_) {
      WK_ASSIGN_OR_RETURN(open_, TiffPages::Open(paths_[file]));
      open_file_ = file;
    }
    return open_->Read(page, region);
  }

 private:
  struct Plane {
    int file;
    TiffPage page;
  };

  absl::Status Place(const StackText& text, std::vector<TiffPage> pages) {
    const int64_t count = Elements(text.shape);
    if (count > StackText::kMostPlanes)
      return PastLimit("its planes, ", ToString(text.shape), ", are past the limit of 2^22");
    if (text.layout.dialect == PictureLayout::Dialect::kOme)
      return PlaceRuns(text, std::move(pages));
    std::erase_if(pages, [](const TiffPage& page) { return page.is_thumbnail; });
    if (pages.size() == 1 && count > 1) {
      WK_ASSIGN_OR_RETURN(pages, open_->Following(pages[0], count));
    }
    if (std::ssize(pages) != count)
      return absl::NotFoundError(
          absl::StrCat("its description counts ", count, " planes, but it has ", pages.size()));
    for (TiffPage& page : pages) planes_.push_back({0, std::move(page)});
    return absl::OkStatus();
  }

  absl::Status PlaceRuns(const StackText& text, std::vector<TiffPage> own) {
    const int64_t count = Elements(text.shape);
    std::map<std::string, std::pair<int, std::vector<TiffPage>>> files = {
        {"", {0, std::move(own)}}};
    std::map<int64_t, Plane> placed;
    for (const StackText::Run& run :
         text.runs.empty() ? std::vector<StackText::Run>(1) : text.runs) {
      if (!files.contains(run.file)) {
        const auto pages = ListBeside(run.file);
        if (!pages.ok())
          return absl::NotFoundError(
              absl::StrCat("a file of its set is lacking (", pages.status().message(), ")"));
        files[run.file] = {static_cast<int>(paths_.size()) - 1, *pages};
      }
      const auto& [file, pages] = files.at(run.file);
      const int64_t length =
          std::min({run.count.value_or(count), std::ssize(pages) - run.page, count - run.plane});
      for (int64_t i = 0; i < length; ++i) {
        if (!placed.emplace(run.plane + i, Plane{file, pages[run.page + i]}).second)
          return absl::NotFoundError("its OME metadata places a plane twice");
      }
    }
    if (std::ssize(placed) != count)
      return absl::NotFoundError(absl::StrCat("its OME metadata counts ", count, " planes, but ",
                                              placed.size(), " are there"));
    for (auto& entry : placed) planes_.push_back(std::move(entry.second));
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<TiffPage>> ListBeside(const std::string& name) {
    WK_ASSIGN_OR_RETURN(const auto path, PathInside(std::filesystem::path(paths_[0]).parent_path(),
                                                    name, "picture's"));
    WK_RETURN_IF_ERROR(ReadableSize(path).status());
    WK_ASSIGN_OR_RETURN(const auto pages, TiffPages::Open(paths_.emplace_back(path)));
    return pages->List();
  }

  std::vector<std::string> paths_;
  std::vector<Plane> planes_;
  std::mutex mutex_;
  std::unique_ptr<TiffPages> open_;
  int open_file_ = 0;
};

// `whole` is the planes' axes, and then a page's three.
absl::StatusOr<Tensor> ReadPlanes(Stack& stack, const TensorType& whole, const Region& region) {
  const int outer = whole.rank() - 3;
  const Region part = {{region.start.begin() + outer, region.start.end()},
                       {region.shape.begin() + outer, region.shape.end()}};
  Tensor block = Tensor::Uninitialized({whole.dtype, region.shape});
  std::byte* to = block.mutable_bytes().data();
  for (int64_t i = 0; i < region.elements() / part.elements(); ++i) {
    int64_t plane = 0;
    for (int64_t axis = outer - 1, rest = i, stride = 1; axis >= 0; --axis) {
      plane += (region.start[axis] + rest % region.shape[axis]) * stride;
      rest /= region.shape[axis];
      stride *= whole.shape[axis];
    }
    WK_ASSIGN_OR_RETURN(const Tensor pixels, stack.Read(plane, part));
    to = std::ranges::copy(pixels.bytes(), to).out;
  }
  return block;
}

}  // namespace

absl::StatusOr<SampleFile> OpenTiff(const std::string& path, const std::optional<std::string>& name,
                                    Averaging averaging) {
  const auto stack = std::make_shared<Stack>(path);
  WK_ASSIGN_OR_RETURN(StackText text, stack->Index(name));
  WK_ASSIGN_OR_RETURN(PageFormat page, stack->CommonFormat());
  TensorType whole = {page.type.dtype, text.shape};
  whole.shape.insert(whole.shape.end(), page.type.shape.begin(), page.type.shape.end());
  WK_RETURN_IF_ERROR(CheckShape(whole.shape));

  const bool is_rgb = page.colours == 3;
  const bool averages =
      averaging == Averaging::kAllSamples || (averaging == Averaging::kColours && is_rgb);
  if (averages && is_rgb && page.kept.size() > 3) {
    page.kept.resize(3);
    text.warnings.emplace_back("its three colours are averaged, and its other samples left out");
  }
  const TensorType type = SelectedType(whole, page.kept, averages);
  text.layout.axes += type.rank() == whole.rank() ? "YXS" : "YX";
  text.layout.is_rgb = is_rgb && !averages;

  const auto read = [=, kept = page.kept](const Region& region) -> absl::StatusOr<Tensor> {
    if (region.elements() == 0) return Tensor(TensorType{type.dtype, region.shape});
    Region all = region;
    all.start.resize(whole.rank());
    all.shape.resize(whole.rank());
    all = all.With(whole.rank() - 1, 0, whole.shape.back());
    WK_ASSIGN_OR_RETURN(const Tensor pixels, Within(path, ReadPlanes(*stack, whole, all)));
    const Tensor selected = SelectSamples(pixels, kept, averages);
    if (type.rank() < whole.rank()) return selected;
    return Reframed(selected, region.With(region.rank() - 1, 0, type.shape.back()), region);
  };
  return SampleFile{.source = {type, read},
                    .layout = std::move(text.layout),
                    .warnings = std::move(text.warnings)};
}

}  // namespace wavekiln
