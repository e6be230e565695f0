#include "wavekiln/tools/io/mat.h"

#include <matio.h>

#include <cstring>
#include <mutex>

#include "absl/strings/match.h"
#include "wavekiln/graph/open_file.h"
#include "wavekiln/graph/scalar.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/io/hdf5_file.h"

namespace wavekiln {
namespace {

constexpr int kDeepestField = 8;
constexpr int64_t kMostMatBytes = int64_t{1} << 32;

using Variable = std::unique_ptr<matvar_t, void (*)(matvar_t*)>;
using Fields = std::vector<std::pair<std::string, matvar_t*>>;

std::optional<DType> PartTypeOf(const matvar_t& variable) {
  using enum DType;
  const std::map<matio_classes, DType> types = {{MAT_C_DOUBLE, kFloat64}, {MAT_C_SINGLE, kFloat32},
                                                {MAT_C_INT8, kInt8},      {MAT_C_UINT8, kUint8},
                                                {MAT_C_INT16, kInt16},    {MAT_C_UINT16, kUint16},
                                                {MAT_C_INT32, kInt32},    {MAT_C_UINT32, kUint32},
                                                {MAT_C_INT64, kInt64},    {MAT_C_UINT64, kUint64}};
  if (!types.contains(variable.class_type) || variable.dims == nullptr) return std::nullopt;
  return types.at(variable.class_type);
}

Shape SizesOf(const matvar_t& variable) { return {variable.dims, variable.dims + variable.rank}; }

void AddArrays(const std::string& name, matvar_t* variable, Fields& arrays, int depth = 0) {
  if (variable == nullptr || variable->dims == nullptr || name.empty()) return;
  if (PartTypeOf(*variable)) arrays.emplace_back(name, variable);
  if (variable->class_type != MAT_C_STRUCT || Elements(SizesOf(*variable)) != 1 ||
      variable->data == nullptr || depth == kDeepestField)
    return;
  char* const* fields = Mat_VarGetStructFieldnames(variable);
  for (unsigned i = 0; fields != nullptr && i < Mat_VarGetNumberOfFields(variable); ++i)
    AddArrays(absl::StrCat(name, ".", fields[i] != nullptr ? fields[i] : ""),
              Mat_VarGetStructFieldByIndex(variable, i, 0), arrays, depth + 1);
}

// matio reports to one function for the whole process, and often goes on after an error.
class MatFile {
 public:
  explicit MatFile(const std::string& path) : lock_(Mutex()) {
    Error().clear();
    Mat_LogInitFunc("", [](int level, char* message) {
      if (level < (MATIO_LOG_LEVEL_MESSAGE) && Error().empty()) Error() = message;
    });
    file_.reset(Mat_Open(path.c_str(), MAT_ACC_RDONLY));
  }

  absl::Status Check(bool succeeded) const {
    if (succeeded && Error().empty()) return absl::OkStatus();
    return Invalid("cannot read it as a MATLAB file: ",
                   Error().empty() ? "it is damaged, or of Octave's text format" : Error());
  }

  // An array, the variable that holds it, and the bytes that the whole variable claims.
  struct Entry {
    std::string name;
    std::string variable;
    int64_t bytes;
  };
  absl::StatusOr<std::vector<Entry>> List() const {
    WK_RETURN_IF_ERROR(Check(file_ != nullptr));
    std::vector<Entry> entries;
    while (const Variable variable{Mat_VarReadNextInfo(file_.get()), Mat_VarFree}) {
      Fields arrays;
      AddArrays(variable->name != nullptr ? variable->name : "", variable.get(), arrays);
      int64_t bytes = 0;
      for (const auto& [name, array] : arrays) {
        WK_RETURN_IF_ERROR(CheckShape(SizesOf(*array)));
        bytes =
            std::min(bytes + Elements(SizesOf(*array)) * SizeOf(*PartTypeOf(*array)), kMaxElements);
      }
      for (const auto& [name, array] : arrays) entries.push_back({name, variable->name, bytes});
    }
    WK_RETURN_IF_ERROR(Check(true));
    return entries;
  }

