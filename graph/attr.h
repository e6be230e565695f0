// The values of attributes and parameters.
#ifndef WAVEKILN_GRAPH_ATTR_H_
#define WAVEKILN_GRAPH_ATTR_H_

#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "wavekiln/graph/tensor.h"

namespace wavekiln {

// Stands for a parameter of the graph until it is compiled: "$name" in a file.
struct Param {
  std::string name;
  bool operator==(const Param&) const = default;
};

// A JSON-like value. Its constructors are implicit, so that attributes read as literals.
class Attr {
 public:
  using List = std::vector<Attr>;

  // NOLINTBEGIN(google-explicit-constructor)
  Attr(bool value) : value_(value) {}
  template <std::integral T>
  Attr(T value) : value_(static_cast<int64_t>(value)) {
    if (value > 0 && static_cast<int64_t>(value) < 0) value_ = static_cast<uint64_t>(value);
  }
  Attr(double value) : value_(value) {}
  Attr(const char* value) : value_(std::string(value)) {}
  Attr(std::string value) : value_(std::move(value)) {}
  Attr(DType value) : value_(Name(value)) {}
  Attr(Param value) : value_(std::move(value)) {}
  // Stands for the flat list of its elements.
  Attr(Tensor value) : value_(std::move(value)) {}
  template <typename T>
  Attr(const std::vector<T>& values) : value_(List(values.begin(), values.end())) {}
  // NOLINTEND(google-explicit-constructor)

  // The value if it is a bool, int64_t, uint64_t (only past int64_t's range), double, std::string,
  // Param, Tensor or List as asked, or else null.
  template <typename T>
  const T* get() const {
    return std::get_if<T>(&value_);
  }

  // Any integer or floating value.
  std::optional<double> AsNumber() const;
  // Any number that int64_t holds exactly, 1024.0 included.
  std::optional<int64_t> AsInteger() const;

  // Whether it is a Param, or a list with one in it.
  bool HasParam() const;

  // For messages: long values are cut short.
  std::string ToString() const;

  bool operator==(const Attr& other) const;

 private:
  std::variant<bool, int64_t, uint64_t, double, std::string, Param, Tensor, List> value_;
};

using Attrs = std::map<std::string, Attr>;

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_ATTR_H_
