#include "wavekiln/tools/io/stack_text.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <set>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "wavekiln/graph/json_text.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

using Dialect = PictureLayout::Dialect;
using Spacings = std::map<char, PictureLayout::Spacing>;

struct ImageJAxis {
  char letter;
  const char* count;
  const char* spacing;
  const char* unit;
};
constexpr std::array<ImageJAxis, 3> kImageJAxes = {{{'T', "frames", "finterval", "tunit"},
                                                    {'Z', "slices", "spacing", "zunit"},
                                                    {'C', "channels", "", ""}}};

std::string OmeSpacingName(char axis) {
  return axis == 'T' ? "TimeIncrement" : std::string("PhysicalSize") + axis;
}

std::string Decimal(double number) { return absl::StrFormat("%.15g", number); }

// Text that is empty counts as `least`.
absl::StatusOr<int64_t> CountIn(const std::string& text, absl::string_view what, int64_t least) {
  int64_t count = least;
  if ((text.empty() || absl::SimpleAtoi(text, &count)) && count >= least &&
      count <= StackText::kMostPlanes)
    return count;
  return Invalid("its description gives '", text.substr(0, 20), "' for ", what, "; the limits are ",
                 least, " and 2^22");
}

void AddAxis(StackText& stack, char letter, int64_t size) {
  if (size == 1) return;
  stack.layout.axes += letter;
  stack.shape.push_back(size);
}

void AddSpacing(StackText& stack, char axis, const std::string& text, const std::string& unit) {
  if (double size = 0; absl::SimpleAtod(text, &size) && std::isnormal(size))
    stack.layout.spacings[axis] = {size, unit};
}

absl::StatusOr<StackText> ParseImageJ(const std::string& description, Spacings resolution) {
  std::map<std::string, std::string> keys;
  for (const absl::string_view line : absl::StrSplit(description, absl::ByAnyChar("\r\n")))
    keys.insert(std::pair<std::string, std::string>(absl::StrSplit(line, absl::MaxSplits('=', 1))));
  StackText stack = {{"", Dialect::kImageJ, std::move(resolution)}, {}};
  for (auto& [axis, spacing] : stack.layout.spacings)
    spacing.unit = keys[axis == 'Y' && keys.contains("yunit") ? "yunit" : "unit"];
  for (const ImageJAxis& axis : kImageJAxes) {
    WK_ASSIGN_OR_RETURN(const int64_t size, CountIn(keys[axis.count], axis.count, 1));
    AddAxis(stack, axis.letter, size);
    AddSpacing(stack, axis.letter, keys[axis.spacing],
               keys[axis.letter == 'Z' && !keys.contains(axis.unit) ? "unit" : axis.unit]);
  }
  WK_ASSIGN_OR_RETURN(const int64_t images, CountIn(keys["images"], "images", 1));
  if (!keys["images"].empty() && images != Elements(stack.shape)) {
    if (!stack.shape.empty())
      stack.warnings.emplace_back(
          "its channels, slices and frames do not make its count of images, which are read as one "
          "axis");
    stack.layout.axes.clear();
    stack.shape.clear();
    AddAxis(stack, 'Z', images);
  }
  if (keys.contains("cf"))
    stack.warnings.emplace_back("it has a calibration of its values, which is not applied");
  return stack;
}

// Whatever prefix their namespace has.
std::vector<pugi::xml_node> ChildrenOf(const pugi::xml_node& parent, absl::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node& child : parent.children()) {
    const absl::string_view full = child.name();
    if (full.substr(full.find(':') + 1) == name) found.push_back(child);
  }
  return found;
}

pugi::xml_node ChildOf(const pugi::xml_node& parent, absl::string_view name) {
  const std::vector<pugi::xml_node> all = ChildrenOf(parent, name);
  return all.empty() ? pugi::xml_node() : all[0];
}

std::string TextOf(const pugi::xml_node& node, const std::string& attribute) {
  return node.attribute(attribute.c_str()).value();
}

class OmeReader {
 public:
  OmeReader(pugi::xml_node root, std::string file_name)
      : root_(root), file_name_(std::move(file_name)) {
    std::set<std::string> files;
    for (const pugi::xml_node& image : ChildrenOf(root_, "Image")) {
      for (const pugi::xml_node& data : ChildrenOf(ChildOf(image, "Pixels"), "TiffData"))
        files.insert(TextOf(ChildOf(data, "UUID"), "FileName"));
    }
    is_alone_ = files.size() <= 1;
  }

