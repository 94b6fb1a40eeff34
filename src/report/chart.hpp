#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

// Charts as SVG for an HTML page. All text is escaped here.
namespace rq {

/// "3.2 hours", in the unit that suits it or, if that is longer, `longest`.
std::string rough_duration(double seconds, double longest = 0);

/// "#rrggbb", from a set that colour-blind readers can tell apart.
std::string chart_colour(std::size_t index);

/// At most `most` bytes of it, and an ellipsis for the rest.
std::string shortened(std::string_view text, std::size_t most);

/// The values above the class before it, and up to this.
struct ValueClass {
  double up_to;
  std::string_view label;
  std::string_view colour;
};

/// The last class must reach to infinity.
inline std::size_t class_of(std::span<const ValueClass> classes, double value) {
  return std::ranges::lower_bound(classes, value, {}, &ValueClass::up_to) - classes.begin();
}

/// The part of a trace's clock that a chart shows.
struct Period {
  double origin;
  double seconds;
};

struct Series {
  std::string name;
  std::vector<double> values;
};

/// The axes of a chart over time, and where a point falls in it.
class TimeFrame {
 public:
  static constexpr double kWidth = 960;
  static constexpr double kLeft = 60;
  static constexpr double kRight = 940;
  static constexpr double kTop = 12;

  TimeFrame(double seconds, double most, double height);

  double x(double seconds) const { return kLeft + (kRight - kLeft) * seconds / seconds_; }
  double y(double value) const { return kTop + height_ * (1 - value / most_); }
  /// The whole chart, with `content` over its grid. `suffix` follows each number of the y axis,
  /// and those are at least `least_step` apart.
  std::string around(std::string_view content, std::string_view title, std::string_view suffix,
                     double least_step = 0) const;

 private:
  double seconds_;
  double most_;
  double height_;
};

/// Each series has equally many values, which are of equal steps through `seconds`.
std::string time_chart(std::string_view title, std::span<const Series> series, double seconds,
                       bool in_percent);

struct Bar {
  std::string label;
  double value;
  /// The value as it is to be shown.
  std::string text;
  /// A whisker is drawn between these if they differ.
  double least = 0;
  double most = 0;
  std::string colour = chart_colour(0);
};

/// Bars that lie one below another. One without a label lies against the one above.
std::string bar_chart(std::string_view title, std::span<const Bar> bars);

struct CurvePoint {
  double x;
  double y;
  bool passes;
  bool is_answer;
  /// Shown under the pointer.
  std::string text;
};

/// A line through the points, which go by rising x and have no y below 0, and one across at the
/// bound. Values of very different sizes get a logarithmic axis.
std::string curve_chart(std::string_view title, std::string_view x_label,
                        std::span<const CurvePoint> points, double bound);

/// Names with their colours.
std::string legend(std::span<const std::pair<std::string, std::string>> entries);

/// A data: address of a PNG. Each pixel indexes the palette's "#rrggbb"; index 0 is transparent.
std::string png_address(std::span<const std::uint8_t> pixels, std::uint32_t width,
                        std::span<const std::string> palette);

}  // namespace rq
