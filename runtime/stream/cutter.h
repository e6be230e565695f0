// Writes the Program of a block, node by node.

#ifndef WAVEKILN_RUNTIME_STREAM_CUTTER_H_
#define WAVEKILN_RUNTIME_STREAM_CUTTER_H_

#include "wavekiln/graph/views.h"
#include "wavekiln/runtime/stream/block.h"

namespace wavekiln {

class Cutter {
 public:
  // With no `actual` program, nothing is padded. With `swaying` motions, the needs are roomy.
  Cutter(const Program& program, const Program* actual, const Pass& pass, const Needs& needs,
         const Motions* swaying = nullptr)
      : program_(program),
        actual_(actual),
        pass_(pass),
        needs_(needs),
        swaying_(swaying),
        values_(program.size()) {
    block_.program.origins = program.origins;
  }

  std::optional<Block> Cut(const Region& patch) &&;

 private:
  // After how many of its elements a scan, a cascade or a loop hands on its states.
  struct Handover {
    int64_t least;
    int64_t most;
    std::optional<Value> more = {};  // If those differ: an int32 to add to the least.
  };

  std::pair<std::string, Value> AddInput(const TensorType& type);
  Value AddTable(Tensor table);
  Value AddMovingTable(TableMaker make);
  void AddCarry(const std::string& key, const Value& value);
  Value AddSeed(const std::string& key, const TensorType& type);
  void AddOutput(const std::string& name, const Value& value);
  static Value Shifted(const Value& value, const Region& has, const Region& wanted);
  Value Part(ValueId id, const Region& wanted) const;
  // `source` stands for the edge's. It may have further axes, which are taken whole.
  Value Through(const Edge& edge, const Value& source);
  Value Through(const Edge& edge);
  Value Root(ValueId id, const Region& patch);
  // First states are left out where they are carried instead.
  Values InputsOf(ValueId id, const Region& region);
  // Where an iota starts is known only when the block runs.
  Value CutIota(ValueId id, int64_t count);
  std::optional<Value> Compute(ValueId id, const Region& region);
  Value CutView(ValueId id, const Region& region);
  // Its index is followed first, and then any lookup and any guard.
  Value CutSwayingView(ValueId id, const Region& region);

  // In cutter_states.cc.
  std::optional<Handover> HandoverOf(ValueId id);
  // A state of a loop, whose first value is `first`.
  static Value StateAt(const Value& loop, int state, const Value& first, const Handover& handover);
  Value CutScan(ValueId id, const Region& region);
  Value CutCascade(ValueId id, const Region& region);
  Value CutLoop(ValueId id, const Region& region);
  // The loop may have run over more than this needs.
  Value CutTrace(ValueId id, const Region& region);

  // In cutter_ends.cc.
  // Whether the actual program does the same work there, if on less of it.
  bool IsAlike(ValueId id) const;
  bool AddTotals(size_t fold, const Region& patch);
  // A view that knows where the recording ends, such as a padding. It looks up one coordinate,
  // which is -1 where a guard gives a fill instead.
  std::optional<Value> EdgeView(ValueId id, const Region& region);

  const Program& program_;
  const Program* actual_;
  const Pass& pass_;
  const Needs& needs_;
  const Motions* swaying_;
  const NodeKeys keys_{program_};
  bool has_failed_ = false;
  Block block_;
  ProgramBuilder builder_{block_.program};
  std::vector<std::optional<Value>> values_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_CUTTER_H_
