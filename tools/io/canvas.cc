#include "wavekiln/tools/io/canvas.h"

#include <cairo-svg.h>
#include <cairo.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

using Surface = std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)>;

cairo_status_t AppendTo(void* bytes, const unsigned char* data, unsigned length) {
  static_cast<std::string*>(bytes)->append(reinterpret_cast<const char*>(data), length);
  return CAIRO_STATUS_SUCCESS;
}

void SetColour(cairo_t* pen, Rgb colour) {
  cairo_set_source_rgb(pen, (colour >> 16) / 255.0, (colour >> 8 & 255) / 255.0,
                       (colour & 255) / 255.0);
}

}  // namespace

struct Canvas::State {
  PictureFormat format;
  std::string bytes;
  Surface surface{nullptr, cairo_surface_destroy};
  std::unique_ptr<cairo_t, void (*)(cairo_t*)> pen{nullptr, cairo_destroy};
};

Canvas::Canvas(PictureFormat format, int width, int height) : state_(std::make_unique<State>()) {
  state_->format = format;
  state_->surface.reset(
      format == PictureFormat::kPng
          ? cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height)
          : cairo_svg_surface_create_for_stream(AppendTo, &state_->bytes, width, height));
  state_->pen.reset(cairo_create(state_->surface.get()));
  cairo_t* pen = state_->pen.get();
  SetColour(pen, 0xffffff);
  cairo_paint(pen);
  cairo_set_line_width(pen, 1);
  cairo_set_line_join(pen, CAIRO_LINE_JOIN_ROUND);
  cairo_set_line_cap(pen, CAIRO_LINE_CAP_ROUND);
  cairo_select_font_face(pen, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  cairo_font_options_t* options = cairo_font_options_create();
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_set_font_options(pen, options);
  cairo_font_options_destroy(options);
}

Canvas::~Canvas() = default;

void Canvas::Line(const std::vector<Point>& points, Rgb colour) {
  cairo_t* pen = state_->pen.get();
  cairo_new_path(pen);
  // Through the middles of pixels, so that upright and level lines are sharp.
  for (const auto& [x, y] : points) cairo_line_to(pen, std::floor(x) + 0.5, std::floor(y) + 0.5);
  SetColour(pen, colour);
  cairo_stroke(pen);
}

void Canvas::Outline(const Box& box) {
  const Point corner = {box.left - 1, box.top - 1};
  Line({corner,
        {box.right(), corner.y},
        {box.right(), box.bottom()},
        {corner.x, box.bottom()},
        corner});
}

void Canvas::Image(const Box& box, std::span<const Rgb> pixels, int columns) {
  const int rows = static_cast<int>(pixels.size()) / columns;
  // Stretched here, since viewers of SVG would blur a small image.
  const int width = static_cast<int>(box.width);
  const int height = static_cast<int>(box.height);
  const Surface image(cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height),
                      cairo_surface_destroy);
  unsigned char* data = cairo_image_surface_get_data(image.get());
  for (int y = 0; data != nullptr && y < height;
       ++y, data += cairo_image_surface_get_stride(image.get())) {
    for (int x = 0; x < width; ++x) {
      reinterpret_cast<Rgb*>(data)[x] = pixels[y * rows / height * columns + x * columns / width];
    }
  }
  cairo_surface_mark_dirty(image.get());
  cairo_t* pen = state_->pen.get();
  cairo_set_source_surface(pen, image.get(), box.left, box.top);
  cairo_paint(pen);
}

void Canvas::Text(const std::string& text, Point at, const TextStyle& style) {
  cairo_t* pen = state_->pen.get();
  cairo_save(pen);
  cairo_set_font_size(pen, style.size);
  cairo_text_extents_t extents;
  cairo_text_extents(pen, text.c_str(), &extents);
  cairo_translate(pen, at.x, at.y);
  if (style.upward) cairo_rotate(pen, -std::numbers::pi / 2);
  cairo_move_to(pen, -extents.x_advance * style.anchor, style.size * 0.36);
  SetColour(pen, 0);
  cairo_show_text(pen, text.c_str());
  cairo_restore(pen);
}

absl::StatusOr<std::string> Canvas::Finish() && {
  cairo_status_t status = cairo_status(state_->pen.get());
  if (status == CAIRO_STATUS_SUCCESS && state_->format == PictureFormat::kPng) {
    status = cairo_surface_write_to_png_stream(state_->surface.get(), AppendTo, &state_->bytes);
  }
  cairo_surface_finish(state_->surface.get());
  if (status != CAIRO_STATUS_SUCCESS)
    return Invalid("cannot draw the picture: ", cairo_status_to_string(status));
  return std::move(state_->bytes);
}

}  // namespace wavekiln
