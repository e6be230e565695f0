// A job's outputs as pictures, with axes in the recording's units.

#ifndef WAVEKILN_TOOLS_CLI_PICTURES_H_
#define WAVEKILN_TOOLS_CLI_PICTURES_H_

#include "wavekiln/tools/io/plot.h"
#include "wavekiln/tools/jobs/job.h"

namespace wavekiln::cli {

PlotStyle StyleFor(const Job& job, const std::string& output, const Shape& shape);

}  // namespace wavekiln::cli

#endif  // WAVEKILN_TOOLS_CLI_PICTURES_H_
