// The small languages of --array, --dependency and --begin.
#include <fmt/core.h>

#include "base/sorting.hpp"
#include "base/spelling.hpp"
#include "base/split.hpp"
#include "slurm/sbatch.hpp"

namespace rq::slurm {
namespace {

/// "90minutes"
Time offset_in(std::string_view text) {
  constexpr std::pair<std::string_view, Time> kUnits[] = {{"seconds", 1},
                                                          {"minutes", kMinute},
                                                          {"hours", 60 * kMinute},
                                                          {"days", kDay},
                                                          {"weeks", 7 * kDay}};
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  for (const auto& [name, seconds] : kUnits) {
    if (name.starts_with(text.substr(digits))) {
      return parse_count(text.substr(0, digits), 0, kHorizon / seconds) * seconds;
    }
  }
  throw Error(quote_briefly(text) + " is not in seconds, minutes, hours, days or weeks");
}

/// "16:00", "4:30:15pm" or a word for one; in seconds since midnight.
std::optional<Time> time_of_day(std::string_view text) {
  constexpr std::pair<std::string_view, Time> kHours[] = {
      {"midnight", 0}, {"elevenses", 11}, {"noon", 12}, {"fika", 15}, {"teatime", 16}};
  for (const auto& [name, hour] : kHours) {
    if (text == name) return hour * 60 * kMinute;
  }
  if (text.find(':') > 2) return std::nullopt;
  const bool is_pm = text.ends_with("pm");
  const bool has_half = is_pm || text.ends_with("am");
  if (has_half) text = trim(text.substr(0, text.size() - 2), " ");
  Time hour = parse_count(take_until(text, ':'), 0, has_half ? 12 : 23);
  if (has_half) hour = hour % 12 + (is_pm ? 12 : 0);
  const Time minutes = hour * 60 + parse_count(take_until(text, ':'), 0, 59);
  return minutes * kMinute + (text.empty() ? 0 : parse_count(text, 0, 59));
}

}  // namespace

JobArray parse_array(std::string_view text) {
  JobArray array;
  const std::string_view ranges = trim(take_until(text, '%'), "[]");
  if (!text.empty()) array.throttle = parse_count(text);
  for (std::string_view range : split(ranges, ",")) {
    std::string_view ends = take_until(range, ':');
    const Amount step = range.empty() ? 1 : parse_count(range, 1);
    const bool has_end = ends.find('-') != std::string_view::npos;
    const Amount first = parse_count(take_until(ends, '-'));
    const Amount last = has_end ? parse_count(ends, first) : first;
    if ((last - first) / step + std::ssize(array.tasks) >= kMaxJobs) {
      throw Error(fmt::format("an array may have at most {} tasks", kMaxJobs));
    }
    for (Amount task = first; task <= last; task += step) array.tasks.push_back(task);
  }
  if (array.tasks.empty()) throw Error("the array has no task");
  sort_without_repeats(array.tasks);
  return array;
}

Dependency parse_dependency(std::string_view text) {
  constexpr std::string_view kKinds[] = {"after",     "afterany",  "afterok",         "afternotok",
                                         "aftercorr", "singleton", "afterburstbuffer"};
  Dependency dependency{.is_any = text.find('?') != std::string_view::npos};
  if (dependency.is_any && text.find(',') != std::string_view::npos) {
    throw Error("conditions are joined by ',' or by '?', but not by both");
  }
  for (std::string_view item : split(text, ",?")) {
    const bool has_failed = item.ends_with("(failed)");
    item = item.substr(0, item.find('('));
    std::size_t index = Dependency::kAfterAny;
    if (!parse_integer(item)) {
      index = check_choice("dependency", lower_case(take_until(item, ':')), kKinds);
    }
    const Dependency::Kind kind = has_failed ? Dependency::kFailed
                                  : index > Dependency::kSingleton
                                      ? Dependency::kAfterAny
                                      : static_cast<Dependency::Kind>(index);
    if (index == Dependency::kSingleton) {
      dependency.conditions.push_back({kind});
      continue;
    }
    if (trim(item, ":").empty()) throw Error("a dependency names no job");
    for (std::string_view delay : split(item, ":")) {
      std::string_view task = take_until(delay, '+');
      const Amount job = parse_count(take_until(task, '_'));
      dependency.conditions.push_back({kind, job,
                                       task.empty() || task == "*" ? -1 : parse_count(task),
                                       delay.empty() ? 0 : parse_count(delay) * kMinute});
    }
  }
  return dependency;
}

Time parse_begin(std::string_view text, Time now) {
  const std::string word = lower_case(text);
  const Time midnight = now - now % kDay;
  if (word == "now") return now;
  if (word.starts_with("now+")) return now + offset_in(std::string_view(word).substr(4));
  if (word == "today" || word == "tomorrow") return midnight + (word == "today" ? 0 : kDay);
  if (const std::optional<Time> time = time_of_day(word)) {
    return midnight + *time + (midnight + *time < now ? kDay : 0);
  }
  return parse_date(text);
}

}  // namespace rq::slurm
