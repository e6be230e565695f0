// Devices, plans and attributes, in words.

#ifndef WAVEKILN_TOOLS_JOBS_DESCRIPTIONS_H_
#define WAVEKILN_TOOLS_JOBS_DESCRIPTIONS_H_

#include <string>

#include "wavekiln/graph/op.h"
#include "wavekiln/runtime/device_info.h"
#include "wavekiln/runtime/stream/blockwise.h"

namespace wavekiln {

std::string DescribeDevice(const DeviceInfo& device, bool is_default);
std::string DescribePlan(const Plan& plan, const DeviceInfo& device);
// The line before that of a pass, of which the first is number 1.
std::string DescribePass(const std::vector<PassPlan>& passes, int number);
// "x: float32[clips, 400], h, rate=16000 -> y"
std::string DescribeGraph(const Graph& graph);
// Its choices or its kind of value, then its default or that it is required.
std::string DescribeValues(const AttrDef& attr);

// Of the bindings that a step writes, or of those that it only reads.
int64_t BytesMoved(const Plan::Step& step, bool written);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_JOBS_DESCRIPTIONS_H_
