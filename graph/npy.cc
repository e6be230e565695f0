#include "wavekiln/graph/npy.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "wavekiln/graph/files.h"
#include "wavekiln/graph/open_file.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

constexpr absl::string_view kMagic = "\x93NUMPY";
constexpr uint32_t kMaxHeaderBytes = 1 << 16;

struct Header {
  TensorType type;
  bool big_endian = false;
  bool fortran_order = false;
};

// NumPy's code without the byte order, such as "f4". It has none for bfloat16, which ml_dtypes and
// JAX save as two opaque bytes.
std::string TypeCode(DType dtype) {
  return absl::StrCat(dtype == DType::kBfloat16 ? "V" : Name(dtype).substr(0, 1), SizeOf(dtype));
}

// What follows `'key':` in the header, which is a Python dict literal.
absl::string_view ValueOf(absl::string_view dict, absl::string_view key) {
  const size_t colon = dict.find(':', dict.find(key));
  return colon == absl::string_view::npos ? "" : absl::StripAsciiWhitespace(dict.substr(colon + 1));
}

absl::StatusOr<DType> ParseTypeCode(absl::string_view code) {
  for (int i = 0; i < kDTypeCount; ++i) {
    const auto dtype = static_cast<DType>(i);
    if (code == TypeCode(dtype) && (IsFloating(dtype) || !IsComplex(dtype))) return dtype;
  }
  return Invalid("its element type '", code.substr(0, 20),
                 "' is not supported; convert the array first, as with astype('float32')");
}

std::optional<Shape> ParseTuple(absl::string_view text) {
  const size_t end = text.find(')');
  if (!absl::StartsWith(text, "(") || end == absl::string_view::npos) return std::nullopt;
  Shape shape;
  for (const absl::string_view size :
       absl::StrSplit(text.substr(1, end - 1), ',', absl::SkipWhitespace())) {
    // Python 2 wrote long integers with a suffix.
    if (!absl::SimpleAtoi(absl::StripSuffix(size, "L"), &shape.emplace_back())) return std::nullopt;
  }
  return shape;
}

absl::StatusOr<Header> ParseHeader(absl::string_view dict) {
  const absl::string_view descr = ValueOf(dict, "descr");
  const absl::string_view order = ValueOf(dict, "fortran_order");
  const std::optional<Shape> shape = ParseTuple(ValueOf(dict, "shape"));
  if (absl::StartsWith(descr, "[")) {
    return Invalid("it holds records with named fields; save one field as a plain array");
  }
  const bool fortran_order = absl::StartsWith(order, "True");
  if (descr.size() < 4 || !absl::StrContains("<>|=", descr[1]) || !shape ||
      !(fortran_order || absl::StartsWith(order, "False"))) {
    return Invalid("its NPY header is damaged");
  }
  WK_RETURN_IF_ERROR(CheckShape(*shape));
  WK_ASSIGN_OR_RETURN(const DType dtype,
                      ParseTypeCode(descr.substr(2, descr.find(descr[0], 2) - 2)));
  return Header{{dtype, *shape}, descr[1] == '>', fortran_order};
}

absl::StatusOr<Header> ReadHeader(std::istream& file) {
  std::string lead(kMagic.size() + 2, '\0');
  file.read(lead.data(), std::ssize(lead));
  if (absl::StartsWith(lead, "PK")) {
    return Invalid("it is an .npz archive; name it .npz, or save the array alone");
  }
  if (!absl::StartsWith(lead, kMagic)) return Invalid("it is not an NPY file");
  const int version = static_cast<unsigned char>(lead[kMagic.size()]);
  if (file && (version < 1 || version > 3)) return Invalid("unknown NPY version ", version);
  uint32_t length = 0;
  file.read(reinterpret_cast<char*>(&length), version == 1 ? 2 : 4);
  if (length > kMaxHeaderBytes) return Invalid("its NPY header is damaged");
  std::string dict(length, '\0');
  if (!file.read(dict.data(), length)) return Invalid("it is cut off inside its header");
  return ParseHeader(dict);
}

void SwapBytes(Tensor& tensor) {
  const std::span<std::byte> bytes = tensor.mutable_bytes();
  const int width = SizeOf(PartOf(tensor.dtype()));
  for (auto at = bytes.begin(); at != bytes.end(); at += width) std::reverse(at, at + width);
}

