#include "report/chart_gantt.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "io/xml_text.hpp"

namespace rq {
namespace {

constexpr ValueClass kWaitClasses[] = {
    {0, "no wait", "#9ec9e2"},
    {10, "up to 10 s", "#5aa5cf"},
    {60, "up to a minute", "#2f7fb5"},
    {600, "up to 10 minutes", "#39a188"},
    {3600, "up to an hour", "#e3c545"},
    {6 * 3600, "up to 6 hours", "#ec9432"},
    {86400, "up to a day", "#d6512b"},
    {std::numeric_limits<double>::infinity(), "over a day", "#7d1a3a"}};
constexpr std::string_view kEvictedColour = "#555555";
constexpr std::size_t kEvicted = std::size(kWaitClasses);

constexpr std::size_t kMaxBoxes = 1500;
constexpr std::int64_t kColumns = 1760;
constexpr std::int64_t kMaxLines = 320;

/// Some neighbouring lanes, for a time.
struct Box {
  std::size_t job;
  double start;
  double end;
  Idset::Range lanes;
  /// A wait class, or kEvicted.
  std::size_t colour;
};

/// Draws one band. Its rows are the lanes that were ever used, since on a large and quiet machine
/// the others would leave nothing to see.
class Gantt {
 public:
  Gantt(const Trace& trace, const ScenarioRun& run, const ScenarioRun::Band& band, Period period)
      : trace_(trace), run_(run), band_(band), period_(period) {
    for_each_box([&](const Box& box) {
      ++boxes_;
      used_.insert(box.lanes);
      has_colour_[box.colour] = true;
    });
    for (const Idset::Range& range : used_.ranges()) {
      first_rows_.push_back(rows_);
      rows_ += range.last - range.first + 1;
    }
    height_ = std::clamp(20 * rows(), 80.0, &band == run.bands.data() ? 320.0 : 160.0);
  }

  std::int64_t lanes_used() const { return rows_; }

  std::string draw() const {
    std::vector<std::pair<std::string, std::string>> entries;
    for (std::size_t i = 0; i <= kEvicted; ++i) {
      if (!has_colour_[i]) continue;
      entries.emplace_back(i == kEvicted ? "evicted" : kWaitClasses[i].label, palette_[i + 1]);
    }
    const TimeFrame frame(period_.seconds, rows(), height_);
    return legend(entries) + frame.around(boxes_ <= kMaxBoxes ? as_boxes(frame) : as_picture(),
                                          "Gantt chart of the " + band_.name, "", 1);
  }

 private:
  static std::vector<std::string> make_palette() {
    std::vector<std::string> palette = {"#ffffff"};
    for (const ValueClass& wait : kWaitClasses) palette.emplace_back(wait.colour);
    palette.emplace_back(kEvictedColour);
    return palette;
  }

  double rows() const { return static_cast<double>(rows_); }

  /// The bottom and the top of a box, in rows.
  std::pair<double, double> rows_of(const Box& box) const {
    const std::vector<Idset::Range>& ranges = used_.ranges();
    const auto range = std::ranges::lower_bound(ranges, box.lanes.first, {}, &Idset::Range::last);
    const std::int64_t shift = first_rows_[range - ranges.begin()] - range->first;
    return {box.lanes.first + shift, box.lanes.last + 1 + shift};
  }

  template <typename Visit>
  void for_each_box(Visit visit) const {
    const auto visit_run = [&](std::size_t job, double start, double end, const Idset& lanes,
                               std::size_t colour) {
      // Jobs from around a window are cut to it.
      start = std::max(start, period_.origin);
      end = std::min(end, period_.origin + period_.seconds);
      if (end < start) return;
      for (const Idset::Range& range : lanes.ranges()) {
        const Idset::Range part{std::max(range.first, band_.first),
                                std::min(range.last, band_.first + band_.count - 1)};
        if (part.first > part.last) continue;
        visit(Box{job, start - period_.origin, end - period_.origin, part, colour});
      }
    };
    for (std::size_t index = 0; index < run_.jobs.size(); ++index) {
      const ScenarioRun::Job& job = run_.jobs[index];
      if (job.end < 0) continue;
      const double wait = job.start - static_cast<double>(trace_.jobs[index].submit);
      visit_run(index, job.start, job.end, job.lanes,
                job.ran_to_its_end() ? class_of(kWaitClasses, wait) : kEvicted);
    }
    for (const LostRun& lost : run_.lost_runs) {
      visit_run(lost.job, static_cast<double>(lost.start), static_cast<double>(lost.end),
                lost.leaves, kEvicted);
    }
  }

