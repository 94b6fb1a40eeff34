// What the service tells Prometheus of its requests, machine and pods.
#pragma once

#include "live/mirror.hpp"

namespace rq::service {

/// Writes Prometheus's text format.
class Exposition {
 public:
  /// Starts a metric, whose name gets our prefix.
  Exposition& metric(std::string_view name, std::string_view type, std::string_view help);
  /// `labels` are from `label`, joined by commas.
  Exposition& sample(double value, std::string_view labels = "", std::string_view suffix = "");
  Exposition& summary(const Timings& timings, const std::string& labels);
  static std::string label(std::string_view name, std::string_view value);

  std::string take() { return std::move(text_); }

 private:
  std::string name_;
  std::string text_;
};

/// The requests that have been answered, for any thread.
class Traffic {
 public:
  /// `path` is one of a few literals, so that no client can make this grow.
  void add(std::string_view path, int status, double seconds);
  void write(Exposition& out) const;

 private:
  struct Tally {
    std::map<int, std::uint64_t> by_status;
    Timings timings;
  };

  mutable std::mutex mutex_;
  std::map<std::string_view, Tally> by_path_;
};

void write_metrics(Site& site, Exposition& out);
void write_metrics(Mirror& mirror, Exposition& out);

}  // namespace rq::service
