// The values of indices over a tile. Away from edges and seams they are strides, and cost nothing
// for each element.

#ifndef WAVEKILN_RUNTIME_CPU_PATTERNS_H_
#define WAVEKILN_RUNTIME_CPU_PATTERNS_H_

#include <optional>
#include <vector>

#include "wavekiln/graph/index.h"
#include "wavekiln/runtime/cpu/scratch.h"
#include "wavekiln/runtime/cpu/tile_code.h"
#include "wavekiln/runtime/cpu/vector/loops.h"

namespace wavekiln::cpu {

// A register holds one value, or one for each step, or one for each element.
enum class Varies : uint8_t { kNot, kByStep, kFully };

inline Varies VariesOf(const Pattern& pattern, Tile tile) {
  if (tile.lanes > 1 && pattern.varies_by_lane()) return Varies::kFully;
  if (tile.steps == 1 || !pattern.varies_by_step()) return Varies::kNot;
  return tile.lanes > 1 ? Varies::kByStep : Varies::kFully;
}

// The part of a tile that has a value of its own in such a register.
inline Tile HeldPart(Tile tile, Varies varies) {
  return {varies == Varies::kNot ? 1 : tile.steps, varies == Varies::kFully ? tile.lanes : 1};
}

// Writes the values of a tile, or of its HeldPart.
void Tabulate(const Pattern& pattern, Tile tile, int64_t* values);
// Clears `holds` wherever a value is negative.
void ClearNegatives(const Pattern& pattern, Tile tile, Scratch& scratch, bool* holds);

// Tables are taken from the scratch.
class PatternFinder {
 public:
  struct Range {
    int64_t min;
    int64_t max;
  };
  // A third direction: the terms of a dot product, as in DotJob, or the steps of a whole sweep.
  struct Terms {
    int count = 1;
    const int32_t* counts = nullptr;
  };

  PatternFinder(const std::vector<Pattern>& variables, Tile tile, Scratch& scratch, Terms terms)
      : variables_(variables), tile_(tile), scratch_(scratch), terms_(terms) {}

  Pattern Find(const Index& index);
  // For the part of a larger tile that starts so many steps and lanes into it. Where an index meets
  // an edge or a seam, the tile then ends there, which saves a table.
  void CutFrom(Tile origin) {
    origin_ = origin;
    cuts_ = true;
  }
  Tile tile() const { return tile_; }
  // Nothing, if it is bent or a guard may fail.
  std::optional<Pattern> Find(const PlainAccess& access);
  // It may be wider than the values are.
  Range RangeOf(const Pattern& pattern) const;
  // Whether an index has moved with the term in another way than by a stride. Its pattern is then
  // of no use.
  bool is_bent() const { return is_bent_; }

 private:
  Pattern FindAtom(const Index::Atom& atom);
  Pattern OfVariable(int id) const;
  // If the pattern is a stride in just one direction, and the tile may be cut: that stride.
  std::optional<int64_t> SlopeOf(const Pattern& a) const;
  void CutAlong(const Pattern& a, int64_t count);
  Pattern Divided(const Index::Atom& atom, Pattern a);
  Pattern ByTable(const Index::Atom& atom, const Pattern& a, const Pattern& b);
  void Add(const int64_t*& sum, const int64_t* table, int64_t factor, int64_t count);

  const std::vector<Pattern>& variables_;
  Tile tile_;
  Scratch& scratch_;
  Terms terms_;
  bool is_bent_ = false;
  bool cuts_ = false;
  Tile origin_ = {};
};

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_PATTERNS_H_
