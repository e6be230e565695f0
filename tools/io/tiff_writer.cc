#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"
#include "wavekiln/tools/io/stack_text.h"
#include "wavekiln/tools/io/tiff.h"
#include "wavekiln/tools/io/tiff_file.h"

namespace wavekiln {
namespace {

void SetResolution(TIFF* file, const PictureLayout& layout) {
  if (layout.dialect == PictureLayout::Dialect::kOme || !layout.spacings.contains('X') ||
      !layout.spacings.contains('Y'))
    return;
  const std::string& unit = layout.spacings.at('X').unit;
  TIFFSetField(file, TIFFTAG_XRESOLUTION, 1 / layout.spacings.at('X').size);
  TIFFSetField(file, TIFFTAG_YRESOLUTION, 1 / layout.spacings.at('Y').size);
  TIFFSetField(file, TIFFTAG_RESOLUTIONUNIT,
               unit == "inch" ? RESUNIT_INCH
               : unit == "cm" ? RESUNIT_CENTIMETER
                              : RESUNIT_NONE);
}

}  // namespace

absl::Status CheckTiff(const TensorType& type) {
  if (IsComplex(type.dtype))
    return Invalid("a TIFF cannot hold ", Name(type.dtype), "; take abs, or save it as .npy");
  if (type.rank() < 2 || type.elements() == 0)
    return Invalid("a TIFF needs rows and columns, not ", ToString(type));
  return absl::OkStatus();
}

absl::Status WriteTiff(const TensorSource& source, const std::optional<PictureLayout>& layout,
                       PendingFile& file) {
  // Offsets have 32 bits, unless the file is a BigTIFF.
  const char* mode = source.type.bytes() < int64_t{1} << 31 ? "w" : "w8";
  TiffFile tiff([&](TIFFOpenOptions* options) {
    return TIFFFdOpenExt(os::Duplicate(file.descriptor()), "", mode, options);
  });
  WK_RETURN_IF_ERROR(tiff.Check(tiff.get() != nullptr, "write"));
  Shape shape = source.type.shape;
  if (!layout || layout->axes.back() != 'S') shape.push_back(1);
  const auto height = static_cast<uint32_t>(shape.end()[-3]);
  const auto width = static_cast<uint32_t>(shape.end()[-2]);
  const auto samples = static_cast<int>(shape.back());
  const bool is_rgb = samples >= 3 && layout->is_rgb;
  const std::vector<uint16_t> extras(samples - (is_rgb ? 3 : 1), EXTRASAMPLE_UNSPECIFIED);
  const std::string description = layout ? WriteStackText(*layout, source.type) : "";
  if (!description.empty()) TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, description.c_str());

  const int64_t page_bytes = int64_t{height} * width * samples * SizeOf(source.type.dtype);
  std::vector<std::byte> page(page_bytes);
  for (int64_t start = 0; start < source.type.bytes(); start += page_bytes) {
    TIFFSetField(tiff.get(), TIFFTAG_IMAGELENGTH, height);
    TIFFSetField(tiff.get(), TIFFTAG_IMAGEWIDTH, width);
    TIFFSetField(tiff.get(), TIFFTAG_ROWSPERSTRIP, height);
    TIFFSetField(tiff.get(), TIFFTAG_SAMPLESPERPIXEL, samples);
    TIFFSetField(tiff.get(), TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, 8 * SizeOf(source.type.dtype));
    TIFFSetField(tiff.get(), TIFFTAG_SAMPLEFORMAT, SampleFormatOf(source.type.dtype));
    TIFFSetField(tiff.get(), TIFFTAG_PHOTOMETRIC,
                 is_rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    if (!extras.empty())
      TIFFSetField(tiff.get(), TIFFTAG_EXTRASAMPLES, static_cast<int>(extras.size()),
                   extras.data());
    if (layout) SetResolution(tiff.get(), *layout);
    WK_RETURN_IF_ERROR((*source.flat())(start, page));
    WK_RETURN_IF_ERROR(
        tiff.Check(TIFFWriteRawStrip(tiff.get(), 0, page.data(), page_bytes) == page_bytes &&
                       TIFFWriteDirectory(tiff.get()) != 0,
                   "write"));
  }
  return absl::OkStatus();
}

}  // namespace wavekiln
