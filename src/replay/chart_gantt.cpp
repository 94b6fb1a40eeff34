#include "replay/chart_gantt.hpp"

#include <fmt/core.h>

#include <cmath>

#include "formats/xml_text.hpp"

namespace rq {
namespace {

constexpr WaitClass kWaitClasses[] = {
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

constexpr double kHeight = 320;
constexpr std::size_t kMaxBoxes = 1500;
constexpr std::int64_t kColumns = 1760;
constexpr std::int64_t kMaxRows = 320;

/// Some neighbouring lanes, for a time.
struct Box {
  std::size_t job;
  double start;
  double end;
  Idset::Range lanes;
  /// A wait class, or kEvicted.
  std::size_t colour;
};

class Gantt {
 public:
  Gantt(const Trace& trace, const ScenarioRun& run, double origin, double seconds)
      : trace_(trace),
        run_(run),
        origin_(origin),
        seconds_(seconds),
        frame_(seconds, lanes(), kHeight) {}

  std::string draw() const {
    std::size_t boxes = 0;
    std::vector<bool> is_used(palette_.size());
    for_each_box([&](const Box& box) {
      ++boxes;
      is_used[box.colour] = true;
    });
    std::vector<std::pair<std::string, std::string>> entries;
    for (std::size_t i = 0; i <= kEvicted; ++i) {
      if (!is_used[i]) continue;
      entries.emplace_back(i == kEvicted ? "evicted" : kWaitClasses[i].label, palette_[i + 1]);
    }
    return legend(entries) +
           frame_.around(boxes <= kMaxBoxes ? as_boxes() : as_picture(), "Gantt chart");
  }

 private:
  static std::vector<std::string> make_palette() {
    std::vector<std::string> palette = {"#ffffff"};
    for (const WaitClass& wait : kWaitClasses) palette.emplace_back(wait.colour);
    palette.emplace_back(kEvictedColour);
    return palette;
  }

  double lanes() const { return static_cast<double>(std::max<std::int64_t>(run_.lane_count, 1)); }

  template <typename Visit>
  void for_each_box(Visit visit) const {
    for (std::size_t index = 0; index < run_.jobs.size(); ++index) {
      const ScenarioRun::Job& job = run_.jobs[index];
      if (job.end < 0) continue;
      const double wait = job.start - static_cast<double>(trace_.jobs[index].submit);
      const std::size_t colour = job.ran_to_its_end() ? wait_class_of(wait) : kEvicted;
      for (const Idset::Range& range : job.lanes.ranges()) {
        visit(Box{index, job.start - origin_, job.end - origin_, range, colour});
      }
    }
    for (const LostRun& lost : run_.lost_runs) {
      for (const Idset::Range& range : lost.leaves.ranges()) {
        visit(Box{lost.job, static_cast<double>(lost.start) - origin_,
                  static_cast<double>(lost.end) - origin_, range, kEvicted});
      }
    }
  }

  std::string as_boxes() const {
    constexpr std::size_t kMaxNameBytes = 100;
    std::string boxes = "<g class=\"boxes\">";
    for_each_box([&](const Box& box) {
      const double top = frame_.y(static_cast<double>(box.lanes.last + 1));
      boxes += fmt::format(
          "<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" fill=\"{}\">"
          "<title>{}: {:.0f} to {:.0f} s</title></rect>\n",
          frame_.x(box.start), top, std::max(frame_.x(box.end) - frame_.x(box.start), 0.5),
          std::max(frame_.y(static_cast<double>(box.lanes.first)) - top, 0.5),
          palette_[box.colour + 1], xml_escaped(trace_.name(box.job).substr(0, kMaxNameBytes)),
          box.start + origin_, box.end + origin_);
    });
    return boxes + "</g>";
  }

  /// A pixel shows the job at its centre, so that a colour's area is true to its share.
  std::string as_picture() const {
    const std::int64_t rows = std::min(run_.lane_count, kMaxRows);
    const auto first_centre = [](double at, double whole, std::int64_t count) {
      const double place = std::ceil(at / whole * static_cast<double>(count) - 0.5);
      return static_cast<std::int64_t>(std::clamp(place, 0.0, static_cast<double>(count)));
    };
    std::vector<std::uint8_t> pixels(rows * kColumns);
    for_each_box([&](const Box& box) {
      const std::int64_t left = first_centre(box.start, seconds_, kColumns);
      const std::int64_t right = first_centre(box.end, seconds_, kColumns);
      if (left == right) return;
      const std::int64_t end = first_centre(static_cast<double>(box.lanes.last + 1), lanes(), rows);
      for (auto row = first_centre(static_cast<double>(box.lanes.first), lanes(), rows); row < end;
           ++row) {
        std::fill_n(pixels.begin() + (rows - 1 - row) * kColumns + left, right - left,
                    box.colour + 1);
      }
    });
    return fmt::format(
        "<image x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" preserveAspectRatio=\"none\" "
        "href=\"{}\"/>\n",
        TimeFrame::kLeft, TimeFrame::kTop, TimeFrame::kRight - TimeFrame::kLeft, kHeight,
        png_address(pixels, kColumns, palette_));
  }

  const Trace& trace_;
  const ScenarioRun& run_;
  double origin_;
  double seconds_;
  TimeFrame frame_;
  /// The background, the wait classes, and the evicted.
  std::vector<std::string> palette_ = make_palette();
};

}  // namespace

std::span<const WaitClass> wait_classes() { return kWaitClasses; }

std::size_t wait_class_of(double seconds) {
  return std::ranges::lower_bound(kWaitClasses, seconds, {}, &WaitClass::up_to) - kWaitClasses;
}

std::string gantt_chart(const Trace& trace, const ScenarioRun& run, double origin, double seconds) {
  return Gantt(trace, run, origin, seconds).draw();
}

}  // namespace rq
