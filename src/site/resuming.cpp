// Builds a new site from a saved state, so that a file which is refused changes nothing.
#include <fmt/core.h>

#include "site/queue_file.hpp"
#include "site/queues.hpp"
#include "site/site.hpp"
#include "site/slurm_site.hpp"
#include "site/sources.hpp"
#include "state/bookings.hpp"
#include "state/format.hpp"
#include "state/machine.hpp"
#include "state/submitted.hpp"

namespace rq {
namespace {

using saved::expect;

/// The limits are the caller's, and so is the match format if it named one.
SiteOptions resumed_options(const saved::State& state, const SiteOptions& given) {
  const saved::Options& kept = state.options;
  SiteOptions options{.load_file = kept.load_file,
                      .load = {kept.allowlist, given.load.max_vertices, 0, kept.topology},
                      .max_file_bytes = given.max_file_bytes,
                      .settings = state.root.settings,
                      .gang_level = kept.gang_level,
                      .tolerates_extended_resources = kept.tolerates_extended_resources};
  set_option(options, "match-format", kept.match_format);
  if (given.names("match-format")) options.match_format = given.match_format;
  if (given.names("match-policy")) options.settings.policy = given.settings.policy;
  if (state.slurm) {
    options.user = given.names("user") ? given.user : state.slurm->user;
    options.picks_as_slurm = given.picks_as_slurm.value_or(state.slurm->picks_nodes);
  } else if (given.names("user") || given.picks_as_slurm == true) {
    throw Error("--user and -P slurm need a Slurm cluster");
  }
  return options;
}

Job restored_row(saved::Job job, bool is_submitted) {
  return {job.start,         std::move(job.source), std::move(job.name),
          job.match_seconds, std::move(job.state),  is_submitted,
          job.has_ended};
}

}  // namespace

std::unique_ptr<Site> Site::resume(const Input& input, const SiteOptions& given) {
  saved::State state = saved::read_state(input);
  try {
    auto site = std::make_unique<Site>(saved::graph_of(state.root.machine, given.load.max_vertices),
                                       resumed_options(state, given));
    saved::ClusterReader cluster(std::move(state.cluster));
    const auto requests = site->read_again(std::move(state.sources), cluster);
    cluster.make_tasks(site->jobspecs_.catalog());
    site->pending_ = cluster.pending();
    saved::restore_engine(state.root, state.now, cluster, site->engine_);
    if (state.queues) {
      site->sources_->of_needs = saved::restore_queues(*state.queues, requests, site->scheduler());
      site->has_warned_of_depth_ = state.queues->has_warned_of_depth;
    }
    if (state.slurm) site->use_slurm(std::make_unique<SlurmSite>(std::move(*state.slurm), *site));
    site->restore_jobs(state.root, cluster);
    site->resumed_at_ = site->instance_at(state.in_use).path();
    return site;
  } catch (const Error& error) {
    throw Error(input.name, 0, fmt::format("cannot resume it: {}", error.what()));
  }
}

std::unique_ptr<Site> Site::resume(const std::string& file, const SiteOptions& given) {
  // To save over the file that was resumed is what it is for.
  return resume(read_input(file, given.max_file_bytes, Guarded::kNo), given);
}

std::vector<std::shared_ptr<const Query>> Site::read_again(std::vector<saved::Source> sources,
                                                           const saved::ClusterReader& cluster) {
  using enum saved::Source::Role;
  const auto catalog = std::make_shared<kube::Catalog>();
  catalog->gang_level = options_.gang_level;
  catalog->tolerates_extended_resources = options_.tolerates_extended_resources;
  cluster.begin(*catalog);
  jobspecs_.use_catalog(catalog);

  std::vector<std::shared_ptr<const Query>> requests;
  Warnings heard_before;
  for (saved::Source& source : sources) {
    const std::vector<Input> files = inputs_of(source.files, options_.max_file_bytes);
    expect(source.role == kObjects || files.size() == 1 ||
               (source.role == kRequest && source.sbatch && files.empty()),
           "a source has no file, or several");
    std::shared_ptr<const Query>& request = requests.emplace_back();
    if (source.role == kQueues) queues_ = parse_queue_file(files[0]);
    if (source.role == kObjects) declare_objects(files, heard_before);
    if (source.role == kRequest) {
      const std::string name = files.empty() ? "" : files[0].name;
      const JobspecCache::Parsed& parsed = jobspecs_.get(
          {.name = name, .text = files.empty() ? nullptr : files.data(), .sbatch = source.sbatch});
      request = parsed.query;
      if (const kube::CatalogPtr larger = parsed.catalog) {
        queues_ = *queues_with(larger.get(), {&request->request().source, 1}, heard_before);
        jobspecs_.use_catalog(larger);
      }
    }
    sources_->add(std::move(source));
  }
  return requests;
}

void Site::restore_jobs(saved::Instance& instance, const saved::ClusterReader& cluster) {
  const Ledger& ledger = engine_.ledger();
  for (saved::Job& job : instance.jobs) {
    const JobId id = job.id;
    expect(job.has_ended || !job.state.empty() || ledger.find(id) != nullptr,
           "a job that is alive has no booking");
    jobs_.add(id, restored_row(std::move(job), id > 0 && is_submitted(id)));
  }
  jobs_.resume_forgetting({instance.ended.begin(), instance.ended.end()}, instance.forgotten);
  for (const auto& [id, booking] : ledger.bookings()) {
    expect(id < 0 ? is_submitted(id) : jobs_.all().contains(id), "a booking is no job's");
  }
  for (std::size_t i = 0; scheduler_ && i < scheduler_->jobs().size(); ++i) {
    expect(jobs_.all().contains(scheduler_->jobs()[i].id), "a submitted job is not listed");
  }

  expect(!slurm_ || slurm_->has_rows_for_its_jobs(), "a job of Slurm's is not listed");

  const auto all_timings = statistics_.all();
  expect(instance.timings.size() == all_timings.size(), "its timings are incomplete");
  for (std::size_t i = 0; i < all_timings.size(); ++i) {
    const saved::Timings& kept = instance.timings[i];
    *all_timings[i] = {kept.min, kept.max, kept.sum, {kept.buckets.begin(), kept.buckets.end()}};
  }

  for (saved::Instance& part : instance.children) {
    expect(ledger.find(part.lease) != nullptr && !is_submitted(part.lease) && !part.name.empty() &&
               child(part.name) == nullptr,
           "an instance has no name or no resources of its own");
    Site& site = add_child(saved::graph_of(part.machine, options_.load.max_vertices), part.settings,
                           part.name, part.lease);
    saved::restore_engine(part, engine_.now(), cluster, site.engine_);
    site.restore_jobs(part, cluster);
  }
}

}  // namespace rq
