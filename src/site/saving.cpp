// Writes a site down as plain values. resuming.cpp is the way back.
#include "io/gzip.hpp"
#include "io/output_file.hpp"
#include "site/slurm_site.hpp"
#include "site/sources.hpp"
#include "state/bookings.hpp"
#include "state/format.hpp"
#include "state/submitted.hpp"

namespace rq {
namespace {

saved::Timings saved_timings(const Timings& timings) {
  return {timings.min(),
          timings.max(),
          timings.sum(),
          {timings.buckets().begin(), timings.buckets().end()}};
}

}  // namespace

saved::Instance Site::saved_instance(saved::ClusterWriter& cluster) {
  saved::Instance instance;
  instance.name = name_;
  instance.lease = lease_;
  saved::save_engine(whole_engine(), cluster, instance);
  instance.jobs.reserve(jobs_.all().size());
  for (const auto& [id, job] : jobs_.all()) {
    instance.jobs.push_back(
        {id, job.start, job.source, job.name, job.match_seconds, job.state, job.has_ended});
  }
  instance.ended.assign(jobs_.ended().begin(), jobs_.ended().end());
  instance.forgotten = jobs_.forgotten();
  for (const Timings* timings : statistics_.all()) {
    instance.timings.push_back(saved_timings(*timings));
  }
  for (const auto& child : children_) instance.children.push_back(child->saved_instance(cluster));
  return instance;
}

saved::State Site::state() {
  Site& first = root();
  const SiteOptions& options = first.options_;
  const kube::Catalog& catalog = *first.jobspecs_.catalog();
  saved::State state;
  state.format = saved::kFormatName;
  state.version = saved::kFormatVersion;
  state.options = {options.load_file,     options.load.allowlist,
                   options.load.topology, options.match_format,
                   catalog.gang_level,    catalog.tolerates_extended_resources};
  state.now = first.engine_.now();
  state.in_use = path();
  state.sources = first.sources_->all();

  if (first.slurm_) state.slurm = first.slurm_->state();

  saved::ClusterWriter cluster(catalog);
  state.root = first.saved_instance(cluster);
  for (const auto& pod : first.pending_) cluster.add_pending(pod);
  state.cluster = cluster.finish();
  if (first.scheduler_) {
    state.queues = saved::queues_of(*first.scheduler_, first.sources_->of_needs);
    state.queues->has_warned_of_depth = first.has_warned_of_depth_;
  }
  return state;
}

Notes Site::save(const std::string& file) {
  OutputFile output(file);
  if (output.out().is_terminal()) throw Error("a saved state is not for a terminal; name a file");
  output.out().write(gzip(saved::text_of(state())));
  output.commit_to_disk();
  return {};
}

}  // namespace rq
