#include "site/slurm_site.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <numeric>

#include "base/spelling.hpp"
#include "io/given_files.hpp"
#include "site/sources.hpp"
#include "slurm/forecast.hpp"
#include "slurm/neutral/machine.hpp"
#include "slurm/neutral/referee.hpp"
#include "slurm/read/record.hpp"
#include "slurm/replay.hpp"

namespace rq {
namespace {

/// --now, or else the latest moment in the state files, or else the present.
Time origin_for(const slurm::Cluster& cluster, const SiteOptions& options, Warnings& warnings) {
  if (!options.now) {
    return cluster.latest > 0 ? cluster.latest : slurm::local_date(std::time(nullptr));
  }
  if (*options.now < cluster.latest - slurm::kMinute) {
    warnings.push_back("--now is earlier than the state files, which reach to " +
                       slurm::date_text(cluster.latest));
  }
  return *options.now;
}

/// The path itself, or the plain files of a folder by name, without the hidden ones.
std::vector<std::string> listings_at(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code absent;
  if (!fs::is_directory(path, absent)) return {path};
  std::vector<std::string> files;
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      if (entry.path().filename().string().starts_with('.') || !entry.is_regular_file()) continue;
      files.push_back(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    throw UnreadableFile(path, 0, "cannot read the folder: " + error.code().message());
  }
  if (files.empty()) throw Error(path, 0, "the folder has no file");
  std::ranges::sort(files);
  return files;
}

slurm::Controller controller_for(slurm::Cluster cluster, Time now) {
  slurm::Accounting accounting = cluster.accounting;
  slurm::Controller controller(std::make_shared<const slurm::Cluster>(std::move(cluster)),
                               std::move(accounting), now);
  for (const slurm::Reservation& one : controller.cluster()->reservations) {
    controller.add_reservation(one);
  }
  controller.continue_ids_after(controller.cluster()->last_id);
  return controller;
}

slurm::Cluster cluster_in(const saved::Slurm& state, const SiteOptions& options) {
  const std::size_t most = std::min(options.max_file_bytes, slurm::kMaxSlurmFileBytes);
  GivenFiles::Texts beside;
  for (Input& input : inputs_of(state.beside, most)) beside[input.name] = std::move(input);
  const GivenFiles given(beside, true);
  Input machine = inputs_of({&state.machine, 1}, most).front();
  // Only a file has others beside it.
  if (!beside.empty()) machine.version.emplace();
  Warnings heard_before;
  saved::expect(state.origin >= 0 && state.origin < slurm::kForever, "its date is out of range");
  return slurm::read_cluster(machine, inputs_of(state.state, most), heard_before);
}

bool is_same_size(const slurm::NodeShare& a, const slurm::NodeShare& b) {
  const auto gres_of = [](const slurm::NodeShare& share) {
    return std::reduce(share.gres.begin(), share.gres.end());
  };
  return a.cores == b.cores && a.memory == b.memory && gres_of(a) == gres_of(b);
}

slurm::JobOptions with_choice(slurm::JobOptions options, const QueueChoice& choice) {
  if (choice.priority) {
    throw Error("Slurm works priorities out itself; try --sbatch with --qos or --nice");
  }
  if (choice.queue) options.partitions = slurm::parse_list(*choice.queue);
  if (!choice.account.empty()) options.account = lower_case(choice.account);
  return options;
}

}  // namespace

slurm::Cluster SlurmSite::read(const Input& machine, const SiteOptions& options,
                               saved::Slurm& files, Warnings& warnings) {
  std::vector<Input> state;
  const std::size_t most = std::min(options.max_file_bytes, slurm::kMaxSlurmFileBytes);
  for (const std::string& path : options.state_files) {
    for (const std::string& file : listings_at(path)) state.push_back(read_input(file, most));
  }
  ReadFiles beside;
  slurm::Cluster cluster = slurm::read_cluster(machine, state, warnings);
  files.machine = saved_file(machine);
  for (const Input& input : state) files.state.push_back(saved_file(input));
  for (const auto& [path, input] : beside.texts) files.beside.emplace_back(path, input.text);
  return cluster;
}

SlurmSite::SlurmSite(slurm::Cluster cluster, saved::Slurm files, Site& site, Warnings& warnings)
    : site_(site),
      engine_(site.engine_),
      origin_(origin_for(cluster, site.options_, warnings)),
      controller_(controller_for(std::move(cluster), origin_)),
      graph_size_(engine_.graph().size()),
      given_(std::move(files)) {
  controller_.listen([this](JobEvent event, const slurm::Job& job) { mirror(event, job); });
  for (const slurm::ListedJob& job : this->cluster().jobs) controller_.adopt(job);
  engine_.continue_ids_after(controller_.last_id());
  site_.events_.clear();
}

SlurmSite::SlurmSite(saved::Slurm state, Site& site)
    : site_(site),
      engine_(site.engine_),
      origin_(state.origin),
      controller_(controller_for(cluster_in(state, site.options_), origin_)),
      graph_size_(engine_.graph().size()),
      given_(std::move(state)) {
  saved::expect(slurm::is_cluster(engine_.graph()), "its machine is no Slurm cluster");
  for (const slurm::ListedJob& job : cluster().jobs) controller_.adopt(job);
  for (const saved::Script& script : given_.scripts) take_again(script);
  controller_.set_clock(static_cast<double>(origin_ + engine_.now()));
  catch_up();
  controller_.resume(std::exchange(given_.progress, {}));
  controller_.listen([this](JobEvent event, const slurm::Job& job) { mirror(event, job); });
}

void SlurmSite::take_again(const saved::Script& script) {
  const std::vector<Input> files = inputs_of(script.source.files, kMaxJobspecBytes);
  saved::expect(script.at >= 0 && script.at <= engine_.now() && script.runtime > 0 &&
                    script.runtime <= slurm::kForever && script.id < kUnbounded / 2,
                "a script's id or times are out of range");
  controller_.set_clock(static_cast<double>(origin_ + script.at));
  try {
    const slurm::JobOptions options = slurm::read_job_options(
        files.empty() ? nullptr : files.data(), script.source.sbatch.value_or(""));
    slurm::Ticket ticket = controller_.admit(
        with_choice(options, {.queue = script.partitions, .account = script.account}), script.user);
    if (script.id == 0) return;
    controller_.continue_ids_after(script.id - 1);
    controller_.take(std::move(ticket), script.runtime);
  } catch (const Error&) {
    if (script.id != 0) throw;
  }
}

saved::Slurm SlurmSite::state() {
  catch_up();
  saved::Slurm state = given_;
  state.origin = origin_;
  state.user = site_.options_.user;
  state.picks_nodes = picks_nodes();
  state.progress = controller_.progress();
  return state;
}

const Scenario& SlurmSite::scenario() {
  if (!scenario_) scenario_ = slurm::scenario_of(cluster(), site_.options_.load);
  return *scenario_;
}

bool SlurmSite::has_rows_for_its_jobs() const {
  return std::ranges::all_of(controller_.jobs(), [&](const slurm::Job& job) {
    return job.ticket->is_foreign ||
           (site_.jobs_.all().contains(job.id) &&
            (job.state == slurm::Job::kRunning) == (engine_.ledger().find(job.id) != nullptr));
  });
}

void SlurmSite::mirror(JobEvent event, const slurm::Job& job) {
  const auto add_event = [&](std::string_view kind, std::string text) {
    site_.events_.push_back({engine_.now(), job.id, kind, std::move(text)});
  };
  const slurm::Config& config = controller_.config();
  const slurm::JobOptions& options = job.ticket->options;
  if (event == JobEvent::kSubmitted) {
    site_.jobs_.add(job.id, {.start = engine_.now(),
                             .source = job.ticket->was_listed ? options.name : options.source,
                             .name = options.name,
                             .state = "WAITING",
                             .is_submitted = true});
    return add_event("submitted", "joined the queue");
  }
  Job& row = site_.jobs_.at(job.id);
  row.start = engine_.now();
  if (event == JobEvent::kStarted) {
    const Window window{engine_.now(), std::min(job.deadline - origin_, kHorizon)};
    const std::vector<Claim> claims =
        slurm::NodeReferee::of(engine_, config).claims_for(job.allocation, window);
    engine_.hold(job.id, {window, engine_.placement_of(claims)});
    row.state = "";
    return add_event("started", "started on " + slurm::hosts_text(config.names_of(
                                                    slurm::nodes_of(job.allocation, config))));
  }
  if (engine_.ledger().find(job.id) != nullptr) engine_.cancel(job.id);
  if (event == JobEvent::kEvicted) {
    add_event("evicted", job.has_ended() ? "was evicted, and is not requeued"
                                         : "was evicted, and is back in the queue");
  } else {
    add_event("ended", job.state == slurm::Job::kCompleted  ? "completed"
                       : job.state == slurm::Job::kTimedOut ? "was stopped at its time limit"
                                                            : "was canceled");
  }
  row.state = "WAITING";
  if (job.has_ended()) site_.jobs_.end(job.id, slurm::state_name(job));
}

void SlurmSite::evict_jobs_that_lost_resources() {
  const slurm::NodeReferee& referee = slurm::NodeReferee::of(engine_, controller_.config());
  for (const slurm::Job& job : controller_.jobs()) {
    if (job.state != slurm::Job::kRunning || job.ticket->is_foreign) continue;
    const Booking* const booking = engine_.ledger().find(job.id);
    if (booking == nullptr || !std::ranges::equal(referee.allocation_of(booking->placement),
                                                  job.allocation, is_same_size)) {
      controller_.evict(job);
    }
  }
}

void SlurmSite::catch_up() {
  const slurm::NodeReferee& referee = slurm::NodeReferee::of(engine_, controller_.config());
  controller_.set_up(referee.nodes_up());
  controller_.continue_ids_after(engine_.next_job_id() - 1);
  if (std::exchange(graph_size_, engine_.graph().size()) != engine_.graph().size()) {
    evict_jobs_that_lost_resources();
  }

  std::map<JobId, Booking> foreign;
  for (const auto& [id, booking] : engine_.ledger().bookings()) {
    if (!has_job(id)) foreign.emplace(id, booking);
  }
  if (foreign == foreign_) return;
  foreign_ = std::move(foreign);
  std::vector<std::pair<Window, slurm::Allocation>> holds;
  for (const auto& [id, booking] : foreign_) {
    const Window window = booking.window;
    holds.emplace_back(Window{origin_ + window.start,
                              window.end >= kHorizon ? slurm::kForever : origin_ + window.end},
                       referee.allocation_of(booking.placement));
    controller_.continue_ids_after(id);
  }
  controller_.set_foreign(holds);
}

void SlurmSite::settle() {
  catch_up();
  controller_.settle();
}

std::pair<std::size_t, std::size_t> SlurmSite::count_jobs() const {
  const auto count = [&](slurm::Job::State state) {
    return std::ranges::count_if(controller_.jobs(), [&](const slurm::Job& job) {
      return job.state == state && !job.ticket->is_foreign;
    });
  };
  return {count(slurm::Job::kRunning), count(slurm::Job::kPending)};
}

Request SlurmSite::request_for(const slurm::JobOptions& options) {
  return slurm::request_on(for_requests_, options, site_.options_.user, origin_, picks_nodes());
}

ExplainResult SlurmSite::explain(const slurm::JobOptions& options, const QueueChoice& choice) {
  catch_up();
  ExplainResult result{{}, options.source, {}, {}, &site_.jobs_};
  slurm::Advice& advice = result.slurm.emplace(
      slurm::advise(controller_, with_choice(options, choice), user_of(choice)));
  advice.origin = origin_;
  result.explanation.verdict = advice.verdict();
  result.explanation.start = advice.start.value_or(origin_) - origin_;
  result.explanation.reason = advice.reason.text;
  result.explanation.doubts = advice.doubts;
  const slurm::Config& config = controller_.config();
  if (config.enforces_limits &&
      !(cluster().accounting.lists_associations && cluster().accounting.lists_qos)) {
    result.request_warnings.push_back(config.source +
                                      ": it enforces limits, but only those that --state gives are "
                                      "applied; see `sacctmgr dump` and `sacctmgr show qos`");
  }
  return result;
}

QueueResult SlurmSite::submit(const Jobspec& jobspec, const QueueChoice& choice, Time runtime) {
  const std::shared_ptr<const slurm::JobOptions> parsed = site_.jobspecs_.get(jobspec).script;
  if (!parsed) {
    throw Error(jobspec.name, 0,
                "Slurm's queue takes only batch scripts; `match` takes any jobspec");
  }
  const slurm::JobOptions& options = *parsed;
  saved::Source source = request_source(site_.jobspecs_.text_of(jobspec), jobspec.sbatch);
  catch_up();
  try {
    const slurm::JobOptions chosen = with_choice(options, choice);
    saved::Script& script = given_.scripts.emplace_back(saved::Script{
        std::move(source), choice.queue, user_of(choice), choice.account,
        runtime > 0 ? std::min(runtime, slurm::kForever) : slurm::kForever, engine_.now()});
    slurm::Ticket ticket = controller_.admit(chosen, script.user);
    const Warnings doubts = controller_.doubts_about(ticket, Explanation::Verdict::kNow);
    if (!doubts.empty()) throw Error(doubts.front() + "; so it is unknown whether it fits");
    const slurm::Job& job = controller_.submit(std::move(ticket), script.runtime);
    script.id = job.id;
    controller_.settle();
    engine_.continue_ids_after(controller_.last_id());
    return {site_.with_events(), engine_.now(), job.id, slurm::state_name(job)};
  } catch (const slurm::Rejection& rejection) {
    throw Error(
        options.source, 0,
        fmt::format("Slurm would refuse it: {} ({})", rejection.what(), rejection.reason().slurm));
  }
}

QueueList SlurmSite::queue(std::span<const JobId> ids, bool is_forecast) {
  for (const JobId id : ids) {
    if (!has_job(id)) throw NoSuchJob(fmt::format("no job {} was submitted", id));
  }
  catch_up();
  QueueList list{site_.with_events(), engine_.now()};
  list.slurm = slurm::view_queue(controller_, ids, is_forecast);
  list.slurm->origin = origin_;
  return list;
}

void SlurmSite::cancel(JobId id) {
  const slurm::Job& job = *controller_.find(id);
  if (job.has_ended()) throw Error(fmt::format("job {} has ended", id));
  catch_up();
  controller_.cancel(job);
  controller_.settle();
}

}  // namespace rq
