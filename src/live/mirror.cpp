#include "live/mirror.hpp"

#include <fmt/core.h>

#include <utility>

#include "live/http.hpp"
#include "live/pod_scheduler.hpp"
#include "match/score/policy.hpp"

namespace rq::service {

std::string_view path_of(Resource resource) {
  constexpr std::string_view kPaths[] = {"/api/v1/nodes", "/api/v1/pods", "/api/v1/namespaces",
                                         "/apis/policy/v1/poddisruptionbudgets"};
  return kPaths[static_cast<int>(resource)];
}

std::string_view name_of(Resource resource) {
  const std::string_view path = path_of(resource);
  return path.substr(path.rfind('/') + 1);
}

Mirror::Mirror(MachineRecipe recipe, Clock::duration booking_timeout, Log& log)
    : log_(log), booking_timeout_(booking_timeout), cluster_(std::move(recipe), log) {
  const std::string& policy = cluster_.machine().recipe().options.settings.policy;
  if (parse_policy(policy).whole_nodes) {
    throw Error(fmt::format("the policy {} takes whole nodes, which pods share", policy));
  }
  make_placer();
}

void Mirror::make_placer() {
  if (cluster_.decides_alone()) {
    placer_ = std::make_unique<PodScheduler>(cluster_, booking_timeout_);
  } else {
    placer_ = std::make_unique<Gangs>(cluster_, booking_timeout_);
  }
}

Gangs& Mirror::gangs() {
  if (!cluster_.decides_alone()) return static_cast<Gangs&>(*placer_);
  throw HttpError(kConflict, "with --schedule the service is no extender");
}

void Mirror::begin_term() {
  const std::lock_guard lock(mutex_);
  make_placer();
  cluster_.begin_list();
  for (Pod* const pod : cluster_.unlisted()) cluster_.remove(*pod);
}

void Mirror::begin_list(Resource resource) {
  const std::lock_guard lock(mutex_);
  if (resource == Resource::kNodes) cluster_.machine().begin_list();
  if (resource == Resource::kPods) cluster_.begin_list();
  if (resource == Resource::kBudgets) cluster_.objects().clear_budgets();
}

void Mirror::end_list(Resource resource) {
  const std::lock_guard lock(mutex_);
  if (resource == Resource::kNodes) cluster_.machine().end_list();
  if (resource != Resource::kPods) return;
  for (Pod* const pod : cluster_.unlisted()) placer_->forget(*pod);
}

void Mirror::update(Resource resource, const kube::Field& object) {
  const kube::Object whole{"", "", object};
  const std::string name = whole.name();
  try {
    if (resource == Resource::kPods) return update_pod(object);
    if (resource == Resource::kNodes) {
      kube::Node node = kube::read_node(object);
      const std::lock_guard lock(mutex_);
      return cluster_.machine().update(std::move(node));
    }
    const std::lock_guard lock(mutex_);
    if (resource == Resource::kBudgets) return cluster_.objects().update_budget(whole);
    if (cluster_.objects().update_namespace(whole)) cluster_.note_room();
  } catch (const Error& error) {
    log_.warn(fmt::format("{} is passed over: {}", quote_briefly(name), error.what()));
  }
}

void Mirror::update_pod(const kube::Field& object) {
  PodReport pod = read_pod(object);
  if (pod.scheduler == cluster_.machine().recipe().scheduler_name) log_.warn(pod.warnings);
  const std::lock_guard lock(mutex_);
  if (pod.state != PodState::kGone) {
    placer_->observe(std::move(pod), Clock::now());
  } else if (Pod* const known = cluster_.find(pod.uid)) {
    placer_->forget(*known);
  }
  announce_work();
}

void Mirror::remove(Resource resource, const kube::Field& object) {
  const kube::Object whole{"", "", object};
  const std::lock_guard lock(mutex_);
  if (resource == Resource::kNodes) cluster_.machine().remove(whole.name());
  if (resource == Resource::kNamespaces) cluster_.objects().remove_namespace(whole);
  if (resource == Resource::kBudgets) cluster_.objects().remove_budget(whole);
  if (resource != Resource::kPods) return;
  if (Pod* const pod = cluster_.find(read_uid(object))) placer_->forget(*pod);
}

void Mirror::set_synced(Resource resource, bool is_synced) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_synced_[static_cast<int>(resource)], is_synced) == is_synced) return;
  if (resource == Resource::kNamespaces) cluster_.objects().set_namespaces_known(is_synced);
  if (resource == Resource::kBudgets) cluster_.objects().set_budgets_known(is_synced);
  has_resumed_ &= this->is_synced();
  cluster_.note_room();
  announce_work();
}

void Mirror::on_work(std::function<void()> wake) {
  const std::lock_guard lock(mutex_);
  wake_ = std::move(wake);
}

void Mirror::announce_work() {
  if (wake_ && is_synced() && placer_->has_work() && !std::exchange(has_woken_, true)) wake_();
}

void Mirror::review(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (!is_synced()) return;
  if (!has_resumed_) make_ready();
  placer_->review(now);
}

bool Mirror::has_work() {
  const std::lock_guard lock(mutex_);
  return is_synced() && placer_->has_work();
}

std::optional<Write> Mirror::next_write(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  has_woken_ = false;
  if (!is_synced() || !placer_->has_work()) return std::nullopt;
  make_ready();
  return placer_->next_write(now);
}

bool Mirror::is_wanted(const Write& write) {
  const std::lock_guard lock(mutex_);
  return placer_->is_wanted(write);
}

void Mirror::finish(const Write& write, const ApiReply& reply, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  ++writes_[{write.kind, reply.status}];
  placer_->finish(write, reply, now);
}

void Mirror::wind_down() {
  const std::lock_guard lock(mutex_);
  placer_->wind_down();
}

bool Mirror::is_ready() {
  try {
    make_ready();
    return true;
  } catch (const HttpError&) {
    return false;
  }
}

void Mirror::make_ready() {
  if (!is_synced()) {
    throw HttpError(kUnavailable, cluster_.decides_alone()
                                      ? "not the leader, or not in sync with the API server"
                                      : "not in sync with the API server");
  }
  try {
    cluster_.catch_up();
  } catch (const Error& error) {
    throw HttpError(kUnavailable, fmt::format("the nodes make no machine: {}", error.what()));
  }
  if (!std::exchange(has_resumed_, true)) {
    placer_->resume(Clock::now());
    log_.inform(fmt::format("In sync with {} nodes and {} bound pods", cluster_.machine().size(),
                            cluster_.count(PodState::kBound)));
  }
}

}  // namespace rq::service
