#include "wavekiln/tools/io/tiff_pages.h"

#include <cmath>
#include <cstring>

#include "wavekiln/graph/files.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/io/pixels.h"

namespace wavekiln {
namespace {

absl::StatusOr<DType> DecodedType(int64_t bits, int64_t format) {
  for (auto i = static_cast<int>(DType::kInt8); i <= static_cast<int>(DType::kFloat64); ++i) {
    const auto dtype = static_cast<DType>(i);
    const bool widens = IsFloating(dtype) ? bits == 16 : bits > 0 && bits < 32;
    if (SampleFormatOf(dtype) == format &&
        (bits == 8 * SizeOf(dtype) || (widens && bits < 8 * SizeOf(dtype))))
      return dtype;
  }
  return Invalid("it has ", bits, "-bit samples of format ", format,
                 "; save it with integers, or floats of 16, 32 or 64 bits");
}

float FromHalf(uint32_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<float>(bits & 1023);
  const float size = exponent == 0   ? std::ldexp(fraction, -24)
                     : exponent < 31 ? std::ldexp(fraction + 1024, exponent - 25)
                     : fraction == 0 ? INFINITY
                                     : NAN;
  return bits >> 15 != 0 ? -size : size;
}

// Whole bytes are in the machine's order. Other sizes are packed, the highest bit first.
uint32_t SampleAt(const std::byte* row, int64_t index, int bits) {
  uint64_t value = 0;
  if (bits % 8 == 0) {
    std::memcpy(&value, row + index * bits / 8, bits / 8);
    return value;
  }
  const int64_t end = (index + 1) * bits;
  for (int64_t at = index * bits / 8; at < CeilDiv(end, 8); ++at)
    value = value << 8 | static_cast<uint8_t>(row[at]);
  return value >> (-end & 7) & ((uint64_t{1} << bits) - 1);
}

int64_t RowBytes(const Shape& piece, int bits) { return CeilDiv(piece[1] * piece[2] * bits, 8); }

// `stored` is rows of bytes.
Tensor Unpacked(Tensor stored, const Shape& shape, const PageFormat& format) {
  if (format.is_inverted) {
    for (std::byte& bits : stored.mutable_bytes()) bits = ~bits;
  }
  const TensorType type = {format.type.dtype, shape};
  const int width = SizeOf(type.dtype);
  if (format.bits == 8 * width) return *stored.As(type);
  Tensor pixels = Tensor::Uninitialized(type);
  std::byte* to = pixels.mutable_bytes().data();
  const int spare = 32 - format.bits;
  for (int64_t y = 0; y < shape[0]; ++y) {
    const std::byte* row = &stored.bytes()[y * RowBytes(shape, format.bits)];
    for (int64_t i = 0; i < shape[1] * shape[2]; ++i, to += width) {
      uint32_t sample = SampleAt(row, i, format.bits);
      if (IsFloating(type.dtype)) {
        sample = std::bit_cast<uint32_t>(FromHalf(sample));
      } else if (IsSigned(type.dtype)) {
        sample = static_cast<int32_t>(sample << spare) >> spare;
      }
      std::memcpy(to, &sample, width);
    }
  }
  return pixels;
}

// It also has libtiff turn a JPEG's colours into RGB.
absl::StatusOr<int> ColoursOf(const TiffFile& tiff) {
  const int64_t kind = tiff.Field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (kind == PHOTOMETRIC_MINISBLACK || kind == PHOTOMETRIC_MINISWHITE ||
      kind == PHOTOMETRIC_PALETTE)
    return 1;
  const bool converts = kind == PHOTOMETRIC_YCBCR &&
                        tiff.Field<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
                        TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB) != 0;
  if (tiff.Field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL) >= 3 && (kind == PHOTOMETRIC_RGB || converts))
    return 3;
  return Invalid("its colour space (photometric ", kind,
                 ") is not supported; save it as grey or RGB");
}

// Strips are tiles of the page's width.
Shape PieceShape(const TiffFile& tiff, const Shape& page) {
  const bool is_planar = tiff.Field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const int64_t samples = is_planar ? 1 : page[2];
  if (TIFFIsTiled(tiff.get()) == 0)
    return {std::min(tiff.Field<uint32_t>(TIFFTAG_ROWSPERSTRIP), page[0]), page[1], samples};
  return {tiff.Field<uint32_t>(TIFFTAG_TILELENGTH), tiff.Field<uint32_t>(TIFFTAG_TILEWIDTH),
          samples};
}

}  // namespace

