#include "wavekiln/tools/io/tiff.h"

#include <tiffio.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "wavekiln/graph/status.h"
#include "wavekiln/tools/io/pixels.h"

namespace wavekiln {
namespace {

// An open file, and the first error that libtiff gave for it.
class Tiff {
 public:
  template <typename Open>
  explicit Tiff(Open open) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), OnError, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(
        options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
    file_.reset(open(options.get()));
  }

  TIFF* get() const { return file_.get(); }
  absl::Status Check(bool succeeded, absl::string_view doing) const {
    return succeeded && error_.empty()
               ? absl::OkStatus()
               : Invalid("cannot ", doing,
                         " it as TIFF: ", error_.empty() ? "it is cut off or damaged" : error_);
  }

  template <typename T>
  int64_t Field(uint32_t tag, T value = 0) const {
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

 private:
  static int OnError(TIFF*, void* error, const char*, const char* format, va_list arguments) {
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    if (auto& kept = *static_cast<std::string*>(error); kept.empty()) kept = text.data();
    return 1;
  }

  std::string error_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> file_{nullptr, TIFFClose};
};

int FormatOf(DType dtype) {
  return IsFloating(dtype) ? SAMPLEFORMAT_IEEEFP
         : IsSigned(dtype) ? SAMPLEFORMAT_INT
                           : SAMPLEFORMAT_UINT;
}

// [height, width, samples]
absl::StatusOr<TensorType> PageType(const Tiff& tiff) {
  const int64_t bits = tiff.Field<uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const int64_t format = tiff.Field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  for (auto i = static_cast<int>(DType::kInt8); i <= static_cast<int>(DType::kFloat64); ++i) {
    const auto dtype = static_cast<DType>(i);
    if (8 * SizeOf(dtype) != bits || FormatOf(dtype) != format) continue;
    return TensorType{
        dtype,
        {tiff.Field<uint32_t>(TIFFTAG_IMAGELENGTH), tiff.Field<uint32_t>(TIFFTAG_IMAGEWIDTH),
         tiff.Field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL)}};
  }
  return Invalid("it has ", bits, "-bit samples of format ", format,
                 "; save it with integers of 8 to 64 bits, or floats of 32 or 64");
}

absl::StatusOr<int> ColoursOf(const Tiff& tiff, int64_t samples) {
  const int64_t kind = tiff.Field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (kind == PHOTOMETRIC_MINISBLACK || kind == PHOTOMETRIC_MINISWHITE ||
      kind == PHOTOMETRIC_PALETTE) {
    if (samples <= 2) return 1;
    return Invalid("it has ", samples, " channels in each pixel; save them as pages, or apart");
  }
  const bool converts = kind == PHOTOMETRIC_YCBCR &&
                        tiff.Field<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
                        TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB) != 0;
  if (samples >= 3 && (kind == PHOTOMETRIC_RGB || converts)) return 3;
  return Invalid("its colour space (photometric ", kind,
                 ") is not supported; save it as grey or RGB");
}

