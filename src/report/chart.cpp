#include "report/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "io/xml_text.hpp"

namespace rq {
namespace {

/// Okabe and Ito's.
constexpr std::string_view kColours[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                         "#56b4e9", "#d55e00", "#7f7f7f", "#b8ad1e"};

/// 1, 2 or 5 times a power of ten, such that there are at most about `ticks`.
double tick_step(double range, int ticks) {
  const double power = std::pow(10, std::floor(std::log10(range / ticks)));
  for (const double step : {power, 2 * power, 5 * power}) {
    if (range / step <= ticks) return step;
  }
  return 10 * power;
}

std::pair<double, std::string_view> time_unit(double seconds) {
  if (seconds > 4 * 86400) return {86400, "days"};
  if (seconds > 4 * 3600) return {3600, "hours"};
  if (seconds > 600) return {60, "minutes"};
  return {1, "seconds"};
}

std::string svg(double width, double height, std::string_view title, std::string_view content) {
  return fmt::format("<svg viewBox=\"0 0 {} {}\" role=\"img\" aria-label=\"{}\">\n{}</svg>\n",
                     width, height, xml_escaped(title), content);
}

std::string text_at(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\">{}</text>\n", x, y, anchor,
                     xml_escaped(text));
}

}  // namespace

std::string shortened(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  return std::string(cut_to_bytes(text, most)) + "\u2026";
}

std::string rough_duration(double seconds, double longest) {
  if (std::isnan(seconds)) return "-";
  const auto [unit, name] = time_unit(std::max(seconds, longest));
  return fmt::format("{:.{}f} {}", seconds / unit, seconds / unit < 100 ? 1 : 0, name);
}

std::string chart_colour(std::size_t index) {
  return std::string(kColours[index % std::size(kColours)]);
}

TimeFrame::TimeFrame(double seconds, double most, double height)
    : seconds_(seconds > 0 ? seconds : 1), most_(most > 0 ? most : 1), height_(height) {}

std::string TimeFrame::around(std::string_view content, std::string_view title,
                              std::string_view suffix, double least_step) const {
  std::string grid;
  const double rise = std::max(tick_step(most_, 6), least_step);
  for (int tick = 0; tick * rise <= most_ * 1.0001; ++tick) {
    grid +=
        fmt::format("<path class=\"grid\" d=\"M{} {:.1f}H{}\"/>", kLeft, y(tick * rise), kRight);
    grid += text_at(kLeft - 6, y(tick * rise) + 4, "end",
                    fmt::format("{:.10g}{}", tick * rise, suffix));
  }
  const auto [unit, unit_name] = time_unit(seconds_);
  const double step = tick_step(seconds_ / unit, 12);
  for (int tick = 0; tick * step * unit <= seconds_; ++tick) {
    const double at = x(tick * step * unit);
    grid += fmt::format("<path class=\"grid\" d=\"M{:.1f} {}v{}\"/>", at, kTop, height_ + 4);
    grid += text_at(at, y(0) + 17, "middle", fmt::format("{:g}", tick * step));
  }
  grid += text_at((kLeft + kRight) / 2, y(0) + 34, "middle",
                  fmt::format("{} since the start", unit_name));
  return svg(kWidth, y(0) + 40, title, grid.append(content));
}

std::string time_chart(std::string_view title, std::span<const Series> series, double seconds,
                       bool in_percent) {
  double most = 0;
  for (const Series& one : series) most = std::max(most, std::ranges::max(one.values));
  // A machine that is nearly idle would otherwise show as an empty chart.
  most = in_percent && most > 25 ? std::max(most, 100.0) : most * 1.05;
  const TimeFrame frame(seconds, most, 170);
  std::string lines;
  std::vector<std::pair<std::string, std::string>> entries;
  for (const Series& one : series) {
    const std::string& colour = entries.emplace_back(one.name, chart_colour(entries.size())).second;
    std::string steps;
    for (std::size_t i = 0; i < one.values.size(); ++i) {
      const double end =
          seconds * static_cast<double>(i + 1) / static_cast<double>(one.values.size());
      steps += fmt::format("V{:.1f}H{:.1f}", frame.y(one.values[i]), frame.x(end));
    }
    lines += fmt::format(
        "<path d=\"M{0} {1}{2}V{1}\" stroke=\"{3}\" fill=\"{3}\" fill-opacity=\"{4}\"/>\n",
        frame.x(0), frame.y(0), steps, colour, series.size() == 1 ? 0.25 : 0.08);
  }
  return legend(entries) + frame.around(lines, title, in_percent ? "%" : "");
}

