// The documents that are generated from tables of ops.

#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "wavekiln/graph/graph_file.h"
#include "wavekiln/ops/standard.h"
#include "wavekiln/tools/cli/commands.h"

namespace wavekiln::cli {
namespace {

using Json = nlohmann::ordered_json;

// All but the dtypes and the ops.
constexpr char kSchema[] = R"({
  "$schema": "https://json-schema.org/draft/2020-12/schema",
  "title": "wavekiln graph, format 1",
  "type": "object",
  "required": ["wavekiln", "outputs"],
  "additionalProperties": false,
  "properties": {
    "$schema": {"type": "string"},
    "wavekiln": {"const": 1},
    "doc": {"type": "string"},
    "params": {"type": "object"},
    "inputs": {"type": "object", "additionalProperties": {"$ref": "#/$defs/input"}},
    "nodes": {"type": "array", "items": {"$ref": "#/$defs/node"}},
    "subgraphs": {"type": "array", "items": {"$ref": "#/$defs/subgraph"}},
    "outputs": {"type": "object", "additionalProperties": {"type": "string"}},
    "plots": {"type": "object", "additionalProperties": {"$ref": "#/$defs/plot"}}
  },
  "if": {"required": ["subgraphs"]},
  "else": {"properties": {"nodes": {"items": {"properties": {"op": {"$ref": "#/$defs/op"}}}}}},
  "$defs": {
    "unset": {"description": "A parameter, or null for the default", "type": ["string", "null"], "pattern": "^\\$"},
    "special": {"type": "object", "required": ["float"], "additionalProperties": false,
                "properties": {"float": {"enum": ["inf", "-inf", "nan"]}}},
    "element": {"anyOf": [{"type": ["number", "boolean", "string"]}, {"$ref": "#/$defs/special"},
                          {"type": "array", "minItems": 2, "maxItems": 2, "items": {"$ref": "#/$defs/element"}}]},
    "integers": {"type": ["integer", "array"], "items": {"type": ["integer", "string"], "pattern": "^\\$"}},
    "input": {
      "type": "object",
      "additionalProperties": false,
      "properties": {
        "doc": {"type": "string"},
        "dtype": {"anyOf": [{"$ref": "#/$defs/dtype"}, {"type": "array", "items": {"$ref": "#/$defs/dtype"}}]},
        "shape": {"type": "array", "items": {"type": ["integer", "string"], "minimum": 0}},
        "mono": {"type": "boolean"},
        "rate": {"type": "number", "exclusiveMinimum": 0},
        "axes": {"enum": ["YX", "ZYX"]}
      }
    },
    "plot": {"type": "object", "propertyNames": {"enum": ["title", "x", "y", "value", "decibels", "photo", "points"]},
             "properties": {"decibels": {"type": "boolean"}, "photo": {"type": "boolean"}, "points": {"type": "boolean"}},
             "additionalProperties": {"type": "string"}},
    "subgraph": {
      "type": "object",
      "required": ["name"],
      "oneOf": [{"required": ["output"]}, {"required": ["loop"]}],
      "additionalProperties": false,
      "properties": {
        "name": {"type": "string"},
        "doc": {"type": "string"},
        "params": {"type": "object"},
        "inputs": {"type": "array", "items": {"type": ["string", "object"], "additionalProperties": {"$ref": "#/$defs/input"}}},
        "nodes": {"type": "array", "items": {"$ref": "#/$defs/node"}},
        "output": {"type": "string"},
        "loop": {"type": "object", "required": ["outputs"], "additionalProperties": false,
                 "properties": {"outputs": {"type": "object", "additionalProperties": {"type": "string"}},
                                "fixed": {"type": "array", "items": {"type": "string"}}}}
      }
    },
    "node": {
      "type": "object",
      "required": ["name", "op"],
      "additionalProperties": false,
      "properties": {
        "name": {"type": "string", "minLength": 1},
        "op": {"anyOf": [{"$ref": "#/$defs/op"}, {"description": "A subgraph", "type": "string"}]},
        "inputs": {"type": "array", "items": {"$ref": "#/$defs/element"}},
        "attrs": {"type": "object"},
        "repeat": {"type": ["integer", "string"], "minimum": 0, "pattern": "^\\$"}
      }
    }
  }
})";

static_assert(kGraphFormat == 1, "the schema describes format 1");

Json Ref(const std::string& name) { return {{"$ref", "#/$defs/" + name}}; }

