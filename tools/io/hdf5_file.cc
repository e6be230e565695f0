#include "wavekiln/tools/io/hdf5_file.h"

#include <hdf5.h>

#include <cmath>
#include <mutex>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"

namespace wavekiln {
namespace {

constexpr char kRateAttribute[] = "sample_rate";

// Not every build of the library may be called from several threads.
[[nodiscard]] std::unique_lock<std::recursive_mutex> LockHdf5() {
  static auto* const mutex = new std::recursive_mutex;
  std::unique_lock lock(*mutex);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

// Owns an identifier of any kind. It converts, since every call takes one.
class Hid {
 public:
  explicit Hid(hid_t id) : id_(id) {}
  Hid(Hid&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  ~Hid() {
    const auto lock = LockHdf5();
    if (ok()) H5Idec_ref(id_);
  }

  bool ok() const { return id_ >= 0; }
  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor)

 private:
  hid_t id_;
};

// With the innermost cause of the call that has just failed.
absl::Status Hdf5Failure(absl::string_view doing) {
  std::string cause;
  const auto keep = [](unsigned, const H5E_error2_t* error, void* text) {
    auto& kept = *static_cast<std::string*>(text);
    if (error->desc != nullptr &&
        (kept.empty() || absl::StrContains(error->desc, "required filter")))
      kept = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep, &cause);
  return Invalid("cannot ", doing,
                 " it as HDF5: ", cause.empty() ? "it is damaged" : cause.substr(0, 200));
}

hid_t NativeType(DType part) {
  const std::array types = {H5T_NATIVE_INT8,   H5T_NATIVE_INT8,   H5T_NATIVE_INT16,
                            H5T_NATIVE_INT32,  H5T_NATIVE_INT64,  H5T_NATIVE_UINT8,
                            H5T_NATIVE_UINT16, H5T_NATIVE_UINT32, H5T_NATIVE_UINT64,
                            H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE};
  return types[static_cast<int>(part)];
}

// Complex numbers and booleans are as h5py has them, unless the parts have other names.
struct Element {
  Hid InMemory() const {
    if (dtype == DType::kBool) {
      Hid type(H5Tenum_create(H5T_NATIVE_INT8));
      for (const int8_t value : {0, 1}) H5Tenum_insert(type, value != 0 ? "TRUE" : "FALSE", &value);
      return type;
    }
    if (!IsComplex(dtype)) return Hid(H5Tcopy(NativeType(dtype)));
    Hid type(H5Tcreate(H5T_COMPOUND, SizeOf(dtype)));
    for (const int i : {0, 1})
      H5Tinsert(type, parts[i].c_str(), i * SizeOf(dtype) / 2, NativeType(PartOf(dtype)));
    return type;
  }

  DType dtype;
  std::array<std::string, 2> parts = {"r", "i"};
};

std::optional<DType> RealType(hid_t type) {
  const size_t size = H5Tget_size(type);
  if (H5Tget_class(type) == H5T_FLOAT) return size <= 4 ? DType::kFloat32 : DType::kFloat64;
  if (H5Tget_class(type) != H5T_INTEGER || size > 8 || size == 0) return std::nullopt;
  const DType narrowest = H5Tget_sign(type) == H5T_SGN_NONE ? DType::kUint8 : DType::kInt8;
  return static_cast<DType>(static_cast<int>(narrowest) + std::bit_width(size - 1));
}

std::optional<Element> ElementOf(hid_t dataset) {
  const Hid type(H5Dget_type(dataset));
  if (const std::optional<DType> real = RealType(type)) return Element{*real};
  if (H5Tget_nmembers(type) != 2) return std::nullopt;
  std::array<std::string, 2> names;
  for (const unsigned i : {0, 1}) {
    char* name = H5Tget_member_name(type, i);
    names[i] = name != nullptr ? name : "";
    H5free_memory(name);
  }
  const std::string both = absl::AsciiStrToLower(names[0] + " " + names[1]);
  if (H5Tget_class(type) == H5T_ENUM)
    return both == "false true" ? std::optional(Element{DType::kBool}) : std::nullopt;
  // The library does not check that the members of a damaged type lie inside it.
  for (const unsigned i : {0, 1}) {
    if (H5Tget_member_offset(type, i) + H5Tget_size(Hid(H5Tget_member_type(type, i))) >
        H5Tget_size(type))
      return std::nullopt;
  }
  const std::optional<DType> part = RealType(Hid(H5Tget_member_type(type, 0)));
  if (!part || (both != "r i" && both != "re im" && both != "real imag" && both != "i q"))
    return std::nullopt;
  return Element{ComplexOf(*part).value_or(*ComplexOf(Floating(*part))), names};
}

// Text, empty arrays and objects are also stored as numbers.
bool IsMatlabArray(hid_t dataset) {
  const Hid attribute(H5Aopen(dataset, "MATLAB_class", H5P_DEFAULT));
  const Hid type(H5Aget_type(attribute));
  std::array<char, 16> name{};
  if (!type.ok() || H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type) != 0 ||
      H5Aget_storage_size(attribute) >= name.size() || H5Aread(attribute, type, name.data()) < 0 ||
      H5Aexists(dataset, "MATLAB_empty") > 0)
    return false;
  const absl::string_view kind = name.data();
  return kind == "double" || kind == "single" || kind == "logical" || ParseDType(kind).ok();
}

absl::StatusOr<std::vector<std::string>> ListDatasets(hid_t file, Hdf5Kind kind) {
  std::vector<std::string> paths;
  const auto note = [](hid_t, const char* path, const H5L_info_t* link, void* list) {
    if (link->type == H5L_TYPE_HARD)
      static_cast<std::vector<std::string>*>(list)->emplace_back(path);
    return 0;
  };
  if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note, &paths) < 0) return Hdf5Failure("read");
  std::vector<std::string> names;
  for (const std::string& path : paths) {
    const Hid dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
    if (!dataset.ok() || !ElementOf(dataset)) continue;
    if (kind == Hdf5Kind::kPlain) {
      names.push_back("/" + path);
    } else if (path[0] != '#' && IsMatlabArray(dataset)) {
      names.push_back(absl::StrReplaceAll(path, {{"/", "."}}));
    }
  }
  return names;
}

