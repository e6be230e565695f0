#include "wavekiln/tools/io/plot.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

constexpr int kMaxPanels = 16;
constexpr int kPageWidth = 1100;
constexpr int kPanelLeft = 90;
constexpr int kPanelWidth = 890;
constexpr int kPanelTop = 44;
constexpr int kBelowPanel = 60;
constexpr std::array<Rgb, 8> kCurveColours = {0x1f5fa8, 0xd9541e, 0x2e8b3d, 0x8a3fb0,
                                              0xb58900, 0x1a9c9c, 0xc2357a, 0x555555};
constexpr Rgb kNanColour = 0xb0b0b0;

// Leading axes of size 1 are not drawn.
Shape DrawnShape(const Shape& shape) {
  const auto first =
      std::find_if(shape.begin(), shape.end(), [](int64_t size) { return size != 1; });
  return first == shape.end() ? Shape{1} : Shape(first, shape.end());
}

int64_t PanelCount(const Shape& drawn) {
  return drawn.size() < 3 ? 1 : Elements({drawn.begin(), drawn.end() - 2});
}

double ValueAt(const Tensor& tensor, int64_t i) {
  return IsComplex(tensor.dtype()) ? std::abs(tensor.ComplexAt(i)) : tensor.ComplexAt(i).real();
}

Tensor InDecibels(const Tensor& tensor) {
  Tensor levels(TensorType{DType::kFloat32, tensor.shape()});
  const double factor = IsComplex(tensor.dtype()) ? 20 : 10;
  for (int64_t i = 0; float& level : levels.mutable_values<float>())
    level = static_cast<float>(factor * std::log10(ValueAt(tensor, i++)));
  return levels;
}

// Never empty, and never so wide that its length overflows.
Interval FiniteRange(const Tensor& tensor) {
  Interval range = {INFINITY, -INFINITY};
  for (int64_t i = 0, count = tensor.elements(); i < count; ++i) {
    const double value = ValueAt(tensor, i);
    if (std::abs(value) < 1e307) range = {std::min(range.low, value), std::max(range.high, value)};
  }
  if (range.low > range.high) return {0, 1};
  const double least = std::max(std::abs(range.low) * 1e-9, 1e-300);
  if (range.high - range.low > least) return range;
  const double margin = std::max(std::abs(range.low) / 10, 1.0);
  return {range.low - margin, range.high + margin};
}

double Share(double value, Interval of) {
  return std::clamp((value - of.low) / (of.high - of.low), 0.0, 1.0);
}

// From near black through purple and orange to pale yellow, ever lighter.
Rgb Colour(double share, bool grey) {
  constexpr std::array<Rgb, 7> kStops = {0x05041a, 0x2e1466, 0x75207f, 0xba3a70,
                                         0xee6a4a, 0xfcb045, 0xfdf6bd};
  if (std::isnan(share)) return kNanColour;
  if (grey) return 0x010101 * static_cast<Rgb>(std::lround(255 * share));
  const double place = share * (kStops.size() - 1);
  const size_t stop = std::min(static_cast<size_t>(place), kStops.size() - 2);
  Rgb colour = 0;
  for (const int shift : {16, 8, 0}) {
    const double level = std::lerp(kStops[stop] >> shift & 255, kStops[stop + 1] >> shift & 255,
                                   place - static_cast<double>(stop));
    colour |= static_cast<Rgb>(std::lround(level)) << shift;
  }
  return colour;
}

enum class Side { kBottom, kLeft, kRight };

void DrawAxis(Canvas& canvas, const Box& box, Side side, Interval edges, const std::string& label,
              bool whole = false) {
  const bool is_level = side == Side::kBottom;
  const double out = side == Side::kLeft ? -1 : 1;
  const double edge = side == Side::kLeft ? box.left - 1 : is_level ? box.bottom() : box.right();
  const auto place = [&](double share, double away) {
    return is_level ? Point{box.left + share * (box.width - 1), edge + away}
                    : Point{edge + out * away, box.bottom() - 1 - share * (box.height - 1)};
  };
  for (const double tick : Ticks({std::min(edges.low, edges.high), std::max(edges.low, edges.high)},
                                 static_cast<int>(is_level ? box.width / 100 : box.height / 50))) {
    if (whole && tick != std::round(tick)) continue;
    const double share = Share(tick, edges);
    canvas.Line({place(share, 0), place(share, 5)});
    canvas.Text(absl::StrFormat("%.8g", tick), place(share, is_level ? 16 : 9),
                {.anchor = is_level ? 0.5 : (1 - out) / 2});
  }
  canvas.Text(label, place(0.5, is_level ? 40 : 70), {.size = 14, .upward = !is_level});
}