TiffPages::TiffPages(const std::string& path, std::shared_ptr<OpenFile> file)
    : file_(std::move(file)),
      tiff_([&](TIFFOpenOptions* options) { return TIFFOpenExt(path.c_str(), "rm", options); }) {}

absl::StatusOr<std::unique_ptr<TiffPages>> TiffPages::Open(const std::string& path) {
  WK_ASSIGN_OR_RETURN(const auto file, OpenFile::ForReading(path));
  auto pages = std::make_unique<TiffPages>(path, file);
  WK_RETURN_IF_ERROR(pages->tiff_.CheckTags(pages->tiff_.get() != nullptr));
  return pages;
}

std::string TiffPages::Description() const {
  const char* text = nullptr;
  return TIFFGetField(tiff_.get(), TIFFTAG_IMAGEDESCRIPTION, &text) != 0 && text != nullptr ? text
                                                                                            : "";
}

std::map<char, PictureLayout::Spacing> TiffPages::Spacings() const {
  const int64_t unit = tiff_.Field<uint16_t>(TIFFTAG_RESOLUTIONUNIT);
  std::map<char, PictureLayout::Spacing> spacings;
  for (const auto& [axis, tag] :
       {std::pair('X', TIFFTAG_XRESOLUTION), {'Y', TIFFTAG_YRESOLUTION}}) {
    float resolution = 0;
    if (TIFFGetField(tiff_.get(), tag, &resolution) != 0 && std::isnormal(resolution))
      spacings[axis] = {1.0 / resolution, unit == RESUNIT_INCH         ? "inch"
                                          : unit == RESUNIT_CENTIMETER ? "cm"
                                                                       : ""};
  }
  return spacings;
}

absl::StatusOr<PageFormat> TiffPages::FormatHere() {
  const int64_t bits = tiff_.Field<uint16_t>(TIFFTAG_BITSPERSAMPLE);
  WK_ASSIGN_OR_RETURN(const DType dtype,
                      DecodedType(bits, tiff_.Field<uint16_t>(TIFFTAG_SAMPLEFORMAT)));
  WK_ASSIGN_OR_RETURN(const int colours, ColoursOf(tiff_));
  const Shape shape = {tiff_.Field<uint32_t>(TIFFTAG_IMAGELENGTH),
                       tiff_.Field<uint32_t>(TIFFTAG_IMAGEWIDTH),
                       tiff_.Field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL)};
  const Shape piece = PieceShape(tiff_, shape);
  WK_RETURN_IF_ERROR(Within("a strip or tile", CheckPictureSize(piece)));
  WK_RETURN_IF_ERROR(tiff_.CheckTags(Elements(shape) > 0 && Elements(piece) > 0));
  if (tiff_.Field<uint32_t>(TIFFTAG_IMAGEDEPTH, 1U) > 1)
    return Invalid("its pages have a depth; save it with a page for each plane");

  const auto size = static_cast<uint64_t>(file_->size());
  const uint32_t pieces =
      (TIFFIsTiled(tiff_.get()) != 0 ? TIFFNumberOfTiles : TIFFNumberOfStrips)(tiff_.get());
  for (uint32_t i = 0; i < pieces; ++i) {
    const uint64_t bytes = TIFFGetStrileByteCount(tiff_.get(), i);
    WK_RETURN_IF_ERROR(tiff_.CheckTags(bytes > 0 && bytes <= size &&
                                       TIFFGetStrileOffset(tiff_.get(), i) <= size - bytes));
  }

  const bool is_white =
      tiff_.Field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK) == PHOTOMETRIC_MINISWHITE;
  PageFormat format = {
      {dtype, shape}, static_cast<int>(bits), is_white && IsUnsigned(dtype), colours, {}};
  uint16_t extras = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  for (int sample = 0; sample < shape[2]; ++sample) {
    const int64_t extra = sample - (shape[2] - extras);
    if (sample < colours || extra < 0 || kinds[extra] == EXTRASAMPLE_UNSPECIFIED)
      format.kept.push_back(sample);
  }
  return format;
}

