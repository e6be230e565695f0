#include "wavekiln/tools/jobs/quantities.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "wavekiln/graph/shape.h"

namespace wavekiln {
namespace {

// The power of the prefix that ends the text, which loses it.
int TakePrefix(absl::string_view& text, absl::string_view prefixes) {
  const size_t found = text.empty() ? absl::string_view::npos : prefixes.find(text.back());
  if (found == absl::string_view::npos) return 0;
  text = absl::StripAsciiWhitespace(text.substr(0, text.size() - 1));
  return static_cast<int>(found) + 1;
}

}  // namespace

std::optional<double> ParseHertz(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (absl::EndsWithIgnoreCase(text, "Hz")) text.remove_suffix(2);
  // A small m would be milli.
  const int power = absl::ConsumeSuffix(&text, "K") ? 1 : TakePrefix(text, "kMG");
  double value = 0;
  // As one decimal number, since a product would be rounded twice.
  const std::string number =
      absl::StrCat(absl::StripAsciiWhitespace(text), power > 0 ? absl::StrCat("e", 3 * power) : "");
  return absl::SimpleAtod(number, &value) && std::isfinite(value) ? std::optional(value)
                                                                  : std::nullopt;
}

std::optional<int64_t> ParseBytes(absl::string_view text) {
  const std::string lower = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
  absl::string_view rest = lower;
  if (!absl::ConsumeSuffix(&rest, "ib")) absl::ConsumeSuffix(&rest, "b");
  const int power = TakePrefix(rest, "kmgtpe");
  double value = 0;
  if (!absl::SimpleAtod(rest, &value)) return std::nullopt;
  value = std::ceil(std::ldexp(value, 10 * power));
  if (!(value >= 1 && value <= kMaxElements)) return std::nullopt;
  return static_cast<int64_t>(value);
}

}  // namespace wavekiln