Json SchemaOf(const AttrDef& attr) {
  switch (attr.kind) {
    case AttrKind::kBool:
      return {{"type", "boolean"}};
    case AttrKind::kInteger:
      return {{"type", "integer"}};
    case AttrKind::kSize:
    case AttrKind::kUnsigned:
      return {{"type", "integer"}, {"minimum", 0}};
    case AttrKind::kLength:
      return {{"type", "integer"}, {"minimum", 1}};
    case AttrKind::kNumber:
      return {{"type", "number"}};
    case AttrKind::kIntegers:
      return Ref("integers");
    case AttrKind::kChoice:
      return {{"enum", attr.choices}};
    case AttrKind::kTunedChoice:
      return {{"anyOf", Json::array({{{"enum", attr.choices}},
                                     {{"type", "array"}, {"minItems", 2}, {"maxItems", 2}}})}};
    case AttrKind::kReal:
      return {{"anyOf", Json::array({{{"type", "number"}}, Ref("special")})}};
    case AttrKind::kWindow:
      return {{"anyOf", Json::array({{{"enum", attr.choices}}, {{"type", "array"}}})}};
    case AttrKind::kDType:
      return Ref("dtype");
    case AttrKind::kText:
      return {{"type", "string"}};
    default:
      return {{"items", Ref("element")}};
  }
}

// What a node must look like if it has this op.
Json SchemaOf(const OpDef& op) {
  Json inputs = {{"minItems", op.inputs.size() - op.optional_inputs}};
  if (!op.variadic) inputs["maxItems"] = op.inputs.size();
  Json attrs = {{"additionalProperties", false}};
  for (const AttrDef& attr : op.attrs) {
    attrs["properties"][attr.name] = {{"description", attr.doc},
                                      {"anyOf", Json::array({SchemaOf(attr), Ref("unset")})}};
    if (attr.required) attrs["required"].push_back(attr.name);
  }
  Json node = {{"properties", {{"inputs", inputs}, {"attrs", attrs}}}};
  if (!op.inputs.empty()) node["required"].push_back("inputs");
  if (attrs.contains("required")) node["required"].push_back("attrs");
  return node;
}

// Neighbouring ops with the same attributes share a section.
std::vector<std::vector<const OpDef*>> Sections() {
  const auto describe = [](const OpDef& op) {
    std::string text;
    for (const AttrDef& attr : op.attrs) text += attr.name + attr.doc + DescribeValues(attr);
    return text;
  };
  std::vector<std::vector<const OpDef*>> sections;
  for (const OpDef& op : StandardOps().ops()) {
    if (sections.empty() || describe(*sections.back()[0]) != describe(op)) sections.emplace_back();
    sections.back().push_back(&op);
  }
  return sections;
}

}  // namespace

absl::Status PrintSchema() {
  Json schema = Json::parse(kSchema);
  for (int i = 0; i < kDTypeCount; ++i)
    schema["$defs"]["dtype"]["enum"].push_back(Name(static_cast<DType>(i)));
  Json& node = schema["$defs"]["node"];
  std::vector<std::string> names;
  std::vector<std::string> rules;
  for (const OpDef& op : StandardOps().ops()) {
    names.push_back(op.name);
    const Json rule = {{"if", {{"properties", {{"op", {{"const", op.name}}}}}}},
                       {"then", SchemaOf(op)}};
    rules.push_back(rule.dump());
  }
  // A line for each op keeps the file short.
  node["allOf"] = "RULES";
  schema["$defs"]["op"]["enum"] = names;
  std::cout << absl::StrReplaceAll(
                   schema.dump(2),
                   {{"\"RULES\"", absl::StrCat("[\n        ", absl::StrJoin(rules, ",\n        "),
                                               "\n      ]")}})
            << "\n";
  return absl::OkStatus();
}

absl::Status PrintModelOps() {
  std::cout << Model::Reference();
  return absl::OkStatus();
}

absl::Status PrintOpReference() {
  std::cout << "# Ops\n\n"
               "`wavekiln ops --markdown` generates this page from the op table. In C++, each op "
               "is a function\n"
               "with the same name in CamelCase. Operands broadcast and promote as in NumPy 2, and "
               "negative axes\n"
               "count from the end.\n";
  for (const std::vector<const OpDef*>& ops : Sections()) {
    std::cout << "\n## " << ops[0]->name
              << (ops.size() == 1 ? "" : (ops.size() == 2 ? ", " : " to ") + ops.back()->name)
              << "\n\n";
    for (const OpDef* op : ops) std::cout << "- `" << DescribeCall(*op) << "`: " << op->doc << "\n";
    if (!ops[0]->attrs.empty()) std::cout << "\n| Attribute | Values | Meaning |\n|---|---|---|\n";
    for (const AttrDef& attr : ops[0]->attrs) {
      std::cout << "| `" << attr.name << "` | " << DescribeValues(attr) << " | " << attr.doc
                << " |\n";
    }
  }
  return absl::OkStatus();
}

}  // namespace wavekiln::cli
