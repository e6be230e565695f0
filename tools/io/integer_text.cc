#include "wavekiln/tools/io/integer_text.h"

#include <gmpxx.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "wavekiln/graph/files.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

constexpr int64_t kMaxFileBytes = int64_t{1} << 30;
// Shorter lines are more likely to be a list of numbers than one that was wrapped.
constexpr size_t kLeastWrapWidth = 60;

// Collects the digits of a number, line by line.
class DigitReader {
 public:
  absl::Status Read(absl::string_view text) {
    absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
    for (const absl::string_view line : absl::StrSplit(text, '\n')) {
      ++line_number_;
      WK_RETURN_IF_ERROR(ReadLine(line));
    }
    if (is_continued_) return Invalid("it is cut off: its last line ends in a backslash");
    return digits_.empty() ? Invalid("it holds no digits") : absl::OkStatus();
  }

  bool negative() const { return negative_; }
  int base() const { return base_; }
  const std::string& digits() const { return digits_; }

 private:
  absl::Status ReadLine(absl::string_view line) {
    absl::string_view rest = absl::StripAsciiWhitespace(line);
    if (rest.empty()) return absl::OkStatus();
    const size_t width = rest.size();
    if (first_width_ == 0) {
      first_width_ = width;
      ReadPrefix(rest);
    } else if (!is_continued_ && (last_width_ != first_width_ || first_width_ < kLeastWrapWidth ||
                                  width > first_width_)) {
      return Invalid("line ", line_number_,
                     " may be a second number, but a file holds one. To wrap it, ",
                     "end each line with a backslash");
    }
    last_width_ = width;
    is_continued_ = absl::ConsumeSuffix(&rest, "\\");

    for (const char& c : rest) {
      if (base_ == 16 ? absl::ascii_isxdigit(c) : absl::ascii_isdigit(c)) {
        digits_ += c;
      } else if (c != '_' || digits_.empty()) {
        return Invalid("line ", line_number_, ", column ", &c - line.data() + 1, ": ", Describe(c));
      }
    }
    return absl::OkStatus();
  }

  void ReadPrefix(absl::string_view& text) {
    negative_ = absl::ConsumePrefix(&text, "-") || absl::ConsumePrefix(&text, "\u2212");
    if (!negative_) absl::ConsumePrefix(&text, "+");
    if (absl::ConsumePrefix(&text, "0x") || absl::ConsumePrefix(&text, "0X")) base_ = 16;
  }

  std::string Describe(char stray) const {
    if (!absl::ascii_isprint(stray))
      return absl::StrFormat("the byte 0x%02X is not a digit; save the file as UTF-8 text", stray);
    return absl::StrFormat("'%c' is not a %s digit%s", stray, base_ == 16 ? "hex" : "decimal",
                           absl::ascii_isxdigit(stray) ? "; hex starts with 0x" : "");
  }

  bool negative_ = false;
  int base_ = 10;
  std::string digits_;
  int64_t line_number_ = 0;
  size_t first_width_ = 0;
  size_t last_width_ = 0;
  bool is_continued_ = false;
};

absl::StatusOr<BigInteger> ParseInteger(absl::string_view text, int64_t max_limbs) {
  DigitReader reader;
  WK_RETURN_IF_ERROR(reader.Read(text));
  const std::string& digits = reader.digits();
  const size_t significant = digits.size() - std::min(digits.find_first_not_of('0'), digits.size());
  const double most = static_cast<double>(32 * max_limbs) / std::log2(reader.base());
  if (static_cast<double>(significant) > most)
    return PastLimit("it has ", significant, " digits, but the limit is ", std::llround(most));

  const mpz_class value(digits, reader.base());
  BigInteger number = {reader.negative(),
                       std::vector<uint32_t>(mpz_sizeinbase(value.get_mpz_t(), 2) / 32 + 1)};
  size_t count = 0;
  mpz_export(number.limbs.data(), &count, -1, sizeof(uint32_t), 0, 0, value.get_mpz_t());
  number.limbs.resize(std::max<size_t>(count, 1));
  return number;
}

}  // namespace

absl::StatusOr<BigInteger> ReadInteger(const std::filesystem::path& path, int64_t max_limbs) {
  WK_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxFileBytes));
  return Within(path.string(), ParseInteger(text, max_limbs));
}

std::string ToDecimal(bool negative, std::span<const uint32_t> limbs) {
  mpz_class value;
  mpz_import(value.get_mpz_t(), limbs.size(), -1, sizeof(uint32_t), 0, 0, limbs.data());
  if (negative) value = -value;
  return value.get_str();
}

}  // namespace wavekiln
