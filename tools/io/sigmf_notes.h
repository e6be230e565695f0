// What the reader of SigMF keeps for the writer.

#ifndef WAVEKILN_TOOLS_IO_SIGMF_NOTES_H_
#define WAVEKILN_TOOLS_IO_SIGMF_NOTES_H_

#include <nlohmann/json.hpp>

namespace wavekiln {

struct SigmfNotes {
  nlohmann::json root;  // It has "global", "captures" and "annotations".
  int64_t first_index;  // What the segments call the first sample.
};

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_SIGMF_NOTES_H_