// Each element is a cell, centred on its value.
void DrawElementAxis(Canvas& canvas, const Box& box, Side side, const PlotAxis& axis, int64_t count,
                     bool reversed = false) {
  const auto steps = static_cast<double>(count - 1);
  Interval edges = axis.ends.value_or(Interval{0, steps});
  const double half = count > 1 ? (edges.high - edges.low) / steps / 2 : axis.ends ? 0 : 0.5;
  edges = {edges.low - half, edges.high + half};
  if (reversed) std::swap(edges.low, edges.high);
  DrawAxis(canvas, box, side, edges, axis.label, !axis.ends);
}

void DrawCurve(Canvas& canvas, const Box& box, const Tensor& tensor, int64_t row, int64_t count,
               Interval range) {
  const int64_t columns = std::min(count, static_cast<int64_t>(box.width));
  std::vector<Point> points;
  for (int64_t column = 0; column < columns; ++column) {
    double low = NAN;
    double high = NAN;
    for (int64_t i = column * count / columns; i < (column + 1) * count / columns; ++i) {
      low = std::fmin(low, ValueAt(tensor, row * count + i));
      high = std::fmax(high, ValueAt(tensor, row * count + i));
    }
    if (std::isnan(low)) {
      canvas.Line(std::exchange(points, {}), kCurveColours[row]);
      continue;
    }
    const double x =
        box.left + (static_cast<double>(column) + 0.5) / static_cast<double>(columns) * box.width;
    for (const double value : {low, high})
      points.push_back({x, box.bottom() - 1 - Share(value, range) * (box.height - 1)});
  }
  canvas.Line(points, kCurveColours[row]);
}

void DrawImage(Canvas& canvas, const Box& box, const Tensor& tensor, int64_t panel, Interval range,
               bool photo) {
  const int64_t rows = tensor.shape().end()[-2];
  const int64_t columns = tensor.shape().back();
  const int64_t height = std::min(rows, static_cast<int64_t>(box.height));
  const int64_t width = std::min(columns, static_cast<int64_t>(box.width));
  std::vector<double> peaks(height * width, NAN);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      const int64_t line = row * height / rows;
      double& peak = peaks[(photo ? line : height - 1 - line) * width + column * width / columns];
      peak = std::fmax(peak, ValueAt(tensor, (panel * rows + row) * columns + column));
    }
  }
  std::vector<Rgb> pixels;
  pixels.reserve(peaks.size());
  for (const double peak : peaks) pixels.push_back(Colour(Share(peak, range), photo));
  canvas.Image(box, pixels, static_cast<int>(width));
}

void DrawColourBar(Canvas& canvas, const Box& panel, Interval range, const std::string& label,
                   bool grey) {
  const Box bar = {panel.right() + 14, panel.top, 18, panel.height};
  std::vector<Rgb> pixels;
  for (int level = 255; level >= 0; --level) pixels.push_back(Colour(level / 255.0, grey));
  canvas.Image(bar, pixels, 1);
  canvas.Outline(bar);
  DrawAxis(canvas, bar, Side::kRight, range, label);
}

Box PanelFor(const Shape& shape, bool photo) {
  const double height = PanelCount(shape) == 1 ? 420 : 220;
  if (!photo || shape.size() < 2) return {kPanelLeft, kPanelTop, kPanelWidth, height};
  const double aspect = std::clamp(
      static_cast<double>(shape.back()) / static_cast<double>(shape.end()[-2]), 0.1, 20.0);
  const double width = std::min<double>(kPanelWidth, 1.5 * height * aspect);
  return {kPanelLeft, kPanelTop, std::round(width), std::round(width / aspect)};
}

