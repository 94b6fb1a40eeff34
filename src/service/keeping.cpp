// With --keep, a request that may change the site is on the disk before it is carried out.
#include <fmt/core.h>

#include <algorithm>

#include "service/keep.hpp"
#include "service/service.hpp"

namespace rq::service {

void Service::keep_in(Keep& keep) {
  const std::vector<HttpRequest> requests = keep.journal();
  for (HttpRequest request : requests) {
    const Route* const route = find_route(request.path);
    try {
      if (route != nullptr) (this->*route->answer)(request);
    } catch (const Error&) {
      // It was refused the first time too.
    }
  }
  keep_ = &keep;
  checkpoint();
}

void Service::checkpoint() {
  const std::lock_guard lock(mutex_);
  std::vector<HttpRequest> renewals;
  for (const auto& [id, expiry] : expiries_) {
    const auto left = std::chrono::ceil<std::chrono::seconds>(expiry - Clock::now()).count();
    renewals.push_back(
        {"POST",
         "/v1/renew",
         {{"id", std::to_string(id)}, {"ttl", std::to_string(std::max<std::int64_t>(left, 1))}}});
  }
  keep_->checkpoint(site(), renewals);
}

bool Service::may_change_site(const Route& route, const HttpRequest& request) {
  if (route.answer != &Service::match) return route.right == Route::kChange;
  // Under `first`, even a match that books nothing bears on where later ones go.
  return allowed_operation(request) != Operation::kSatisfiability;
}

HttpReply Service::answer_and_keep(const Route& route, HttpRequest& request) {
  if (keep_ == nullptr || !may_change_site(route, request)) return (this->*route.answer)(request);
  const std::lock_guard in_order(keeping_mutex_);
  try {
    if (keep_->needs_checkpoint()) checkpoint();
    keep_->append(request);
  } catch (const Error& error) {
    log_.warn(error.what());
    throw HttpError(kUnavailable, fmt::format("nothing was changed: {}", error.what()));
  }
  return (this->*route.answer)(request);
}

}  // namespace rq::service