// Strips are read as tiles of the page's width. `pixels` grows as they are decoded.
absl::Status AppendPage(const Tiff& tiff, const TensorType& page, std::vector<std::byte>& pixels) {
  const auto [height, width, samples] = std::tuple(page.shape[0], page.shape[1], page.shape[2]);
  const bool is_tiled = TIFFIsTiled(tiff.get()) != 0;
  const int64_t rows = is_tiled ? tiff.Field<uint32_t>(TIFFTAG_TILELENGTH)
                                : std::min(tiff.Field<uint32_t>(TIFFTAG_ROWSPERSTRIP), height);
  const int64_t columns = is_tiled ? tiff.Field<uint32_t>(TIFFTAG_TILEWIDTH) : width;
  const int64_t planes =
      tiff.Field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? samples : 1;
  const int64_t unit = samples / planes * SizeOf(page.dtype);
  WK_RETURN_IF_ERROR(CheckPictureSize({rows, columns, samples}));
  const auto tile = std::make_unique_for_overwrite<std::byte[]>(rows * columns * unit);

  const size_t start = pixels.size();
  for (int64_t piece = 0, across = CeilDiv(width, columns);
       piece < CeilDiv(height, rows) * across * planes; ++piece) {
    const int64_t plane = piece % planes;
    const int64_t left = piece / planes % across * columns;
    const int64_t top = piece / planes / across * rows;
    const int64_t filled = std::min(rows, height - top);
    const int64_t read =
        is_tiled ? TIFFReadEncodedTile(tiff.get(), TIFFComputeTile(tiff.get(), left, top, 0, plane),
                                       tile.get(), rows * columns * unit)
                 : TIFFReadEncodedStrip(tiff.get(), TIFFComputeStrip(tiff.get(), top, plane),
                                        tile.get(), rows * columns * unit);
    WK_RETURN_IF_ERROR(tiff.Check(read >= filled * columns * unit, "read"));
    pixels.resize(start + (top + filled) * width * planes * unit);
    for (int64_t y = 0; y < filled; ++y) {
      for (int64_t x = 0; x < std::min(columns, width - left); ++x)
        std::memcpy(&pixels[start + (((top + y) * width + left + x) * planes + plane) * unit],
                    &tile[(y * columns + x) * unit], unit);
    }
  }
  if (tiff.Field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK) == PHOTOMETRIC_MINISWHITE &&
      IsUnsigned(page.dtype)) {
    for (std::byte& bits : std::span(pixels).subspan(start)) bits = ~bits;
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> ReadPages(const Tiff& tiff, bool mono) {
  WK_RETURN_IF_ERROR(tiff.Check(tiff.get() != nullptr, "read"));
  TensorType type;
  int colours = 0;
  int64_t pages = 0;
  std::vector<std::byte> bytes;
  for (bool is_first = true; is_first || TIFFLastDirectory(tiff.get()) == 0; is_first = false) {
    WK_RETURN_IF_ERROR(tiff.Check(is_first || TIFFReadDirectory(tiff.get()) != 0, "read"));
    if ((tiff.Field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) continue;
    WK_ASSIGN_OR_RETURN(const TensorType page, PageType(tiff));
    if (++pages > 1 && page != type)
      return Invalid("page ", pages, " is ", ToString(page), ", but the first is ", ToString(type));
    type = page;
    WK_RETURN_IF_ERROR(CheckPictureSize({pages, page.shape[0], page.shape[1], page.shape[2]}));
    WK_ASSIGN_OR_RETURN(colours, ColoursOf(tiff, page.shape[2]));
    WK_RETURN_IF_ERROR(AppendPage(tiff, page, bytes));
  }
  if (bytes.empty()) return Invalid("it holds no picture but a thumbnail");

  if (pages > 1) type.shape.insert(type.shape.begin(), pages);
  Tensor pixels(type);
  std::ranges::copy(bytes, pixels.mutable_bytes().begin());
  return SelectColours(pixels, colours, mono);
}

}  // namespace

absl::StatusOr<Tensor> ReadTiff(const std::filesystem::path& path, bool mono) {
  WK_RETURN_IF_ERROR(ReadableSize(path).status());
  const Tiff tiff(
      [&](TIFFOpenOptions* options) { return TIFFOpenExt(path.c_str(), "rm", options); });
  return Within(path.string(), ReadPages(tiff, mono));
}

absl::Status CheckTiff(const TensorType& type) {
  if (IsComplex(type.dtype))
    return Invalid("a TIFF cannot hold ", Name(type.dtype), "; take abs, or save it as .npy");
  if (type.rank() < 2 || type.elements() == 0)
    return Invalid("a TIFF needs rows and columns, not ", ToString(type));
  return absl::OkStatus();
}

absl::Status WriteTiff(const Tensor& tensor, PendingFile& file) {
  // Offsets have 32 bits, unless the file is a BigTIFF.
  const char* mode = tensor.type().bytes() < int64_t{1} << 31 ? "w" : "w8";
  const Tiff tiff([&](TIFFOpenOptions* options) {
    return TIFFFdOpenExt(dup(file.descriptor()), "", mode, options);
  });
  WK_RETURN_IF_ERROR(tiff.Check(tiff.get() != nullptr, "write"));
  const auto height = static_cast<uint32_t>(tensor.shape().end()[-2]);
  const auto width = static_cast<uint32_t>(tensor.shape().back());
  const int64_t page_bytes = int64_t{height} * width * SizeOf(tensor.dtype());
  for (int64_t start = 0; start < tensor.type().bytes(); start += page_bytes) {
    TIFFSetField(tiff.get(), TIFFTAG_IMAGELENGTH, height);
    TIFFSetField(tiff.get(), TIFFTAG_IMAGEWIDTH, width);
    TIFFSetField(tiff.get(), TIFFTAG_ROWSPERSTRIP, height);
    TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, 8 * SizeOf(tensor.dtype()));
    TIFFSetField(tiff.get(), TIFFTAG_SAMPLEFORMAT, FormatOf(tensor.dtype()));
    TIFFSetField(tiff.get(), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    // Raw data is only read.
    auto* page = const_cast<std::byte*>(&tensor.bytes()[start]);
    WK_RETURN_IF_ERROR(
        tiff.Check(TIFFWriteRawStrip(tiff.get(), 0, page, page_bytes) == page_bytes &&
                       TIFFWriteDirectory(tiff.get()) != 0,
                   "write"));
  }
  return absl::OkStatus();
}

}  // namespace wavekiln