// How many fall in each cell, on a scale of logarithms. The outermost thousandth may be left out.
absl::StatusOr<std::string> PlotPoints(const Tensor& tensor, const PlotStyle& style,
                                       PictureFormat format) {
  constexpr int kCells = 210;
  std::vector<std::complex<double>> points;
  std::vector<double> sizes = {1e-300};
  for (int64_t i = 0; i < tensor.elements(); ++i) {
    const std::complex<double> z = tensor.ComplexAt(i);
    if (z == 0.0 || !(std::abs(z) < 1e300)) continue;
    points.push_back(z);
    sizes.push_back(std::max(std::abs(z.real()), std::abs(z.imag())));
  }
  const auto outer = sizes.end() - 1 - std::ssize(sizes) / 1000;
  std::nth_element(sizes.begin(), outer, sizes.end());
  const double edge = points.empty() ? 1 : 1.2 * *outer;
  const Interval range = {-edge, edge};
  std::vector<double> counts(size_t{kCells} * kCells);
  const auto cell = [&](double x) {
    return std::min(static_cast<int>(Share(x, range) * kCells), kCells - 1);
  };
  for (const std::complex<double> z : points) {
    if (std::max(std::abs(z.real()), std::abs(z.imag())) < edge)
      ++counts[cell(-z.imag()) * kCells + cell(z.real())];
  }
  const double most = std::max(std::ranges::max(counts), 1.0);
  std::vector<Rgb> pixels;
  pixels.reserve(counts.size());
  for (const double count : counts)
    pixels.push_back(Colour(count > 0 ? std::log(2 * count) / std::log(2 * most) : 0, false));

  const Box box = {kPanelLeft, kPanelTop, 2 * kCells, 2 * kCells};
  Canvas canvas(format, static_cast<int>(box.right()) + kPanelTop,
                static_cast<int>(box.bottom()) + kBelowPanel);
  canvas.Image(box, pixels, kCells);
  DrawAxis(canvas, box, Side::kBottom, range, "In phase");
  DrawAxis(canvas, box, Side::kLeft, range, "Quadrature");
  canvas.Outline(box);
  canvas.Text(style.title, {box.left + box.width / 2, box.top - 20}, {.size = 17});
  return std::move(canvas).Finish();
}

}  // namespace

std::vector<double> Ticks(Interval interval, int count) {
  const double rough = (interval.high - interval.low) / std::max(count, 1);
  if (!std::isnormal(rough)) return {};
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double ratio = rough / decade;
  const double step = decade * (ratio < 1.5 ? 1 : ratio < 3.2 ? 2 : ratio < 7 ? 5 : 10);
  std::vector<double> ticks;
  const auto last = static_cast<int64_t>(std::floor(interval.high / step + 1e-9));
  for (auto i = static_cast<int64_t>(std::ceil(interval.low / step - 1e-9)); i <= last; ++i) {
    ticks.push_back(static_cast<double>(i) * step);
  }
  return ticks;
}

absl::Status CheckPlottable(const TensorType& type) {
  if (type.elements() == 0) return Invalid(ToString(type), " has nothing to draw");
  if (const int64_t panels = PanelCount(DrawnShape(type.shape)); panels > kMaxPanels) {
    return Invalid(ToString(type), " would be ", panels, " panels, and a picture has at most ",
                   kMaxPanels, "; slice it, or save it as .npy");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Plot(const Tensor& given, const PlotStyle& style,
                                 PictureFormat format) {
  WK_RETURN_IF_ERROR(CheckPlottable(given.type()));
  if (style.points) return PlotPoints(given, style, format);
  const Tensor tensor = style.decibels ? InDecibels(given) : given;
  const Shape shape = DrawnShape(tensor.shape());
  const int panels = static_cast<int>(PanelCount(shape));
  const Box first = PanelFor(shape, style.photo);
  const int pitch = static_cast<int>(first.bottom()) + kBelowPanel;
  const Interval range = FiniteRange(tensor);
  const std::string value = IsComplex(tensor.dtype()) ? style.value + " (magnitude)" : style.value;

  Canvas canvas(format, kPageWidth, panels * pitch);
  for (int panel = 0; panel < panels; ++panel) {
    const Box box = {first.left, first.top + panel * pitch, first.width, first.height};
    if (shape.size() == 1 ||
        (style.curves && shape.size() == 2 && shape[0] <= std::ssize(kCurveColours))) {
      const double margin = (range.high - range.low) / 25;
      const Interval wider = {range.low - margin, range.high + margin};
      for (int64_t row = 0; row < Elements(shape) / shape.back(); ++row)
        DrawCurve(canvas, box, tensor, row, shape.back(), wider);
      DrawAxis(canvas, box, Side::kLeft, wider, value);
    } else {
      DrawImage(canvas, box, tensor, panel, range, style.photo);
      DrawElementAxis(canvas, box, Side::kLeft, style.y, shape.end()[-2], style.photo);
      DrawColourBar(canvas, box, range, value, style.photo);
    }
    DrawElementAxis(canvas, box, Side::kBottom, style.x, shape.back());
    canvas.Outline(box);
    canvas.Text(panels == 1 ? style.title : absl::StrCat(style.title, " [", panel, "]"),
                {box.left + box.width / 2, box.top - 20}, {.size = 17});
  }
  return std::move(canvas).Finish();
}

}  // namespace wavekiln