absl::StatusOr<Hid> ChooseDataset(hid_t file, std::optional<std::string> name, Hdf5Kind kind) {
  // Blocks seldom end where chunks do.
  constexpr size_t kChunkCache = 32 << 20;
  const Hid access(H5Pcreate(H5P_DATASET_ACCESS));
  H5Pset_chunk_cache(access, 10007, kChunkCache, 1);
  if (name && kind == Hdf5Kind::kPlain) {
    if (!absl::StartsWith(*name, "/")) name->insert(0, "/");
    if (Hid dataset(H5Dopen2(file, name->c_str(), access)); dataset.ok()) return dataset;
  }
  WK_ASSIGN_OR_RETURN(const std::vector<std::string> names, ListDatasets(file, kind));
  WK_ASSIGN_OR_RETURN(const size_t chosen, ChooseMember(names, name));
  const std::string path =
      kind == Hdf5Kind::kMatlab ? absl::StrReplaceAll(names[chosen], {{".", "/"}}) : names[chosen];
  Hid dataset(H5Dopen2(file, path.c_str(), access));
  if (!dataset.ok()) return Hdf5Failure("read");
  return dataset;
}

std::optional<double> RateAttribute(hid_t dataset) {
  const Hid attribute(H5Aopen(dataset, kRateAttribute, H5P_DEFAULT));
  double rate = 0;
  const bool is_read = attribute.ok() &&
                       H5Sget_simple_extent_npoints(Hid(H5Aget_space(attribute))) == 1 &&
                       H5Aread(attribute, H5T_NATIVE_DOUBLE, &rate) >= 0;
  return is_read && std::isfinite(rate) && rate > 0 ? std::optional(rate) : std::nullopt;
}

std::vector<hsize_t> Extents(const Shape& shape) { return {shape.begin(), shape.end()}; }

Hid SpaceOf(const Shape& shape) {
  return Hid(H5Screate_simple(static_cast<int>(shape.size()), Extents(shape).data(), nullptr));
}