  absl::StatusOr<StackText> Read(const std::optional<std::string>& name) const {
    std::vector<pugi::xml_node> images = ChildrenOf(root_, "Image");
    std::erase_if(images, [&](const pugi::xml_node& image) {
      const auto runs = ChildrenOf(ChildOf(image, "Pixels"), "TiffData");
      return !runs.empty() &&
             std::ranges::all_of(runs, [&](const auto& run) { return !FileOf(run).empty(); });
    });
    if (images.empty()) return absl::NotFoundError("its OME metadata is in another file");
    std::vector<std::string> names;
    for (const pugi::xml_node& image : images) names.push_back(TextOf(image, "Name"));
    if (std::set(names.begin(), names.end()).size() < names.size() ||
        std::ranges::count(names, "") > 0) {
      for (size_t i = 0; i < names.size(); ++i) names[i] = absl::StrCat(i);
    }
    WK_ASSIGN_OR_RETURN(const size_t chosen, ChooseMember(names, name));
    return ReadPixels(ChildOf(images[chosen], "Pixels"));
  }

 private:
  // A file that has been renamed still knows its UUID.
  std::string FileOf(const pugi::xml_node& run) const {
    const pugi::xml_node uuid = ChildOf(run, "UUID");
    const std::string file = TextOf(uuid, "FileName");
    const std::string own = TextOf(root_, "UUID");
    return is_alone_ || file == file_name_ || (!own.empty() && own == uuid.child_value()) ? ""
                                                                                          : file;
  }

  absl::StatusOr<StackText> ReadPixels(const pugi::xml_node& pixels) const {
    const std::string order = TextOf(pixels, "DimensionOrder");
    if (!absl::StartsWith(order, "XY") || !std::ranges::is_permutation(order, std::string("XYZCT")))
      return Invalid("its OME metadata has no DimensionOrder such as XYZCT");
    // SizeC counts each colour of a pixel.
    WK_ASSIGN_OR_RETURN(
        const int64_t samples,
        CountIn(TextOf(ChildOf(pixels, "Channel"), "SamplesPerPixel"), "SamplesPerPixel", 1));
    StackText stack = {{"", Dialect::kOme}, {}};
    for (const char axis : {order[4], order[3], order[2]}) {
      const std::string key = std::string("Size") + axis;
      WK_ASSIGN_OR_RETURN(const int64_t size, CountIn(TextOf(pixels, key), key, 1));
      AddAxis(stack, axis, axis == 'C' ? CeilDiv(size, samples) : size);
    }
    for (const char axis : {'X', 'Y', 'Z', 'T'})
      AddSpacing(stack, axis, TextOf(pixels, OmeSpacingName(axis)),
                 TextOf(pixels, OmeSpacingName(axis) + "Unit"));
    for (const pugi::xml_node& data : ChildrenOf(pixels, "TiffData")) {
      WK_ASSIGN_OR_RETURN(stack.runs.emplace_back(), ReadRun(data, stack));
    }
    return stack;
  }

  absl::StatusOr<StackText::Run> ReadRun(const pugi::xml_node& data, const StackText& stack) const {
    StackText::Run run = {FileOf(data)};
    WK_ASSIGN_OR_RETURN(run.page, CountIn(TextOf(data, "IFD"), "IFD", 0));
    for (size_t i = 0; i < stack.shape.size(); ++i) {
      const std::string key = std::string("First") + stack.layout.axes[i];
      WK_ASSIGN_OR_RETURN(const int64_t first, CountIn(TextOf(data, key), key, 0));
      if (first >= stack.shape[i]) return Invalid("its OME metadata has a ", key, " past its size");
      run.plane = Elements({run.plane, stack.shape[i]}) + first;
    }
    if (data.attribute("IFD") || data.attribute("PlaneCount")) {
      WK_ASSIGN_OR_RETURN(run.count,
                          CountIn(data.attribute("PlaneCount").as_string("1"), "PlaneCount", 0));
    }
    return run;
  }

  pugi::xml_node root_;
  std::string file_name_;
  bool is_alone_;
};

// The library tifffile may also give a stack one directory, and says so in JSON.
std::optional<StackText> ParseTruncated(const std::string& description, const Shape& page,
                                        Spacings resolution) {
  absl::StatusOr<JsonText> json = ParseJson(description);
  if (!json.ok() || !json->root.is_object() || json->root["truncated"] != true) return std::nullopt;
  StackText stack = {{"", Dialect::kPlain, std::move(resolution)}, {}};
  Shape whole;
  for (const nlohmann::json& size : json->root["shape"])
    whole.push_back(
        size.is_number_unsigned() ? std::min<uint64_t>(size.get<uint64_t>(), kMaxElements) : 1);
  AddAxis(stack, 'Z', std::max<int64_t>(Elements(whole) / Elements(page), 1));
  return stack;
}

