// Whether and where a job fits. The engine speaks for the machine, and a rehearsal of the
// submission on a copy speaks for the queue, so that no rule of either is repeated here.

#include <fmt/core.h>

#include "base/units.hpp"
#include "io/given_files.hpp"
#include "site/growth.hpp"
#include "site/queues.hpp"
#include "site/slurm_site.hpp"

namespace rq {
namespace {

using Verdict = Explanation::Verdict;

/// What the queue has granted it.
void note_terms(Scheduler& queues, const QueuedJob& job, Admission& admission) {
  const Window instant = Window::from(queues.now(), 1);
  if (job.award) admission.flavors = job.award->flavors;
  admission.borrows = job.award ? job.award->borrows
                                : queues.dispatcher().calendar().quotas().is_borrowing(
                                      job.queue, job.units, instant, job.queue);
}

/// What a verdict on a manifest leaves out: pods beyond the quorum, and the running pods that it
/// might evict.
void qualify(Engine& engine, const Query& query, ExplainResult& result) {
  const Explanation& explanation = result.explanation;
  const Request& request = query.request();
  if (explanation.task_sets.empty()) return;
  if (explanation.verdict == Verdict::kNow) {
    const auto placement = engine.place(query, Window::from(engine.now(), request.duration));
    if (placement) result.pods = kube::count_pods(engine, request, *placement, result.warnings);
  } else if (explanation.verdict != Verdict::kNever) {
    result.victims = kube::victims_of(engine, request, result.warnings);
  }
}

}  // namespace

std::string only_the_machine_is_asked(const Request& request) {
  return fmt::format("{}: its queue {} was not loaded, so only the machine is asked",
                     request.source, quote_briefly(request.queue));
}

bool Site::has_declared(const QueueConfig& config) {
  return config.queues.size() > 1 || !config.queues.front().source.empty();
}

std::unique_ptr<Rehearsal> Site::rehearsal_with(const QueueConfig& config) {
  auto rehearsal = std::make_unique<Rehearsal>(scheduler());
  if (&config != &queues_) rehearsal->scheduler().reconfigure(with_interactive_depth(config));
  return rehearsal;
}

const QueuedJob* Site::Route::try_out(const Request& request, Rehearsal& rehearsal,
                                      Admission& admission) const {
  Scheduler& queues = rehearsal.scheduler();
  Submission own = submission;
  try {
    own.need = queues.need_for(for_a_queue(request), own.queue);
  } catch (const Error& error) {
    admission.reason = error.what();
    return nullptr;
  }
  rehearsal.forget_evictions();
  const QueuedJob& job = queues.submit(own);
  queues.settle();
  admission.outcome = job.is_pending() ? Admission::kWaits : Admission::kStarts;
  admission.is_admitted = !job.is_pending() || job.need->is_admitted;
  if (admission.is_admitted) {
    note_terms(queues, job, admission);
    admission.evicts = rehearsal.evicted();
    admission.evicts_by_name = rehearsal.evicted_by_name();
  }
  if (job.is_pending()) {
    Prospects prospects = {{&job, {}}};
    find_reasons(queues, prospects);
    admission.reason = prospects.at(&job).reason;
  }
  return &job;
}

std::shared_ptr<const Query> Site::within(const std::optional<Route>& route,
                                          std::shared_ptr<const Query> query) {
  if (!route || !route->fault.empty()) return query;
  Request request = query->request();
  if (!route->queue().system.empty()) {
    const std::unique_ptr<Rehearsal> rehearsal = rehearsal_with(*route->config);
    Admission admission;
    const QueuedJob* const job = route->try_out(request, *rehearsal, admission);
    Prospects prospects = {{job, {}}};
    if (job != nullptr && !job->award) rehearsal->find_starts(prospects);
    if (job == nullptr || !job->award || !job->award->request) return query;
    const Request& admitted = *job->award->request;
    request.constraint = admitted.constraint;
    request.resources = admitted.resources;
    std::erase_if(slots_among(request.resources), [](const Entry& set) { return set.is_dormant; });
  } else if (!route->queue().nodes) {
    return query;
  }
  request.constraint = both(request.constraint, route->queue().nodes);
  return std::make_shared<const Query>(std::move(request));
}

/// Empty if no queues are in play: none is declared or chosen, and no job was submitted.
std::optional<Site::Route> Site::route(const JobspecCache::Parsed& parsed,
                                       const QueueChoice& choice, Notes& notes) {
  const Request& request = parsed.query->request();
  const bool is_chosen = choice.queue || choice.priority;
  if (parent_ != nullptr && !is_chosen) return std::nullopt;
  auto config = queues_with(parsed.catalog.get(), {&request.source, 1}, notes.warnings);
  if (is_chosen || has_declared(*config) || (scheduler_ && !scheduler_->jobs().empty())) {
    scheduler();
    return Route(std::move(config), request, choice);
  }
  if (!config->find_queue(request.queue)) {
    notes.warnings.push_back(only_the_machine_is_asked(request));
  }
  return std::nullopt;
}

/// Changes the explanation's verdict and start to those of the submission.
Admission Site::rehearse(const Route& route, const Request& request, Explanation& explanation) {
  Admission admission{route.fault.empty() ? route.queue().name : request.queue, Admission::kRefused,
                      route.fault};
  const auto conclude = [&](Verdict verdict, Time start = 0) {
    admission.decides = verdict != explanation.verdict;
    explanation.verdict = verdict;
    explanation.start = start;
    return admission;
  };
  if (!route.fault.empty()) return conclude(Verdict::kNever);

  const std::unique_ptr<Rehearsal> rehearsal = rehearsal_with(*route.config);
  const QueuedJob* const job = route.try_out(request, *rehearsal, admission);
  // A search that gave up has not shown that there is no room.
  if (job == nullptr) {
    return conclude(explanation.verdict == Verdict::kUnknown ? Verdict::kUnknown : Verdict::kNever);
  }
  if (!job->is_pending()) return conclude(Verdict::kNow, engine_.now());
  if (admission.is_admitted && explanation.verdict == Verdict::kNever) {
    return conclude(Verdict::kNever);
  }

  Prospects prospects = {{job, {}}};
  rehearsal->find_starts(prospects);
  const Prospect& prospect = prospects.at(job);
  if (prospect.start) return conclude(Verdict::kLater, *prospect.start);
  const bool is_open = prospect.is_too_far_ahead || explanation.verdict == Verdict::kUnknown;
  return conclude(is_open ? Verdict::kUnknown : Verdict::kBlocked);
}

ExplainResult Site::explain(const Jobspec& jobspec, const QueueChoice& choice) {
  if (const std::optional<JobId> id = parse_integer(jobspec.name);
      id && slurm_ && slurm_->has_job(*id) && jobspec.text == nullptr &&
      GivenFiles::find(jobspec.name) == nullptr && !GivenFiles::exists(jobspec.name)) {
    throw Error(fmt::format(
        "`explain` takes a batch script; `forecast {0}` says when job {0} starts, and why it waits",
        *id));
  }
  engine_.purge();
  const JobspecCache::Parsed& parsed = jobspecs_.get(jobspec);
  if (slurm_ && parsed.script && slurm_->picks_nodes()) {
    return slurm_->explain(*parsed.script, choice);
  }
  ExplainResult result{
      {}, jobspec.name.empty() ? parsed.query->request().source : jobspec.name, {}, {}, &jobs_};
  const std::optional<Route> to = route(parsed, choice, result);
  const auto query = within(to, parsed.query);
  result.explanation = rq::explain(engine_, *query);
  result.request_warnings = query->warnings();
  qualify(engine_, *query, result);
  if (result.explanation.verdict != Verdict::kNow &&
      result.explanation.verdict != Verdict::kUnknown) {
    if (const std::vector<NodeGroupSpec> groups = node_groups(); !groups.empty()) {
      Amount tasks = result.explanation.task_sets.empty() ? kUnbounded : 0;
      for (const auto& set : result.explanation.task_sets) tasks = saturating_add(tasks, set.most);
      GrowingMachine machine(engine_, groups, queues_.machine.autoscaler, tasks, options_.load);
      result.growth = growth_for(machine, query->request());
      if (to && to->fault.empty()) {
        doubt_growth(to->queue(), query->request(), result.growth->doubts);
      }
    }
  }
  if (to) result.admission = rehearse(*to, parsed.query->request(), result.explanation);
  // What was left out can only take room away.
  Explanation& explanation = result.explanation;
  if (explanation.verdict <= Verdict::kLater || !result.victims.empty()) {
    explanation.doubts = engine_.doubts_about(*query);
    if (to && to->fault.empty()) {
      std::ranges::copy(to->queue().doubts, std::back_inserter(explanation.doubts));
    }
  }
  if (!explanation.doubts.empty()) explanation.verdict = Verdict::kUnknown;
  return result;
}

NodeList Site::candidates(const Jobspec& jobspec, const QueueChoice& choice) {
  engine_.purge();
  const JobspecCache::Parsed& parsed = jobspecs_.get(jobspec);
  NodeList list;
  const std::optional<Route> to = route(parsed, choice, list);
  if (to && !to->fault.empty()) list.warnings.push_back(Error::located(jobspec.name, 0, to->fault));
  const auto query = within(to, parsed.query);
  for (const VertexId node : rq::candidates(engine_, *query)) {
    list.names.push_back(engine_.graph().name(node));
  }
  list.request_warnings = query->warnings();
  if (!list.names.empty()) list.doubts = engine_.doubts_about(*query);
  for (const std::string& doubt : list.doubts) {
    list.warnings.push_back(doubt + "; so it is unknown whether these nodes will do");
  }
  return list;
}

}  // namespace rq