std::string bar_chart(std::string_view title, std::span<const Bar> bars) {
  constexpr double kStart = 190;
  constexpr double kLength = 180;
  constexpr double kPitch = 22;
  double most = 0;
  for (const Bar& bar : bars) most = std::max({most, bar.value, bar.most});
  const double scale = most > 0 ? kLength / most : 0;
  std::string content;
  double top = 2;
  for (const Bar& bar : bars) {
    if (bar.label.empty()) top -= kPitch - 17;
    content += text_at(kStart - 8, top + 12, "end", shortened(bar.label, 28));
    content += fmt::format(
        "<rect x=\"{}\" y=\"{}\" width=\"{:.1f}\" height=\"16\" "
        "fill=\"{}\"><title>{}</title></rect>",
        kStart, top, bar.value * scale, bar.colour, xml_escaped(bar.label));
    if (bar.least != bar.most) {
      content += fmt::format("<path class=\"whisker\" d=\"M{:.1f} {}v8m0-4H{:.1f}m0-4v8\"/>",
                             kStart + bar.least * scale, top + 4, kStart + bar.most * scale);
    }
    content +=
        text_at(kStart + std::max(bar.value, bar.most) * scale + 6, top + 12, "start", bar.text);
    top += kPitch;
  }
  return svg(TimeFrame::kWidth / 2, top, title, content);
}

std::string curve_chart(std::string_view title, std::string_view x_label,
                        std::span<const CurvePoint> points, double bound) {
  constexpr double kHeight = 260;
  constexpr double kLeft = 80;
  const double most = std::max({bound, std::ranges::max(points, {}, &CurvePoint::y).y, 1e-9});
  const bool is_logarithmic = most > 20 * std::max(bound, 5.0);
  const auto rise = [&](double value) { return is_logarithmic ? std::log10(1 + value) : value; };
  const double first = points.front().x;
  const double width = points.back().x > first ? points.back().x - first : 1;
  const auto x = [&](double value) {
    return kLeft + (TimeFrame::kRight - kLeft) * (value - first) / width;
  };
  const auto y = [&](double value) {
    return TimeFrame::kTop + kHeight * (1 - rise(value) / rise(most));
  };
  const auto across = [&](double value, std::string_view style) {
    return fmt::format("<path {} d=\"M{} {:.1f}H{}\"/>", style, kLeft, y(value), TimeFrame::kRight);
  };

  std::string content;
  for (int tick = 0;; ++tick) {
    const double value =
        is_logarithmic && tick > 0 ? std::pow(10, tick) : tick * tick_step(most, 6);
    if (value > most) break;
    content += across(value, "class=\"grid\"") +
               text_at(kLeft - 8, y(value) + 4, "end", fmt::format("{:.10g}", value));
  }
  const double step = std::max(tick_step(width, 10), x_label == "price" ? 0.0 : 1.0);
  for (auto tick = std::llround(std::ceil(first / step));
       static_cast<double>(tick) * step <= first + width; ++tick) {
    const double value = static_cast<double>(tick) * step;
    content += text_at(x(value), y(0) + 20, "middle", fmt::format("{:.10g}", value));
  }
  content += text_at((kLeft + TimeFrame::kRight) / 2, y(0) + 37, "middle", x_label);
  content += across(bound, fmt::format("stroke=\"{}\" stroke-dasharray=\"6 4\"", chart_colour(6)));
  std::string line;
  std::string dots;
  for (const CurvePoint& point : points) {
    line += fmt::format("{}{:.1f} {:.1f}", line.empty() ? 'M' : 'L', x(point.x), y(point.y));
    dots += fmt::format(
        "<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{}\" fill=\"{}\"><title>{}</title></circle>\n",
        x(point.x), y(point.y), point.is_answer ? 8 : 4.5, chart_colour(point.passes ? 0 : 5),
        xml_escaped(point.text));
    if (point.is_answer) {
      const bool is_on_the_right = x(point.x) > TimeFrame::kWidth / 2;
      dots += text_at(x(point.x), std::max(y(point.y) - 14, 12.0),
                      is_on_the_right ? "end" : "start", "the answer");
    }
  }
  content += fmt::format("<path class=\"whisker\" d=\"{}\"/>\n{}", line, dots);
  const std::pair<std::string, std::string> entries[] = {{"meets every target", chart_colour(0)},
                                                         {"fails", chart_colour(5)},
                                                         {"the target", chart_colour(6)}};
  return legend(entries) + svg(TimeFrame::kWidth, y(0) + 44, title, content);
}

std::string legend(std::span<const std::pair<std::string, std::string>> entries) {
  std::string html = "<p class=\"legend\">";
  for (const auto& [name, colour] : entries) {
    html +=
        fmt::format("<span><i style=\"background:{}\"></i>{}</span> ", colour, xml_escaped(name));
  }
  return html + "</p>\n";
}

}  // namespace rq