std::string WriteImageJ(const PictureLayout& layout, const std::map<char, int64_t>& sizes) {
  std::string text =
      absl::StrCat("ImageJ=1.11a\nimages=", sizes.at('T') * sizes.at('Z') * sizes.at('C'), "\n");
  const auto add = [&](absl::string_view key, const std::string& value) {
    if (!value.empty()) absl::StrAppend(&text, key, "=", value, "\n");
  };
  const Spacings& spacings = layout.spacings;
  const std::string unit = spacings.contains('X') ? spacings.at('X').unit : "";
  add("unit", unit);
  if (spacings.contains('Y') && spacings.at('Y').unit != unit) add("yunit", spacings.at('Y').unit);
  for (const ImageJAxis& axis : kImageJAxes) {
    if (sizes.at(axis.letter) > 1) add(axis.count, absl::StrCat(sizes.at(axis.letter)));
    if (!spacings.contains(axis.letter)) continue;
    add(axis.spacing, Decimal(spacings.at(axis.letter).size));
    if (spacings.at(axis.letter).unit != unit) add(axis.unit, spacings.at(axis.letter).unit);
  }
  return text + "hyperstack=true\n";
}

std::string WriteOme(const PictureLayout& layout, const std::map<char, int64_t>& sizes,
                     DType dtype) {
  pugi::xml_document document;
  const auto set = [](pugi::xml_node node, const std::string& name, const std::string& value) {
    if (!value.empty()) node.append_attribute(name.c_str()) = value.c_str();
  };
  pugi::xml_node root = document.append_child("OME");
  set(root, "xmlns", "http://www.openmicroscopy.org/Schemas/OME/2016-06");
  pugi::xml_node image = root.append_child("Image");
  set(image, "ID", "Image:0");
  pugi::xml_node pixels = image.append_child("Pixels");
  set(pixels, "ID", "Pixels:0");
  std::string order;
  for (const char axis : std::string(layout.axes.rbegin(), layout.axes.rend()) + "ZCT") {
    if (axis == 'S' || absl::StrContains(order, axis)) continue;
    order += axis;
    set(pixels, std::string("Size") + axis,
        absl::StrCat(sizes.at(axis) * (axis == 'C' ? sizes.at('S') : 1)));
  }
  set(pixels, "DimensionOrder", order);
  set(pixels, "Type",
      dtype == DType::kFloat32   ? "float"
      : dtype == DType::kFloat64 ? "double"
      : dtype == DType::kBool    ? "uint8"
                                 : Name(dtype));
  for (const auto& [axis, spacing] : layout.spacings) {
    set(pixels, OmeSpacingName(axis), Decimal(spacing.size));
    set(pixels, OmeSpacingName(axis) + "Unit", spacing.unit);
  }
  for (int64_t i = 0; i < sizes.at('C'); ++i) {
    pugi::xml_node channel = pixels.append_child("Channel");
    set(channel, "ID", absl::StrCat("Channel:0:", i));
    set(channel, "SamplesPerPixel", absl::StrCat(sizes.at('S')));
  }
  pugi::xml_node data = pixels.append_child("TiffData");
  set(data, "IFD", "0");
  set(data, "PlaneCount", absl::StrCat(sizes.at('T') * sizes.at('Z') * sizes.at('C')));
  std::ostringstream text;
  document.save(text, "", pugi::format_raw);
  return text.str();
}

}  // namespace

absl::StatusOr<std::optional<StackText>> ParseStackText(const FirstPage& page,
                                                        const std::optional<std::string>& name) {
  const std::string& description = page.description;
  if (absl::StrContains(description, "<OME") || absl::StrContains(description, ":OME ")) {
    pugi::xml_document document;
    if (const pugi::xml_parse_result result = document.load_string(description.c_str()); !result)
      return absl::NotFoundError(
          absl::StrCat("its OME metadata is damaged (", result.description(), ")"));
    return OmeReader(ChildOf(document, "OME"), page.file_name).Read(name);
  }
  if (name) return Invalid("it holds one picture, which has no name");
  if (absl::StartsWith(description, "ImageJ=") || absl::StartsWith(description, "SCIFIO="))
    return ParseImageJ(description, page.resolution);
  return ParseTruncated(description, page.shape, page.resolution);
}

std::string WriteStackText(const PictureLayout& layout, const TensorType& type) {
  std::map<char, int64_t> sizes = {{'T', 1}, {'Z', 1}, {'C', 1}, {'S', 1}};
  for (int axis = 0; axis < type.rank(); ++axis) sizes[layout.axes[axis]] = type.shape[axis];
  return layout.dialect == Dialect::kImageJ ? WriteImageJ(layout, sizes)
         : layout.dialect == Dialect::kOme  ? WriteOme(layout, sizes, type.dtype)
                                            : "";
}

}  // namespace wavekiln