absl::StatusOr<std::vector<TiffPage>> TiffPages::List() {
  std::vector<TiffPage> pages;
  while (true) {
    pages.push_back({TIFFCurrentDirOffset(tiff_.get()), FormatHere(),
                     (tiff_.Field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0});
    if (TIFFLastDirectory(tiff_.get()) != 0) return pages;
    WK_RETURN_IF_ERROR(tiff_.CheckTags(TIFFReadDirectory(tiff_.get()) != 0));
  }
}

absl::Status TiffPages::Select(uint64_t directory) {
  if (TIFFCurrentDirOffset(tiff_.get()) == directory) return absl::OkStatus();
  piece_.reset();
  WK_RETURN_IF_ERROR(tiff_.CheckTags(TIFFSetSubDirectory(tiff_.get(), directory) != 0));
  return ColoursOf(tiff_).status();
}

absl::StatusOr<std::vector<TiffPage>> TiffPages::Following(const TiffPage& first, int64_t planes) {
  WK_RETURN_IF_ERROR(first.format.status());
  WK_RETURN_IF_ERROR(Select(first.directory));
  const Shape& shape = first.format->type.shape;
  if (tiff_.Field<uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE ||
      TIFFIsTiled(tiff_.get()) != 0 || PieceShape(tiff_, shape)[2] != shape[2])
    return Invalid("its description counts ", planes, " planes, but it has one page");
  const auto start = static_cast<int64_t>(TIFFGetStrileOffset(tiff_.get(), 0));
  const int64_t present = (file_->size() - start) / RowBytes(shape, first.format->bits) / shape[0];
  if (present < planes)
    return Invalid("it is cut off: its description counts ", planes, " planes, and ", present,
                   " are there");
  std::vector<TiffPage> pages(planes, first);
  for (int64_t i = 0; i < planes; ++i) pages[i].planes_before = i;
  return pages;
}

absl::StatusOr<Tensor> TiffPages::ReadFollowing(const TiffPage& page, const Region& region) {
  const PageFormat& format = *page.format;
  const Region rows = Region::Whole(format.type.shape).With(0, region.start[0], region.shape[0]);
  const int64_t row_bytes = RowBytes(rows.shape, format.bits);
  Tensor stored = Tensor::Uninitialized({DType::kUint8, {rows.shape[0] * row_bytes}});
  const std::span<std::byte> bytes = stored.mutable_bytes();
  const int64_t row = page.planes_before * format.type.shape[0] + rows.start[0];
  WK_RETURN_IF_ERROR(file_->ReadAt(
      static_cast<int64_t>(TIFFGetStrileOffset(tiff_.get(), 0)) + row * row_bytes, bytes));
  if (TIFFIsByteSwapped(tiff_.get()) != 0 && format.bits % 8 == 0) {
    for (auto at = bytes.begin(); at != bytes.end(); at += format.bits / 8)
      std::reverse(at, at + format.bits / 8);
  }
  return Reframed(Unpacked(std::move(stored), rows.shape, format), rows, region);
}

absl::Status TiffPages::Decode(const PageFormat& format, const Region& piece) {
  if (piece_ == piece) return absl::OkStatus();
  Tensor stored =
      Tensor::Uninitialized({DType::kUint8, {piece.shape[0] * RowBytes(piece.shape, format.bits)}});
  const std::span<std::byte> to = stored.mutable_bytes();
  TIFF* const file = tiff_.get();
  const auto [top, left, plane] = std::tuple(piece.start[0], piece.start[1], piece.start[2]);
  const int64_t read = TIFFIsTiled(file) != 0
                           ? TIFFReadEncodedTile(file, TIFFComputeTile(file, left, top, 0, plane),
                                                 to.data(), std::ssize(to))
                           : TIFFReadEncodedStrip(file, TIFFComputeStrip(file, top, plane),
                                                  to.data(), std::ssize(to));
  WK_RETURN_IF_ERROR(tiff_.Check(read == std::ssize(to), "read"));
  pixels_ = Unpacked(std::move(stored), piece.shape, format);
  piece_ = piece;
  return absl::OkStatus();
}

absl::StatusOr<Tensor> TiffPages::Read(const TiffPage& page, const Region& region) {
  WK_RETURN_IF_ERROR(Select(page.directory));
  if (page.planes_before > 0) return ReadFollowing(page, region);
  const PageFormat& format = *page.format;
  const Shape size = PieceShape(tiff_, format.type.shape);
  Tensor block = Tensor::Uninitialized({format.type.dtype, region.shape});
  const auto first = [&](int axis) { return region.start[axis] / size[axis] * size[axis]; };
  for (int64_t plane = first(2); plane < region.end(2); plane += size[2]) {
    for (int64_t top = first(0); top < region.end(0); top += size[0]) {
      for (int64_t left = first(1); left < region.end(1); left += size[1]) {
        const Region piece = {{top, left, plane},
                              {std::min(size[0], format.type.shape[0] - top), size[1], size[2]}};
        WK_RETURN_IF_ERROR(Decode(format, piece));
        CopyOverlap(pixels_, piece, block, region);
      }
    }
  }
  return block;
}

}  // namespace wavekiln
