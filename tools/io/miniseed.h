// Seismic records in miniSEED 2, through libmseed.

#ifndef WAVEKILN_TOOLS_IO_MINISEED_H_
#define WAVEKILN_TOOLS_IO_MINISEED_H_

#include "wavekiln/tools/io/sample_file.h"

namespace wavekiln {

// By its content.
bool IsMiniseed(const std::string& path);

// One channel's counts, read as they are needed. Its name is NET.STA.LOC.CHA, or an end of that. A
// gap or an overlap parts a channel into NAME#1, NAME#2 and so on.
absl::StatusOr<SampleFile> OpenMiniseed(const std::string& path,
                                        const std::optional<std::string>& name);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_MINISEED_H_
