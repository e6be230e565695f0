// The times and frequencies along an output's axes, for its picture or its table.

#ifndef WAVEKILN_TOOLS_CLI_AXES_H_
#define WAVEKILN_TOOLS_CLI_AXES_H_

#include "wavekiln/tools/io/plot.h"
#include "wavekiln/tools/jobs/job.h"

namespace wavekiln::cli {

PlotStyle StyleFor(const Job& job, const std::string& output, const Shape& shape);

// Of the last axis, as WriteCsvWithAxis takes it.
struct TableAxis {
  std::vector<std::string> heading;
  std::function<double(int64_t)> place;
};
TableAxis TableAxisFor(const Job& job, const std::string& output, const Shape& shape);

}  // namespace wavekiln::cli

#endif  // WAVEKILN_TOOLS_CLI_AXES_H_
