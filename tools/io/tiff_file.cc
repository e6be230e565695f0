#include "wavekiln/tools/io/tiff_file.h"

#include <array>
#include <cstdio>

#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

int KeepFirstError(TIFF*, void* error, const char*, const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  if (auto& kept = *static_cast<std::string*>(error); kept.empty()) kept = text.data();
  return 1;
}

}  // namespace

TiffFile::TiffFile(absl::FunctionRef<TIFF*(TIFFOpenOptions*)> open) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), KeepFirstError, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  file_.reset(open(options.get()));
}

absl::Status TiffFile::Check(bool succeeded, absl::string_view doing) {
  const std::string error = std::exchange(error_, {});
  if (succeeded && error.empty()) return absl::OkStatus();
  return Invalid("cannot ", doing,
                 " it as TIFF: ", error.empty() ? "it is cut off or damaged" : error);
}

absl::Status TiffFile::CheckTags(bool succeeded) {
  if (succeeded) error_.clear();
  return Check(succeeded, "read");
}

int SampleFormatOf(DType dtype) {
  return IsFloating(dtype) ? SAMPLEFORMAT_IEEEFP
         : IsSigned(dtype) ? SAMPLEFORMAT_INT
                           : SAMPLEFORMAT_UINT;
}

}  // namespace wavekiln
