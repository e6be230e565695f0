#include "wavekiln/tools/jobs/arrangement.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

TensorSource WithDepth(TensorSource flat) {
  TensorType type = flat.type;
  type.shape.insert(type.shape.end() - 2, 1);
  return {type, [read = std::move(flat.read)](const Region& region) -> absl::StatusOr<Tensor> {
            Region own = region;
            for (Shape* sizes : {&own.start, &own.shape}) sizes->erase(sizes->end() - 3);
            WK_ASSIGN_OR_RETURN(const Tensor block, read(own));
            return block.As({block.dtype(), region.shape});
          }};
}

}  // namespace

std::optional<Arrangement> Arrangement::Apply(SampleFile& picture, const std::string& wanted) {
  if (!picture.layout || wanted.empty()) return std::nullopt;
  const std::string& own = picture.layout->axes;
  std::string order = own;
  std::erase_if(order, [&](char axis) { return absl::StrContains(wanted, axis); });
  if (order.empty()) return std::nullopt;
  // Channels come last of them, where they meet those of another picture that has no frames.
  if (wanted[0] == 'Z')
    std::stable_partition(order.begin(), order.end(), [](char axis) { return axis == 'T'; });
  order += wanted;

  std::vector<int> perm;
  for (const char axis : order) {
    if (absl::StrContains(own, axis)) perm.push_back(static_cast<int>(own.find(axis)));
  }
  const bool adds_depth = order.size() > own.size();
  picture.source = Transposed(std::move(picture.source), perm);
  if (adds_depth) picture.source = WithDepth(std::move(picture.source));
  std::vector<int> places;
  for (const char axis : own) places.push_back(static_cast<int>(order.find(axis)));
  return Arrangement{picture.source.type.shape, places, adds_depth};
}

bool Arrangement::Covers(const Shape& result) const {
  return result.size() == shape.size() &&
         std::equal(shape.begin(), shape.end() - 2, result.begin());
}

Shape Arrangement::Restored(const Shape& sizes) const {
  Shape own;
  for (const int place : places) own.push_back(sizes[place]);
  return own;
}

Tensor Arrangement::Restored(const Tensor& block) const {
  std::vector<int> perm = places;
  if (adds_depth) perm.push_back(static_cast<int>(shape.size()) - 3);
  return *Transposed(block, perm).As({block.dtype(), Restored(block.shape())});
}

}  // namespace wavekiln
