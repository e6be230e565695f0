#include "wavekiln/tools/io/table.h"

#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "wavekiln/graph/files.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/io/cells.h"

namespace wavekiln {
namespace {

constexpr int64_t kMostTableBytes = int64_t{1} << 30;
constexpr size_t kSampledRows = 1000;

bool IsNumber(const std::string& cell) { return ParseCell(cell, '.') || ParseCell(cell, ','); }
bool IsComment(const TableRow& row) {
  return !row.cells.empty() && row.cells[0].starts_with('#') &&
         (row.cells[0].size() == 1 ||
          !absl::ascii_isupper(row.cells[0][1]));  // Not #N/A or #DIV/0!
}
int64_t NumbersIn(const TableRow& row) {
  return IsComment(row) ? 0 : std::ranges::count_if(row.cells, IsNumber);
}

// A number, one with a fault, or what stands for a missing one.
bool MayBeData(const std::string& cell) {
  const std::string lower = " " + absl::AsciiStrToLower(cell) + " ";
  const std::string last_word = cell.substr(cell.rfind(' ') + 1);
  return !cell.empty() && (IsNumber(cell) || absl::ascii_isdigit(cell[0]) || cell[0] == '#' ||
                           absl::StrContains(" na n/a null none - ", lower) ||
                           (IsNumber(last_word) && absl::StrContains(last_word, '.')));
}

// What the first rows show of a table, with one separator.
struct Sample {
  Sample(absl::string_view text, char separator) : separator(separator) {
    ForEachRow(text, separator, [&](const TableRow& row) {
      if (!row.cells.empty()) rows.push_back(row);
      return rows.size() < kSampledRows ? absl::OkStatus() : absl::CancelledError();
    }).IgnoreError();
    std::vector<const TableRow*> numeric;
    for (const TableRow& row : rows) {
      if (NumbersIn(row) > 0) numeric.push_back(&row);
    }
    numeric_rows = numeric.size();
    if (numeric.empty()) return;
    // Neither notes above the table nor a total below it are likely to reach so far.
    model = *numeric[(numeric.size() * 3 - 1) / 4];
    first =
        std::ranges::find_if(rows, [&](const TableRow& row) { return IsData(row); }) - rows.begin();
    // Between a heading and that, a row with some of its numbers is data that has a fault.
    size_t start = first;
    while (start > 0 && IsPartlyData(rows[start - 1])) --start;
    if (start > 0 || IsNumber(rows[0].cells[0])) first = start;
  }

  bool IsPartlyData(const TableRow& row) const {
    for (size_t i = 0; i < std::min(row.cells.size(), model.cells.size()); ++i) {
      if (IsNumber(model.cells[i]) && IsNumber(row.cells[i])) return !IsComment(row);
    }
    return false;
  }

  bool IsData(const TableRow& row) const {
    for (size_t i = 0; i < model.cells.size(); ++i) {
      if (IsNumber(model.cells[i]) && (i >= row.cells.size() || !IsNumber(row.cells[i])))
        return false;
    }
    return !IsComment(row);
  }
  bool is_split() const { return model.cells.size() > 1; }
  std::span<const TableRow> data() const { return std::span(rows).subspan(first); }
  std::span<const TableRow> above() const { return std::span(rows).first(first); }