absl::StatusOr<Tensor> ReadSlab(hid_t dataset, const Element& element, const Region& region) {
  Tensor block(TensorType{element.dtype, region.shape});
  if (block.elements() == 0) return block;
  const auto lock = LockHdf5();
  const Hid space(H5Dget_space(dataset));
  const Hid type = element.InMemory();
  const Hid memory = SpaceOf(region.shape);
  if ((region.rank() > 0 &&
       H5Sselect_hyperslab(space, H5S_SELECT_SET, Extents(region.start).data(), nullptr,
                           Extents(region.shape).data(), nullptr) < 0) ||
      H5Dread(dataset, type, memory, space, H5P_DEFAULT, block.mutable_bytes().data()) < 0)
    return Hdf5Failure("read");
  return block;
}

}  // namespace

absl::StatusOr<SampleFile> OpenHdf5(const std::string& path, std::optional<std::string> name,
                                    Hdf5Kind kind) {
  const auto lock = LockHdf5();
  const Hid file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  if (!file.ok()) return Hdf5Failure("read");
  WK_ASSIGN_OR_RETURN(Hid chosen, ChooseDataset(file, std::move(name), kind));
  const auto dataset = std::make_shared<Hid>(std::move(chosen));
  const std::optional<Element> element = ElementOf(*dataset);
  const Hid space(H5Dget_space(*dataset));
  std::array<hsize_t, H5S_MAX_RANK> sizes{};
  const int rank = H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  if (!element || rank < 0 || H5Sget_simple_extent_type(space) == H5S_NULL)
    return Invalid("that dataset is not an array of numbers");
  // If those files are missing, the library gives fill values and no error.
  const Hid creation(H5Dget_create_plist(*dataset));
  if (H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) != 0)
    return Invalid(
        "that dataset is kept in other files; name one of those, or copy it with h5repack");
  const Shape shape(sizes.begin(), sizes.begin() + rank);
  WK_RETURN_IF_ERROR(CheckShape(shape));

  SampleFile array = {
      {{element->dtype, shape},
       [=](const Region& region) { return Within(path, ReadSlab(*dataset, *element, region)); }},
      RateAttribute(*dataset)};
  if (kind == Hdf5Kind::kMatlab) array.source = Reversed(std::move(array.source));
  if (H5Aexists(*dataset, "scale_factor") > 0 || H5Aexists(*dataset, "add_offset") > 0)
    array.warnings.emplace_back("its scale_factor and add_offset are not applied");
  return array;
}

absl::StatusOr<int64_t> AddHdf5Dataset(const PendingFile& file, const std::string& name,
                                       const TensorType& type, std::optional<double> rate) {
  const auto lock = LockHdf5();
  // The default driver wants the file to have a name.
  const Hid driver(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_stdio(driver);
  H5Pset_file_locking(driver, false, true);  // The PendingFile holds the lock.
  const std::string path = file.PathWhileOpen();
  const Hid whole(os::SizeOf(file.descriptor()) > 0
                      ? H5Fopen(path.c_str(), H5F_ACC_RDWR, driver)
                      : H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, driver));
  if (!whole.ok()) return Hdf5Failure("write");
  // A link to another file would have the dataset made there.
  const Hid access(H5Pcreate(H5P_DATASET_ACCESS));
  H5Pset_elink_acc_flags(access, H5F_ACC_RDONLY);
  if (Hid(H5Dopen2(whole, name.c_str(), access)).ok()) H5Ldelete(whole, name.c_str(), access);

  const Hid links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(links, 1);
  const Hid creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  const Hid element = Element{type.dtype}.InMemory();
  const Hid space = SpaceOf(type.shape);
  const Hid dataset(H5Dcreate2(whole, name.c_str(), element, space, links, creation, access));
  if (!dataset.ok()) return Hdf5Failure("write");
  if (rate) {
    const Hid attribute(H5Acreate2(dataset, kRateAttribute, H5T_NATIVE_DOUBLE, SpaceOf({}),
                                   H5P_DEFAULT, H5P_DEFAULT));
    if (H5Awrite(attribute, H5T_NATIVE_DOUBLE, &*rate) < 0) return Hdf5Failure("write");
  }
  const haddr_t offset = type.elements() > 0 ? H5Dget_offset(dataset) : 0;
  if (offset == HADDR_UNDEF || H5Fflush(whole, H5F_SCOPE_LOCAL) < 0) return Hdf5Failure("write");
  return static_cast<int64_t>(offset);
}

}  // namespace wavekiln
