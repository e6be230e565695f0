#include "wavekiln/tools/io/cells.h"

#include <csv.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

struct RowCollector {
  static void AddCell(void* text, size_t size, void* self) {
    auto& own = *static_cast<RowCollector*>(self);
    const absl::string_view cell(static_cast<const char*>(text), text != nullptr ? size : 0);
    own.lines_inside += std::ranges::count(cell, '\n');
    if (own.separator != ' ' || !cell.empty())
      own.row.cells.push_back(absl::StrCat(absl::StripAsciiWhitespace(cell)));
  }

  static void EndRow(int ending, void* self) {
    auto& own = *static_cast<RowCollector*>(self);
    std::vector<std::string>& cells = own.row.cells;
    // The second half of CRLF.
    if (std::exchange(own.last_ending, ending) == '\r' && ending == '\n' && cells.empty()) return;
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    ++own.row.line;
    if (own.status.ok()) own.status = own.visit(own.row);
    own.row.line += std::exchange(own.lines_inside, 0);
    cells.clear();
  }

  char separator;
  absl::FunctionRef<absl::Status(const TableRow&)> visit;
  TableRow row = {};
  int last_ending = 0;
  int64_t lines_inside = 0;
  absl::Status status = {};
};

// Groups must be of three digits, and the first must not start with 0.
std::optional<std::string> WithoutGroups(absl::string_view whole, char mark) {
  const std::vector<absl::string_view> groups =
      absl::StrSplit(whole, absl::ByAnyChar(std::string{mark, ' ', '\''}));
  std::string digits;
  for (const absl::string_view group : groups) {
    const bool fits =
        digits.empty() ? !group.empty() && group.size() <= 3 && group[0] != '0' : group.size() == 3;
    if (groups.size() > 1 && !(fits && std::ranges::all_of(group, absl::ascii_isdigit)))
      return std::nullopt;
    absl::StrAppend(&digits, group);
  }
  return digits;
}

std::optional<double> ParseReal(absl::string_view text, char decimal) {
  double value = 0;
  if (decimal == '.' && absl::SimpleAtod(text, &value)) return value;
  const std::string plain = absl::StrReplaceAll(
      text, {{"\u2212", "-"}, {"\u00A0", " "}, {"\u202F", " "}, {"\u2019", "'"}});
  const size_t start = std::min(plain.find_first_not_of("+-"), plain.size());
  const size_t end = std::min(plain.find_first_of(std::string{decimal, 'e', 'E'}), plain.size());
  const std::optional<std::string> whole =
      WithoutGroups(plain.substr(start, end - start), decimal == '.' ? ',' : '.');
  std::string rest = plain.substr(end);
  if (rest.starts_with(',')) rest[0] = '.';
  if (whole && absl::SimpleAtod(plain.substr(0, start) + *whole + rest, &value)) return value;
  return std::nullopt;
}

}  // namespace

absl::Status ForEachRow(absl::string_view text, char separator,
                        absl::FunctionRef<absl::Status(const TableRow&)> visit) {
  constexpr size_t kPiece = 1 << 16;
  csv_parser parser = {};
  csv_init(&parser, CSV_REPALL_NL | CSV_STRICT_FINI);
  const absl::Cleanup frees = [&] { csv_free(&parser); };
  csv_set_delim(&parser, separator);
  csv_set_blk_size(&parser, kPiece);
  csv_set_space_func(&parser, [](unsigned char c) { return c == ' ' ? 1 : 0; });
  RowCollector rows = {separator, visit};
  for (size_t at = 0; at < text.size() && rows.status.ok(); at += kPiece) {
    const absl::string_view piece = text.substr(at, kPiece);
    if (csv_parse(&parser, piece.data(), piece.size(), RowCollector::AddCell, RowCollector::EndRow,
                  &rows) != piece.size())
      return Invalid("line ", rows.row.line + 1, ": ", csv_strerror(csv_error(&parser)));
  }
  csv_fini(&parser, RowCollector::AddCell, RowCollector::EndRow, &rows);
  return rows.status;
}

std::optional<std::complex<double>> ParseCell(absl::string_view cell, char decimal) {
  if (const std::optional<double> real = ParseReal(cell, decimal)) return *real;
  if (absl::ConsumePrefix(&cell, "(")) absl::ConsumeSuffix(&cell, ")");
  if (!absl::ConsumeSuffix(&cell, "j") && !absl::ConsumeSuffix(&cell, "i")) return std::nullopt;
  size_t sign = cell.find_last_of("+-");
  if (sign != absl::string_view::npos && sign > 0 && absl::ascii_tolower(cell[sign - 1]) == 'e')
    sign = cell.find_last_of("+-", sign - 1);
  if (sign == absl::string_view::npos) sign = 0;
  const std::optional<double> re = sign == 0 ? 0 : ParseReal(cell.substr(0, sign), decimal);
  const std::optional<double> im = ParseReal(cell.substr(sign), decimal);
  if (!re || !im) return std::nullopt;
  return std::complex(*re, *im);
}

}  // namespace wavekiln
