#include "service/metrics.hpp"

#include <fmt/core.h>

namespace rq::service {

Exposition& Exposition::metric(std::string_view name, std::string_view type,
                               std::string_view help) {
  name_ = fmt::format("resource_query_{}", name);
  text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
  return *this;
}

Exposition& Exposition::sample(double value, std::string_view labels, std::string_view suffix) {
  text_.append(name_).append(suffix);
  if (!labels.empty()) text_ += fmt::format("{{{}}}", labels);
  text_ += fmt::format(" {}\n", value);
  return *this;
}

Exposition& Exposition::summary(const Timings& timings, const std::string& labels) {
  for (const double quantile : {0.5, 0.99}) {
    sample(timings.percentile(quantile), fmt::format("{},quantile=\"{}\"", labels, quantile));
  }
  const auto count = static_cast<double>(timings.count());
  return sample(timings.mean() * count, labels, "_sum").sample(count, labels, "_count");
}

std::string Exposition::label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char c : value) {
    if (c == '\\' || c == '"' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

void Traffic::add(std::string_view path, int status, double seconds) {
  const std::lock_guard lock(mutex_);
  Tally& tally = by_path_[path];
  ++tally.by_status[status];
  tally.timings.add(seconds);
}

void Traffic::write(Exposition& out) const {
  const std::lock_guard lock(mutex_);
  out.metric("requests_total", "counter", "Requests answered.");
  for (const auto& [path, tally] : by_path_) {
    for (const auto& [status, count] : tally.by_status) {
      out.sample(count, fmt::format("{},code=\"{}\"", Exposition::label("path", path), status));
    }
  }
  out.metric("request_seconds", "summary", "From having a request's body to having the reply.");
  for (const auto& [path, tally] : by_path_) {
    out.summary(tally.timings, Exposition::label("path", path));
  }
}

void write_metrics(Site& site, Exposition& out) {
  out.metric("match_seconds", "summary", "The time to match a job, or to plan a pod or a gang.");
  out.summary(site.statistics().placed, Exposition::label("result", "placed"));
  out.summary(site.statistics().failed, Exposition::label("result", "failed"));
  out.metric("bookings", "gauge", "Jobs and pods that hold resources.");
  out.sample(site.engine().ledger().bookings().size());

  const std::vector<TypeUse> uses = use_by_type(site.engine());
  const auto write = [&](Amount TypeUse::*amount) {
    for (const TypeUse& use : uses) {
      out.sample(use.*amount,
                 Exposition::label("type", use.type) + ',' + Exposition::label("unit", use.unit));
    }
  };
  out.metric("resource_used", "gauge", "Units that are booked now.");
  write(&TypeUse::used);
  out.metric("resource_capacity", "gauge", "Units that exist.");
  write(&TypeUse::total);
}

void write_metrics(Mirror& mirror, Exposition& out) {
  out.metric("pods", "gauge", "Pods by state.");
  for (std::size_t state = 0; state < kPodStateNames.size(); ++state) {
    out.sample(mirror.cluster().count(static_cast<PodState>(state)),
               Exposition::label("state", kPodStateNames[state]));
  }
  out.metric("refused_gangs", "gauge", "Gangs, and pods without one, that wait to be retried.");
  out.sample(mirror.placer().reasons().size());
  out.metric("writes_total", "counter", "Calls that were made for pods, by what came of them.");
  for (const auto& [outcome, count] : mirror.writes()) {
    out.sample(count,
               fmt::format("{},code=\"{}\"", Exposition::label("kind", kWriteNames[outcome.first]),
                           outcome.second));
  }
}

}  // namespace rq::service
