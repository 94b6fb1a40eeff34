// Whether and where a job fits. The engine speaks for the machine, and a rehearsal of the
// submission on a copy speaks for the queue, so that no rule of either is repeated here.

#include <fmt/core.h>

#include "site/queues.hpp"
#include "site/slurm_site.hpp"

namespace rq {
namespace {

using Verdict = Explanation::Verdict;

std::shared_ptr<const Query> within(const QueueSpec& queue, std::shared_ptr<const Query> query) {
  if (!queue.nodes) return query;
  Request request = query->request();
  request.constraint = both(request.constraint, queue.nodes);
  return std::make_shared<const Query>(std::move(request));
}

/// What a verdict on a manifest leaves out: pods beyond the quorum, and the running pods that it
/// might evict.
void qualify(Engine& engine, const Query& query, ExplainResult& result) {
  const Explanation& explanation = result.explanation;
  const Request& request = query.request();
  if (explanation.task_sets.empty()) return;
  if (explanation.verdict == Verdict::kNow) {
    const auto placement = engine.place(query, Window::from(engine.now(), request.duration));
    if (placement) kube::count_pods(engine, request, *placement, result.warnings);
  } else if (explanation.verdict != Verdict::kNever) {
    result.victims = kube::victims_of(engine, request, result.warnings);
  }
}

}  // namespace

/// Empty if no queues are in play: none is declared or chosen, and no job was submitted.
std::optional<Site::Route> Site::route(const JobspecCache::Parsed& parsed,
                                       const QueueChoice& choice, Notes& notes) {
  const Request& request = parsed.query->request();
  const bool is_chosen = choice.queue || choice.priority;
  if (parent_ != nullptr && !is_chosen) return std::nullopt;
  QueueConfig config = queues_with(parsed, notes.warnings);
  const bool is_declared = !options_.queue_file.empty() || config.queues.size() > 1 ||
                           !config.queues.front().source.empty();
  if (is_chosen || is_declared || (scheduler_ && !scheduler_->jobs().empty())) {
    scheduler();
    return Route(std::move(config), request, choice);
  }
  if (!config.find_queue(request.queue)) {
    notes.warnings.push_back(
        fmt::format("{}: its queue {} was not loaded, so only the machine is asked", request.source,
                    quote_briefly(request.queue)));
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

  Rehearsal rehearsal(*scheduler_);
  Scheduler& queues = rehearsal.scheduler();
  if (route.config.queues.size() > queues_.queues.size()) {
    queues.reconfigure(with_interactive_depth(route.config));
  }
  Submission submission = route.submission;
  try {
    submission.need = queues.need_for(for_a_queue(request), submission.queue);
  } catch (const Error& error) {
    admission.reason = error.what();
    // A search that gave up has not shown that there is no room.
    return conclude(explanation.verdict == Verdict::kUnknown ? Verdict::kUnknown : Verdict::kNever);
  }
  const QueuedJob& job = queues.submit(submission);
  queues.settle();
  if (!job.is_pending()) {
    admission.outcome = Admission::kStarts;
    admission.evicts = rehearsal.evicted();
    return conclude(Verdict::kNow, engine_.now());
  }

  Prospects prospects = {{&job, {}}};
  find_reasons(queues, prospects);
  rehearsal.find_starts(prospects);
  const Prospect& prospect = prospects.at(&job);
  admission.outcome = Admission::kWaits;
  admission.reason = prospect.reason;
  if (prospect.start) return conclude(Verdict::kLater, *prospect.start);
  const bool is_open = prospect.is_too_far_ahead || explanation.verdict == Verdict::kUnknown;
  return conclude(is_open ? Verdict::kUnknown : Verdict::kBlocked);
}

ExplainResult Site::explain(const Jobspec& jobspec, const QueueChoice& choice) {
  engine_.purge();
  const JobspecCache::Parsed& parsed = jobspecs_.get(jobspec);
  if (slurm_ && parsed.script && options_.picks_as_slurm.value_or(true)) {
    return slurm_->explain(*parsed.script, choice);
  }
  ExplainResult result{
      {}, jobspec.name.empty() ? parsed.query->request().source : jobspec.name, {}, {}, &jobs_};
  const std::optional<Route> to = route(parsed, choice, result);
  const auto query = to && to->fault.empty() ? within(to->queue(), parsed.query) : parsed.query;
  result.explanation = rq::explain(engine_, *query);
  result.request_warnings = query->warnings();
  qualify(engine_, *query, result);
  if (to) result.admission = rehearse(*to, parsed.query->request(), result.explanation);
  // What was left out can only take room away.
  Explanation& explanation = result.explanation;
  if (explanation.verdict <= Verdict::kLater || !result.victims.empty()) {
    explanation.doubts = engine_.doubts_about(*query);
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
  const auto query = to && to->fault.empty() ? within(to->queue(), parsed.query) : parsed.query;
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