absl::StatusOr<Header> ReadCheckedHeader(std::istream& file, int64_t file_bytes) {
  WK_ASSIGN_OR_RETURN(const Header header, ReadHeader(file));
  const int64_t present = file_bytes - file.tellg();
  if (present == header.type.bytes()) return header;
  return Invalid(present < header.type.bytes() ? "it is cut off" : "more follows its array", ": ",
                 ToString(header.type), " takes ", header.type.bytes(), " bytes, and ", present,
                 " are there");
}

// Fortran's order is C's with the axes reversed.
absl::StatusOr<Tensor> ReadRegion(const TensorSource& stored, const Header& header, Region region) {
  std::vector<int> order(region.rank());
  std::iota(order.begin(), order.end(), 0);
  if (header.fortran_order) {
    for (Shape* sizes : {&region.start, &region.shape}) std::ranges::reverse(*sizes);
    std::ranges::reverse(order);
  }
  WK_ASSIGN_OR_RETURN(Tensor tensor, stored.read(region));
  if (header.big_endian) SwapBytes(tensor);
  return Transposed(tensor, order);
}

}  // namespace

absl::StatusOr<TensorSource> OpenNpy(const std::filesystem::path& path) {
  WK_RETURN_IF_ERROR(ReadableSize(path).status());
  WK_ASSIGN_OR_RETURN(const auto file, OpenFile::ForReading(path));
  return Within(path.string(), NpySource(file));
}

absl::StatusOr<TensorSource> NpySource(const std::shared_ptr<OpenFile>& file) {
  const int64_t size = file->size();
  std::istringstream start(file->Peek(0, kMaxHeaderBytes + 12));
  WK_ASSIGN_OR_RETURN(const Header header, ReadCheckedHeader(start, size));
  TensorType type = header.type;
  if (header.fortran_order) std::ranges::reverse(type.shape);
  const TensorSource stored = TensorSource::Flat(
      type, [file, start = size - type.bytes()](int64_t offset, std::span<std::byte> bytes) {
        return file->ReadAt(start + offset, bytes);
      });
  if (!header.fortran_order && !header.big_endian) return stored;
  return TensorSource{header.type, std::bind_front(ReadRegion, stored, header)};
}

absl::StatusOr<Tensor> ReadNpy(const std::filesystem::path& path) {
  WK_ASSIGN_OR_RETURN(const TensorSource source, OpenNpy(path));
  return source.read(Region::Whole(source.type.shape));
}

std::string NpyHeader(const TensorType& type) {
  TensorType saved = type;
  if (IsComplex(type.dtype) && !IsFloating(type.dtype)) {
    saved.dtype = PartOf(type.dtype);
    saved.shape.push_back(2);
  }
  std::string dict =
      absl::StrCat("{'descr': '", SizeOf(saved.dtype) == 1 ? "|" : "<", TypeCode(saved.dtype),
                   "', 'fortran_order': False, 'shape': (", absl::StrJoin(saved.shape, ", "),
                   saved.rank() == 1 ? ",)" : ")", ", }");
  // The elements start at a multiple of 64 bytes.
  const size_t lead = kMagic.size() + 4;
  dict.resize((lead + dict.size()) / 64 * 64 + 64 - lead, ' ');
  dict.back() = '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(dict.size()),
                                          static_cast<char>(dict.size() >> 8)};
  return absl::StrCat(kMagic, version_and_length, dict);
}

absl::Status WriteNpy(const std::filesystem::path& path, const Tensor& tensor) {
  WK_ASSIGN_OR_RETURN(PendingFile file, PendingFile::Create(path));
  WK_RETURN_IF_ERROR(file.Append(NpyHeader(tensor.type())));
  WK_RETURN_IF_ERROR(file.Append(tensor.bytes()));
  return file.Commit();
}

Tensor PairsAs(DType wanted, const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  if (IsFloating(wanted) || ComplexOf(tensor.dtype()) != wanted || shape.empty() ||
      shape.back() != 2) {
    return tensor;
  }
  return *tensor.As({wanted, Shape(shape.begin(), shape.end() - 1)});
}

}  // namespace wavekiln