  std::string as_boxes(const TimeFrame& frame) const {
    std::string boxes = "<g class=\"boxes\">";
    for_each_box([&](const Box& box) {
      const auto [bottom, top] = rows_of(box);
      boxes += fmt::format(
          "<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" fill=\"{}\">"
          "<title>{}: {:.0f} to {:.0f} s</title></rect>\n",
          frame.x(box.start), frame.y(top), std::max(frame.x(box.end) - frame.x(box.start), 0.8),
          std::max(frame.y(bottom) - frame.y(top), 0.8), palette_[box.colour + 1],
          xml_escaped(shortened(trace_.name(box.job), 100)), box.start + period_.origin,
          box.end + period_.origin);
    });
    return boxes + "</g>";
  }

  /// The pixels whose centres lie in a stretch or, if there is none, perhaps the nearest.
  static std::pair<std::int64_t, std::int64_t> pixels_in(double from, double to, double whole,
                                                         std::int64_t count, bool at_least_one) {
    const auto first_centre = [&](double at) {
      const double place = std::ceil(at / whole * static_cast<double>(count) - 0.5);
      return static_cast<std::int64_t>(std::clamp(place, 0.0, static_cast<double>(count)));
    };
    const std::int64_t first = first_centre(from);
    const std::int64_t end = first_centre(to);
    if (first < end || !at_least_one) return {first, end};
    return {std::min(first, count - 1), std::min(first + 1, count)};
  }

  std::vector<std::uint8_t> paint(bool shows_every_box) const {
    const std::int64_t lines = std::min(rows_, kMaxLines);
    std::vector<std::uint8_t> pixels(lines * kColumns);
    for_each_box([&](const Box& box) {
      const auto [left, right] =
          pixels_in(box.start, box.end, period_.seconds, kColumns, shows_every_box);
      if (left == right) return;
      const auto [bottom, top] = rows_of(box);
      const auto [first, end] = pixels_in(bottom, top, rows(), lines, shows_every_box);
      for (std::int64_t line = first; line < end; ++line) {
        std::fill_n(pixels.begin() + (lines - 1 - line) * kColumns + left, right - left,
                    box.colour + 1);
      }
    });
    return pixels;
  }

  /// A pixel shows the job at its centre, so that a colour's area is true to its share. Where that
  /// leaves the picture nearly blank, each job gets a pixel at least.
  std::string as_picture() const {
    std::vector<std::uint8_t> pixels = paint(false);
    if (std::ranges::count(pixels, 0) > std::ssize(pixels) * 95 / 100) pixels = paint(true);
    return fmt::format(
        "<image x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" preserveAspectRatio=\"none\" "
        "href=\"{}\"/>\n",
        TimeFrame::kLeft, TimeFrame::kTop, TimeFrame::kRight - TimeFrame::kLeft, height_,
        png_address(pixels, kColumns, palette_));
  }

  const Trace& trace_;
  const ScenarioRun& run_;
  const ScenarioRun::Band& band_;
  Period period_;
  /// The background, the wait classes, and the evicted.
  std::vector<std::string> palette_ = make_palette();
  std::array<bool, kEvicted + 1> has_colour_ = {};
  std::size_t boxes_ = 0;
  Idset used_;
  /// For each range of `used_`.
  std::vector<std::int64_t> first_rows_;
  std::int64_t rows_ = 0;
  double height_ = 0;
};

}  // namespace

std::span<const ValueClass> wait_classes() { return kWaitClasses; }

GanttChart gantt_chart(const Trace& trace, const ScenarioRun& run, const ScenarioRun::Band& band,
                       Period period) {
  const Gantt gantt(trace, run, band, period);
  return {gantt.lanes_used(), gantt.lanes_used() > 0 ? gantt.draw() : ""};
}

}  // namespace rq
