// A Slurm site made of texts, and questions to it.
#pragma once

#include <gtest/gtest.h>

#include "report/answers.hpp"
#include "site/site.hpp"
#include "slurm/values.hpp"
#include "t/support/program.hpp"
#include "t/support/refusal.hpp"

namespace rq::test {

inline constexpr const char* kNoon = "2025-03-10T12:00:00";

/// Four nodes of four cores and 8000 MiB, in one partition that may be given more settings.
inline std::string four_nodes(const std::string& settings = "", const std::string& partition = "") {
  return settings + "\nDefMemPerCPU=1000\nNodeName=n[1-4] CPUs=4 RealMemory=8000\n" +
         "PartitionName=all Nodes=ALL Default=YES DefaultTime=60 " + partition + "\n";
}

class SlurmSession {
 public:
  explicit SlurmSession(const std::string& conf, const std::vector<std::string>& state = {},
                        const std::string& topology = "", const std::string& gres = "") {
    scratch_file("topology.conf", topology);
    scratch_file("gres.conf", gres);
    SiteOptions options{.load_file = scratch_file("slurm.conf", conf),
                        .now = slurm::parse_date(kNoon),
                        .user = "ann"};
    for (const std::string& text : state) {
      options.state_files.push_back(
          scratch_file("state" + std::to_string(options.state_files.size()), text));
    }
    site = Site::open(options, nullptr, warnings);
  }

  Jobspec typed(const std::string& options) const {
    return {.name = no_script_, .sbatch = options};
  }
  slurm::Advice advice(const std::string& options, const std::string& user = "") {
    return *site->explain(typed(options), {.user = user}).slurm;
  }
  /// "now n[1-2] 8", "3600 n1 1 Resources", "blocked PartitionTimeLimit", "never ..." or "unknown".
  std::string ask(const std::string& options, const std::string& user = "") {
    const slurm::Advice got = advice(options, user);
    if (!got.doubts.empty()) return "unknown";
    if (!got.start) return std::string(verdict_name(got.likely)) + " " + got.reason.slurm;
    return (*got.start == got.now ? "now" : std::to_string(*got.start - got.now)) + " " +
           slurm::hosts_text(got.placement->nodes) + " " + std::to_string(got.placement->cpus) +
           (got.reason.slurm.empty() ? "" : " " + got.reason.slurm);
  }
  JobId submit(const std::string& options, const std::string& user = "", Time runtime = 0) {
    return site->submit(typed(options), {.user = user}, runtime).id;
  }
  void advance(std::optional<Time> seconds) { site->advance(seconds, std::atomic<bool>()); }
  slurm::QueueRow row(JobId id) { return site->queue(std::vector{id}).slurm->rows.front(); }

  Warnings warnings;
  std::unique_ptr<Site> site;

 private:
  std::string no_script_;
};

/// An error without the scratch folder.
template <typename Action>
std::string error_of(Action action) {
  const std::string text = refusal(action);
  return text.starts_with(scratch_path("")) ? text.substr(scratch_path("").size()) : text;
}

}  // namespace rq::test