  // With its axes reversed.
  absl::StatusOr<Tensor> Read(const Entry& entry) const {
    const Variable variable(Mat_VarRead(file_.get(), entry.variable.c_str()), Mat_VarFree);
    Fields arrays;
    AddArrays(entry.variable, variable.get(), arrays);
    const auto found = std::ranges::find(arrays, entry.name, &Fields::value_type::first);
    WK_RETURN_IF_ERROR(Check(found != arrays.end()));
    const matvar_t& array = *found->second;
    const DType part = *PartTypeOf(array);
    Shape shape = SizesOf(array);
    std::ranges::reverse(shape);
    const int64_t count = Elements(shape);
    WK_RETURN_IF_ERROR(
        Check(count == 0 || (array.data != nullptr && array.data_size == SizeOf(part))));
    if (array.isComplex != 0)
      return Joined(static_cast<mat_complex_split_t*>(array.data), part, shape);
    Tensor tensor(
        TensorType{array.isLogical != 0 && part == DType::kUint8 ? DType::kBool : part, shape});
    std::copy_n(static_cast<const std::byte*>(array.data), tensor.bytes().size(),
                tensor.mutable_bytes().begin());
    return tensor;
  }

 private:
  static std::mutex& Mutex() {
    static auto* const mutex = new std::mutex;
    return *mutex;
  }
  static std::string& Error() {
    static auto* const error = new std::string;
    return *error;
  }

  static Tensor Joined(const mat_complex_split_t* parts, DType part, const Shape& shape) {
    Tensor tensor(TensorType{ComplexOf(part).value_or(*ComplexOf(Floating(part))), shape});
    const DType wide = PartOf(tensor.dtype());
    std::byte* to = tensor.mutable_bytes().data();
    for (int64_t i = 0, count = 2 * tensor.elements(); i < count; ++i) {
      const auto* from = static_cast<const std::byte*>(i % 2 == 0 ? parts->Re : parts->Im);
      StoreScalar(Convert(LoadScalar(part, from, i / 2), part, wide), wide, to, i);
    }
    return tensor;
  }

  std::lock_guard<std::mutex> lock_;
  std::unique_ptr<mat_t, int (*)(mat_t*)> file_{nullptr, Mat_Close};
};

bool IsHdf5Inside(const OpenFile& file) {
  return file.Peek(513, 3) == "HDF" || file.Peek(1, 3) == "HDF";
}

// matio takes a file that ends early for one with fewer variables. After a header of 128 bytes,
// each starts with its type and its length.
absl::Status CheckWhole(const OpenFile& file) {
  const std::string order = file.Peek(126, 2);
  if (order != "IM" && order != "MI") return absl::OkStatus();
  for (int64_t at = 128; at < file.size();) {
    std::string length = file.Peek(at + 4, 4);
    if (order == "MI") std::ranges::reverse(length);
    uint32_t bytes = 0;
    std::memcpy(&bytes, length.data(), length.size());
    if ((at += int64_t{8} + bytes) > file.size()) return Invalid("it is cut off");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SampleFile> OpenMat(const std::string& path,
                                   const std::optional<std::string>& name) {
  WK_ASSIGN_OR_RETURN(const auto bytes, OpenFile::ForReading(path));
  if (IsHdf5Inside(*bytes))
    return OpenHdf5(
        path, name,
        absl::StartsWith(bytes->Peek(0, 6), "MATLAB") ? Hdf5Kind::kMatlab : Hdf5Kind::kPlain);
  WK_RETURN_IF_ERROR(CheckWhole(*bytes));
  const MatFile file(path);
  WK_ASSIGN_OR_RETURN(const std::vector<MatFile::Entry> entries, file.List());
  WK_ASSIGN_OR_RETURN(const size_t chosen, ChooseMember(NamesOf(entries), name));
  // Deflate shrinks by 1032 at most, and a small double may be stored as a byte.
  if (entries[chosen].bytes > std::min(kMostMatBytes, bytes->size() * 1032 * 8))
    return PastLimit("its variable claims ", FormatBytes(entries[chosen].bytes),
                     ", which is more than it can hold or than the limit of ",
                     FormatBytes(kMostMatBytes));
  WK_ASSIGN_OR_RETURN(Tensor array, file.Read(entries[chosen]));
  return SampleFile{Reversed(TensorSource::Of(std::move(array)))};
}

bool IsMatAudio(const std::string& path) {
  const auto bytes = OpenFile::ForReading(path);
  if (!bytes.ok() || IsHdf5Inside(**bytes)) return false;
  if (absl::StrContains((*bytes)->Peek(0, 64), "written by libsndfile")) return true;
  const auto entries = MatFile(path).List();
  return entries.ok() && NamesOf(*entries) == std::vector<std::string>{"samplerate", "wavedata"};
}

}  // namespace wavekiln
