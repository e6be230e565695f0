// A small cache that drops what was used least recently.

#ifndef WAVEKILN_GRAPH_LRU_H_
#define WAVEKILN_GRAPH_LRU_H_

#include <algorithm>
#include <cstddef>
#include <list>
#include <utility>

namespace wavekiln {

// It searches from the latest entry on, so a key needs only ==. A value stays where it is until it
// is dropped. One thread at a time may use it.
template <typename Key, typename Value>
class Lru {
 public:
  using Entry = std::pair<Key, Value>;

  explicit Lru(size_t capacity) : capacity_(capacity) {}

  // Null, if it is not there.
  template <typename Like = Key>
  Value* Find(const Like& key) {
    const auto found =
        std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.first == key; });
    if (found == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found);
    return &found->second;
  }

  Value& Add(Key key, Value value) {
    if (is_full()) DropOldest();
    return entries_.emplace_front(std::move(key), std::move(value)).second;
  }

  void DropOldest() { entries_.pop_back(); }
  void Clear() { entries_.clear(); }

  bool is_full() const { return entries_.size() == capacity_; }
  // The latest first.
  const std::list<Entry>& entries() const { return entries_; }

 private:
  size_t capacity_;
  std::list<Entry> entries_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_LRU_H_
