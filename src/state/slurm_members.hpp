// The names in a saved file of what Slurm's controller knows.
#pragma once

#include "io/members.hpp"
#include "slurm/control/progress.hpp"

namespace rq {

template <>
inline constexpr auto kNames<slurm::Job::State> = std::array<std::string_view, 6>{
    "PENDING", "RUNNING", "COMPLETED", "TIMEOUT", "CANCELLED", "PREEMPTED"};
template <>
inline constexpr auto kNames<slurm::Job::Wait> =
    std::array<std::string_view, 5>{"untried", "priority", "resources", "limit", "nodes_away"};

template <>
inline constexpr auto kMembers<slurm::NodeShare> = [] {
  using T = slurm::NodeShare;
  return std::tuple{Named{"node", &T::node}, Named{"cores", &T::cores}, Named{"memory", &T::memory},
                    Named{"gres", &T::gres}, Named{"cpus", &T::cpus}};
}();

template <>
inline constexpr auto kMembers<slurm::JobProgress> = [] {
  using T = slurm::JobProgress;
  return std::tuple{Named{"id", &T::id},
                    Named{"state", &T::state},
                    Named{"wait", &T::wait},
                    Named{"preemptions", &T::preemptions},
                    Named{"begin", &T::begin},
                    Named{"accrue", &T::accrue},
                    Named{"start", &T::start},
                    Named{"deadline", &T::deadline},
                    Named{"end", &T::end},
                    Named{"partition", &T::bid},
                    Named{"allocation", &T::allocation},
                    Named{"tres", &T::tres},
                    Named{"priorities", &T::places}};
}();

template <>
inline constexpr auto kMembers<slurm::FairShare::Meter> = [] {
  using T = slurm::FairShare::Meter;
  return std::tuple{Named{"usage", &T::usage}, Named{"rate", &T::rate},
                    Named{"read_at", &T::read_at}};
}();

template <>
inline constexpr auto kMembers<slurm::Progress> = [] {
  using T = slurm::Progress;
  return std::tuple{Named{"jobs", &T::jobs},
                    Named{"parked", &T::parked},
                    Named{"meters", &T::meters},
                    Named{"factors", &T::factors},
                    Named{"last_id", &T::last_id},
                    Named{"next_release", &T::next_release},
                    Named{"reviewed_at", &T::reviewed_at},
                    Named{"acted_at", &T::acted_at},
                    Named{"last_backfill", &T::last_backfill},
                    Named{"next_full_pass", &T::next_full_pass},
                    Named{"wants_main", &T::wants_main},
                    Named{"wants_backfill", &T::wants_backfill},
                    Named{"contended", &T::is_contended}};
}();

}  // namespace rq
