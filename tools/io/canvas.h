// The few kinds of drawing that plots need, over Cairo.
#ifndef WAVEKILN_TOOLS_IO_CANVAS_H_
#define WAVEKILN_TOOLS_IO_CANVAS_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace wavekiln {

enum class PictureFormat { kPng, kSvg };

// In pixels, with y running down.
struct Point {
  double x;
  double y;
};
struct Box {
  double left;
  double top;
  double width;
  double height;

  double right() const { return left + width; }
  double bottom() const { return top + height; }
};

using Rgb = uint32_t;  // 0xRRGGBB

// A white page.
class Canvas {
 public:
  Canvas(PictureFormat format, int width, int height);
  ~Canvas();

  void Line(const std::vector<Point>& points, Rgb colour = 0);
  void Outline(const Box& box);
  // Stretches `pixels`, given top row first, with no smoothing.
  void Image(const Box& box, std::span<const Rgb> pixels, int columns);

  struct TextStyle {
    double size = 13;
    double anchor = 0.5;  // The share of the text that comes before the point.
    bool upward = false;
  };
  void Text(const std::string& text, Point at, const TextStyle& style);

  // The file's bytes.
  absl::StatusOr<std::string> Finish() &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_CANVAS_H_