  char separator;
  std::vector<TableRow> rows;
  size_t numeric_rows = 0;
  TableRow model;    // A row of data, if there is any.
  size_t first = 0;  // The first of those.
};

bool IsDigits(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

// Lines such as 1,5 may be two whole numbers, or one with a decimal comma.
enum class Commas { kSeparate, kLikelySeparate, kLikelyDecimal, kDecimal };
Commas MeaningOfCommas(const Sample& split, const Sample& whole) {
  if (whole.model.cells.empty()) return Commas::kSeparate;
  bool has_comma = false;
  bool lacks_comma = false;
  bool has_odd_zero = false;
  for (const TableRow& row : whole.data()) {
    const std::string& cell = row.cells[0];
    if (!ParseCell(cell, ',') || absl::StrContains(cell, '.') || cell.ends_with(','))
      return Commas::kSeparate;
    const size_t comma = cell.find(',');
    (comma == std::string::npos ? lacks_comma : has_comma) = true;
    has_odd_zero =
        has_odd_zero || cell.starts_with("-0,") ||
        (comma != std::string::npos && comma + 2 < cell.size() && cell[comma + 1] == '0');
  }
  if (!has_comma) return Commas::kSeparate;
  const auto first = std::ranges::find(split.rows, whole.data()[0].line, &TableRow::line);
  const size_t headings =
      first != split.rows.begin() && first != split.rows.end() ? std::prev(first)->cells.size() : 0;
  if (headings == 2) return Commas::kSeparate;
  if (has_odd_zero) return Commas::kDecimal;
  return lacks_comma || headings == 1 ? Commas::kLikelyDecimal : Commas::kLikelySeparate;
}

Sample ChooseSeparator(absl::string_view text, std::vector<std::string>& warnings) {
  for (const char separator : {'\t', ';', '|'}) {
    Sample sample(text, separator);
    if (sample.is_split()) return sample;
  }
  Sample commas(text, ',');
  // One column may still be followed by the separators of empty ones.
  const Sample semicolons(text, ';');
  Sample whole = semicolons.numeric_rows > 0 ? semicolons : Sample(text, '\t');
  const Commas meaning = MeaningOfCommas(commas, whole);
  if (meaning == Commas::kLikelySeparate && commas.is_split())
    warnings.emplace_back(
        "its commas are taken to part two columns; if they are decimal marks, add a first line "
        "sep=;");
  if (meaning == Commas::kLikelyDecimal && !absl::StrContains(text, '"'))
    warnings.emplace_back(
        "its commas are taken for decimal marks; if they part two columns, add a first line sep=,");
  if (meaning >= Commas::kLikelyDecimal || whole.numeric_rows > commas.numeric_rows) return whole;
  if (commas.is_split()) return commas;
  Sample spaces(text, ' ');
  if (spaces.is_split() && spaces.numeric_rows > commas.numeric_rows) return spaces;
  if (spaces.is_split())
    warnings.emplace_back("its spaces are taken to set off thousands, and not to part columns");
  return commas;
}

class TableReader {
 public:
  TableReader(absl::string_view text, Sample sample) : text_(text), sample_(std::move(sample)) {}

  absl::StatusOr<Tensor> Read(const std::optional<std::string>& name,
                              std::vector<std::string>& warnings) {
    if (sample_.model.cells.empty()) return Invalid("it holds no numbers");
    WK_RETURN_IF_ERROR(ChooseColumns(name));
    NoteSkippedNumbers(warnings);
    Reading point = ReadWith('.');
    if (!point.status.ok() ||
        (point.mark && (sample_.separator == ';' || absl::StrContains(point.mark->text, ',')))) {
      Reading comma = ReadWith(',');
      if (!comma.status.ok() && !point.status.ok())
        return (comma.count > point.count ? comma : point).status;
      if (comma.status.ok() && point.status.ok()) WK_RETURN_IF_ERROR(Doubt(*point.mark, warnings));
      if (!point.status.ok() || (comma.status.ok() && absl::StrContains(point.mark->text, ',')))
        point = std::move(comma);
    }
    warnings.insert(warnings.end(), point.warnings.begin(), point.warnings.end());
    Shape shape = {point.count / std::ssize(columns_), std::ssize(columns_)};
    if (columns_.size() == 1) shape.pop_back();
    return Tensor(point.parts).As({point.is_complex ? DType::kComplex128 : DType::kFloat64, shape});
  }

 private:
  struct Cell {
    int64_t line;
    std::string text;
  };
  struct Reading {
    void Add(std::complex<double> value, bool is_written_complex) {
      if (is_written_complex && !std::exchange(is_complex, true)) {
        parts.resize(2 * count);
        for (int64_t i = count - 1; i >= 0; --i) parts[2 * i] = std::exchange(parts[i], 0);
      }
      parts.push_back(value.real());
      if (is_complex) parts.push_back(value.imag());
      ++count;
    }

    absl::Status status;
    std::vector<double> parts;
    int64_t count = 0;
    bool is_complex = false;
    std::optional<Cell> mark;  // A cell with a comma, or failing that a point.
    std::set<std::string> warnings;
  };

  // A row of names may be followed by one of units.
  std::vector<std::string> HeadingsWith(const std::string& name) const {
    std::vector<std::string> found;
    for (const TableRow& row : sample_.above()) {
      std::vector<std::string> names = row.cells;
      if (names.size() > sample_.model.cells.size() && names[0] == "#") names.erase(names.begin());
      names[0] = absl::StrCat(absl::StripAsciiWhitespace(absl::StripPrefix(names[0], "#")));
      if (names.size() < sample_.model.cells.size()) continue;
      if (std::ranges::count(names, name) > 0) return names;
      if (found.empty()) found = names;
    }
    return found;
  }

  absl::Status ChooseColumns(const std::optional<std::string>& name) {
    for (const TableRow& row : sample_.data()) {
      if (!IsComment(row)) width_ = std::max(width_, row.cells.size());
    }
    if (!name) {
      // A table may start some columns in.
      size_t margin = width_;
      for (const TableRow& row : sample_.data())
        margin = std::min<size_t>(
            margin, std::ranges::find_if_not(row.cells, &std::string::empty) - row.cells.begin());
      for (size_t i = margin; i < sample_.model.cells.size(); ++i) columns_.push_back(i);
      width_ = sample_.model.cells.size();
      return absl::OkStatus();
    }
    const std::vector<std::string> names = HeadingsWith(*name);
    size_t number = std::ranges::find(names, *name) - names.begin() + 1;
    if (std::ranges::count(names, *name) > 1)
      return Invalid("several columns are called '", *name, "'; give a number");
    if (number > names.size() &&
        !(absl::SimpleAtoi(*name, &number) && number >= 1 && number <= width_))
      return names.empty() ? Invalid("it has no heading, so choose a column from 1 to ", width_)
                           : UnknownName("column", *name, names);
    columns_ = {number - 1};
    width_ = std::max(width_, names.size());
    is_one_chosen_ = true;
    return absl::OkStatus();
  }

  void NoteSkippedNumbers(std::vector<std::string>& warnings) const {
    for (const TableRow& row : sample_.above()) {
      if (IsComment(row) || std::ranges::none_of(row.cells, MayBeData)) continue;
      warnings.push_back(
          absl::StrCat("line ", row.line, " is taken for a heading, since it is not all numbers"));
      return;
    }
  }

  // Such as 1,234 and 1.234, where every cell reads either way.
  absl::Status Doubt(const Cell& cell, std::vector<std::string>& warnings) const {
    const std::string doubt = absl::StrCat("line ", cell.line, ": ", cell.text,
                                           " may have a decimal mark or set off thousands");
    if (sample_.separator != ';')
      return Invalid(doubt, "; save it with decimal points, and without thousands");
    warnings.push_back(doubt + "; it is read as the first");
    return absl::OkStatus();
  }

  absl::Status AddCell(const TableRow& row, size_t column, char decimal, Reading& reading) const {
    const absl::string_view cell =
        column < row.cells.size() ? row.cells[column] : absl::string_view();
    const std::optional<std::complex<double>> value = ParseCell(cell, decimal);
    if (!value)
      return Invalid(
          "line ", row.line, ", column ", column + 1,
          cell.empty() ? " is empty; write NaN for a value that is missing"
                       : absl::StrCat(": '", cell.substr(0, 40), "' is not a number"),
          columns_.size() > 1 ? ". To read one column, give FILE:HEADING or FILE:NUMBER" : "");
    if (reading.mark ? absl::StrContains(cell, ',') && !absl::StrContains(reading.mark->text, ',')
                     : cell.find_first_of(".,") != absl::string_view::npos)
      reading.mark = {row.line, absl::StrCat(cell)};
    if (std::abs(value->real()) >= 0x1p53 && IsDigits(absl::StripPrefix(cell, "-")))
      reading.warnings.emplace("it has whole numbers past 2^53, which are rounded");
    reading.Add(*value, value->imag() != 0 || cell.back() == 'j' || cell.back() == ')');
    return absl::OkStatus();
  }

  Reading ReadWith(char decimal) const {
    Reading reading;
    bool follows_gap = false;
    reading.status = ForEachRow(text_, sample_.separator, [&](const TableRow& row) {
      if (row.line < sample_.data()[0].line || IsComment(row)) return absl::OkStatus();
      if (std::exchange(follows_gap, row.cells.empty()) && !row.cells.empty() && width_ == 1)
        reading.warnings.emplace("it has empty lines among its numbers, which are passed over");
      if (row.cells.empty()) return absl::OkStatus();
      if (row.cells.size() > width_ && !is_one_chosen_)
        return Invalid("line ", row.line, " has ", row.cells.size(), " cells, but others have ",
                       width_);
      for (size_t i = 0; !is_one_chosen_ && i < std::min(columns_[0], row.cells.size()); ++i) {
        if (!row.cells[i].empty())
          return Invalid("line ", row.line, " has a cell in a column that is otherwise empty");
      }
      for (const size_t column : columns_)
        WK_RETURN_IF_ERROR(AddCell(row, column, decimal, reading));
      return absl::OkStatus();
    });
    return reading;
  }

  absl::string_view text_;
  Sample sample_;
  std::vector<size_t> columns_;
  size_t width_ = 0;
  bool is_one_chosen_ = false;
};

}  // namespace

absl::StatusOr<SampleFile> ParseTable(absl::string_view text,
                                      const std::optional<std::string>& column) {
  if (absl::StrContains(text, '\0')) return Invalid("it is not UTF-8 text; save it as CSV UTF-8");
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  SampleFile table;
  // Excel's way of naming the separator. Its line stays, as an empty one.
  const bool names_separator =
      text.size() > 5 && absl::StartsWith(text, "sep=") && absl::ascii_isspace(text[5]);
  const char named = names_separator ? text[4] : ',';
  if (names_separator) text.remove_prefix(5);
  Sample sample = names_separator ? Sample(text, named) : ChooseSeparator(text, table.warnings);
  WK_ASSIGN_OR_RETURN(Tensor numbers,
                      TableReader(text, std::move(sample)).Read(column, table.warnings));
  table.source = TensorSource::Of(std::move(numbers));
  return table;
}

absl::StatusOr<SampleFile> OpenCsv(const std::string& path,
                                   const std::optional<std::string>& column) {
  WK_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMostTableBytes));
  return ParseTable(text, column);
}

}  // namespace wavekiln
