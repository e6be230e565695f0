#include "wavekiln/graph/json_text.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "wavekiln/graph/graph_file.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

using Json = nlohmann::json;

constexpr size_t kMaxJsonDepth = 64;

// A first pass over the text, which builds nothing.
class Inspector : public nlohmann::json_sax<Json> {
 public:
  explicit Inspector(const std::string& text) : text_(text), stream_(text) {}

  absl::StatusOr<JsonText> NodeLines() {
    if (!Json::sax_parse(stream_, this)) return status_;
    return lines_;
  }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }

  bool start_object(size_t) override {
    if (keys_.size() == 2 && section_ == "nodes") lines_.node_lines.push_back(Line());
    if (std::ssize(lines_.node_lines) > kMaxNodes)
      return Fail(PastLimit("it is past the limit of ", kMaxNodes, " nodes"));
    if (keys_.size() == 4 && section_ == "subgraphs" && subsection_ == "nodes")
      lines_.subgraph_node_lines.push_back(Line());
    return Open();
  }
  bool start_array(size_t) override { return Open(); }
  bool end_array() override { return end_object(); }
  bool end_object() override {
    keys_.pop_back();
    return true;
  }

  bool key(string_t& name) override {
    if (keys_.size() == 1) section_ = name;
    if (keys_.size() == 2) lines_.keys[section_].push_back(name);
    if (keys_.size() == 3) subsection_ = name;
    return keys_.back().insert(name).second ||
           Fail(Invalid("line ", Line(), ": the key '", name, "' is given twice"));
  }

  bool parse_error(size_t, const std::string&, const Json::exception& error) override {
    constexpr size_t kLongest = 200;
    absl::string_view message = error.what();
    message.remove_prefix(message.find("] ") + 2);
    if (const size_t cause = message.find(" - "); cause != absl::string_view::npos) {
      message.remove_prefix(cause + 3);
    }
    return Fail(Invalid("line ", Line(), ": not valid JSON: ", message.substr(0, kLongest)));
  }

 private:
  bool Open() {
    keys_.emplace_back();
    return keys_.size() <= kMaxJsonDepth ||
           Fail(PastLimit("line ", Line(), ": nested deeper than ", kMaxJsonDepth, " levels"));
  }

  bool Fail(absl::Status status) {
    status_ = std::move(status);
    return false;
  }

  // The line of the last character read.
  int Line() {
    const std::streamoff read = stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    for (; counted_ < read - 1; ++counted_) line_ += text_[counted_] == '\n' ? 1 : 0;
    return line_;
  }

  const std::string& text_;
  std::istringstream stream_;
  std::streamoff counted_ = 0;
  int line_ = 1;
  std::vector<std::set<std::string>> keys_;  // Of each open list or object.
  std::string section_;
  std::string subsection_;
  JsonText lines_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<JsonText> ParseJson(const std::string& text) {
  WK_ASSIGN_OR_RETURN(JsonText json, Inspector(text).NodeLines());
  json.root = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  return json;
}

}  // namespace wavekiln
