#include "live/mirror.hpp"

#include <fmt/core.h>

#include "live/http.hpp"
#include "match/score/policy.hpp"

namespace rq::service {

Mirror::Mirror(MachineRecipe recipe, Clock::duration patience, Log& log)
    : log_(log), cluster_(std::move(recipe), log), gangs_(cluster_, patience) {
  const std::string& policy = cluster_.machine().recipe().options.settings.policy;
  if (parse_policy(policy).whole_nodes) {
    throw Error(fmt::format("the policy {} takes whole nodes, which pods share", policy));
  }
}

void Mirror::begin_list(Resource resource) {
  const std::lock_guard lock(mutex_);
  if (resource == Resource::kNodes) return cluster_.machine().begin_list();
  cluster_.begin_list();
}

void Mirror::end_list(Resource resource) {
  const std::lock_guard lock(mutex_);
  if (resource == Resource::kNodes) return cluster_.machine().end_list();
  for (Pod* const pod : cluster_.unlisted()) gangs_.forget(*pod);
}

void Mirror::update(Resource resource, const kube::Field& object) {
  const std::string name = kube::Object{"", "", object}.name();
  try {
    if (resource == Resource::kNodes) {
      kube::Node node = kube::read_node(object);
      const std::lock_guard lock(mutex_);
      cluster_.machine().update(std::move(node));
    } else {
      PodReport pod = read_pod(object);
      const std::lock_guard lock(mutex_);
      gangs_.observe(std::move(pod), Clock::now());
    }
  } catch (const Error& error) {
    log_.warn(fmt::format("{} is passed over: {}", quote_briefly(name), error.what()));
  }
}

void Mirror::remove(Resource resource, const kube::Field& object) {
  const std::lock_guard lock(mutex_);
  if (resource == Resource::kNodes) {
    cluster_.machine().remove(kube::Object{"", "Node", object}.name());
  } else if (Pod* const pod = cluster_.find(read_uid(object))) {
    gangs_.forget(*pod);
  }
}

void Mirror::set_synced(Resource resource, bool is_synced) {
  const std::lock_guard lock(mutex_);
  is_synced_[static_cast<int>(resource)] = is_synced;
  has_resumed_ &= is_synced;
}

void Mirror::review(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (!is_synced()) return;
  if (!has_resumed_) make_ready();
  gangs_.review(now);
}

std::optional<Gangs::Retry> Mirror::take_retry() {
  const std::lock_guard lock(mutex_);
  return is_synced() ? gangs_.take_retry() : std::nullopt;
}

void Mirror::put_back(const Gangs::Retry& retry) {
  const std::lock_guard lock(mutex_);
  gangs_.put_back(retry);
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
  if (!is_synced()) throw HttpError(kUnavailable, "not in sync with the API server");
  try {
    cluster_.catch_up();
  } catch (const Error& error) {
    throw HttpError(kUnavailable, fmt::format("the nodes make no machine: {}", error.what()));
  }
  if (!std::exchange(has_resumed_, true)) {
    gangs_.resume(Clock::now());
    log_.inform(fmt::format("In sync with {} nodes and {} bound pods", cluster_.machine().size(),
                            cluster_.count(PodState::kBound)));
  }
}

}  // namespace rq::service
