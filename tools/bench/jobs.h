// The benchmark's jobs. Each checks that both sides agree, then prints its rows.
#ifndef WAVEKILN_TOOLS_BENCH_JOBS_H_
#define WAVEKILN_TOOLS_BENCH_JOBS_H_

#include "wavekiln/tools/bench/timing.h"

namespace wavekiln::bench {

absl::Status WholeJobs(const Setting& setting);
absl::Status BareFfts(const Setting& setting);
absl::Status Ntts(const Setting& setting);
absl::Status Overheads(const Setting& setting);
absl::Status LoneFfts(const Setting& setting);
absl::Status SignalCalls(const Setting& setting);

}  // namespace wavekiln::bench

#endif  // WAVEKILN_TOOLS_BENCH_JOBS_H_
