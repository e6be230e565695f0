// Keys become unsigned integers of the same order, which Highway's quicksort then takes. With its
// place in the low half, no two are equal, so the sort is stable.

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"
#include "wavekiln/runtime/cpu/line_kernel.h"

namespace wavekiln::cpu {
namespace {

template <typename T>
struct KeyCoding {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  using Placed = std::conditional_t<sizeof(T) == 4, uint64_t, hwy::uint128_t>;
  static constexpr int kTop = 8 * sizeof(T) - 1;
  static constexpr Bits kSign = std::is_signed_v<T> ? Bits{1} << kTop : 0;

  static Bits Encode(T x) {
    const auto bits = std::bit_cast<Bits>(x);
    if constexpr (std::is_integral_v<T>) return bits ^ kSign;
    return std::isnan(x) ? ~Bits{0} : bits ^ (-(bits >> kTop) | kSign);
  }
  static T Decode(Bits bits) {
    return std::bit_cast<T>(bits ^ (std::is_integral_v<T> ? kSign : -(~bits >> kTop) | kSign));
  }

  // Adding 0 makes the two zeros equal.
  static Placed Encode(T x, uint64_t place) {
    if constexpr (sizeof(T) == 4) {
      return uint64_t{Encode(x + 0)} << 32 | place;
    } else {
      return {place, Encode(x + 0)};
    }
  }
  static int32_t PlaceOf(uint64_t key) { return static_cast<int32_t>(key); }
  static int32_t PlaceOf(const hwy::uint128_t& key) { return static_cast<int32_t>(key.lo); }
};

class SortKernel final : public LineKernel {
 public:
  explicit SortKernel(const KernelJob& job)
      : LineKernel(job),
        sort_(*job.lines().as<prim::Sort>()),
        dtype_(job.code.inputs[0].result_type()),
        key_(Compile(frame_, job.code.inputs[0])) {
    // Short lines are pulled side by side, so that each run of the code has enough to do.
    if (length_ <= kLongestAbreast) tiling_.ChooseLanes(Accesses(job.code), kLanes);
  }

  std::string Describe() const override { return absl::StrCat(lines_, " lines of ", length_); }

  void Run(const Launch& launch) const override {
    using enum DType;
    if (dtype_ == kFloat32) return Run<float>(launch);
    if (dtype_ == kFloat64) return Run<double>(launch);
    if (dtype_ == kInt32) return Run<int32_t>(launch);
    if (dtype_ == kInt64) return Run<int64_t>(launch);
    return dtype_ == kUint32 ? Run<uint32_t>(launch) : Run<uint64_t>(launch);
  }

 private:
  static constexpr int kLongestAbreast = 512;
  static constexpr int kLanes = 16;

  template <typename T>
  void Run(const Launch& launch) const {
    using Coding = KeyCoding<T>;
    if (sort_.gives_places) {
      Run<T>(
          launch, [](T x, int64_t place) { return Coding::Encode(x, place); },
          [](const auto& key) { return Coding::PlaceOf(key); });
    } else {
      Run<T>(
          launch, [](T x, int64_t) { return Coding::Encode(x); },
          [](auto key) { return Coding::Decode(key); });
    }
  }

  template <typename T, typename Encode, typename Decode>
  void Run(const Launch& launch, Encode encode, Decode decode) const {
    using Key = decltype(encode(T(), 0));
    using Result = decltype(decode(Key()));
    const double cost = static_cast<double>(lines_ * length_) * (key_.cost + 64);
    ShareTasks(tiling_.count(), cost, launch.threads, [&](Share& share) {
      thread_local const hwy::Sorter sorter;
      Machine machine(frame_, launch);
      Tensor memory = Tensor::Uninitialized(
          {DType::kUint8, {tiling_.largest().lanes * length_ * int64_t{sizeof(Key)}}});
      auto* const keys = reinterpret_cast<Key*>(memory.mutable_bytes().data());
      const Fields given = machine.Take(key_, frame_.capacity());
      auto* const results = machine.scratch().Take<Result>(frame_.capacity());
      for (int64_t number = 0; share.Next(number);) {
        const int lanes = tiling_.Enter(number, machine).lanes;
        ForEachTile(machine, length_, lanes, [&](int64_t first, Tile tile) {
          machine.Run(key_, tile, given);
          const auto* values = reinterpret_cast<const T*>(given.list[0].data);
          for (int64_t lane = 0; lane < lanes; ++lane) {
            Key* line = keys + lane * length_ + first;
            for (int64_t i = 0; i < tile.steps; ++i)
              line[i] = encode(values[i * lanes + lane], first + i);
          }
        });
        for (int lane = 0; lane < lanes; ++lane)
          sorter(keys + lane * length_, length_, hwy::SortAscending());
        ForEachTile(machine, results_, lanes, [&](int64_t first, Tile tile) {
          for (int64_t lane = 0; lane < lanes; ++lane) {
            const Key* line = keys + lane * length_ + sort_.first + first;
            for (int64_t i = 0; i < tile.steps; ++i) results[i * lanes + lane] = decode(line[i]);
          }
          machine.Run(store_, tile, {},
                      {{{reinterpret_cast<std::byte*>(results), sizeof(Result)}}});
        });
      }
    });
  }

  prim::Sort sort_;
  DType dtype_;
  TileCode key_;
};

}  // namespace

std::shared_ptr<const TiledKernel> MakeSort(const KernelJob& job) {
  return std::make_shared<SortKernel>(job);
}

}  // namespace wavekiln::cpu
