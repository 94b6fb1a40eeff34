#include "live/replica.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <random>
#include <utility>

#include "live/follower.hpp"
#include "live/writer.hpp"

namespace rq::service {
namespace {

constexpr int kClaimsPerDuration = 8;

/// A process that is started again is another replica, whose predecessor's calls may yet land.
std::string make_identity() {
  char host[64] = "";
  gethostname(host, sizeof host - 1);
  return fmt::format("{}_{:08x}", host, std::random_device()());
}

}  // namespace

Replica::Replica(const Options& options, Credentials& credentials, Mirror& mirror, Log& log)
    : options_(options),
      credentials_(credentials),
      mirror_(mirror),
      log_(log),
      duration_(std::chrono::seconds(options.lease_seconds)),
      identity_(make_identity()),
      client_(credentials),
      lease_(options, identity_, std::bind_front(&ApiClient::call, &client_), log),
      work_(std::async(std::launch::async, [this] { run(); })) {}

Replica::~Replica() { stop_.set(); }

/// A Lease does not fence. So no write starts in its last third, and none outlasts it.
Clock::duration Replica::time_allowed() const {
  const Clock::duration left = lapse_.load() - Clock::now();
  return left > duration_ / 3 ? left : Clock::duration();
}

std::optional<std::string> Replica::claim() {
  const Clock::time_point before = Clock::now();
  std::optional<std::string> other = options_.is_dry_run ? "" : lease_.claim();
  if (other) lapse_ = other->empty() ? before + duration_ : Clock::time_point();
  return other;
}

void Replica::run() {
  std::string leader;
  do {
    try {
      const std::optional<std::string> other = claim();
      if (other && other->empty()) {
        leader.clear();
        lead();
      } else if (other && std::exchange(leader, *other) != *other) {
        log_.inform(fmt::format("Standing by, since {} leads", leader));
      }
    } catch (const std::exception& error) {
      log_.warn(fmt::format("cannot schedule: {}", error.what()));
    }
  } while (stop_.pause(duration_ / kClaimsPerDuration));
}

/// Each term has a follower of its own, and so begins with fresh lists.
void Replica::lead() {
  log_.inform(options_.is_dry_run ? "This is a dry run, which takes no Lease and writes nothing"
                                  : fmt::format("Leading, as {}", identity_));
  mirror_.begin_term();
  const Follower follower(credentials_, mirror_, log_);
  Writer writer(credentials_, mirror_, log_,
                {identity_, options_.is_dry_run, [this] { return time_allowed(); }});
  while (stop_.pause(duration_ / kClaimsPerDuration)) {
    const Clock::time_point lapse = lapse_;
    if (time_allowed() > Clock::duration()) claim();
    // After a gap, another replica may have led and left, and our watch be behind its bindings.
    if (Clock::now() < lapse && time_allowed() > Clock::duration()) continue;
    lapse_ = Clock::time_point();
    return log_.warn("the Lease was not renewed in time, so this replica stands by");
  }
  if (writer.finish()) lease_.release();
}

}  // namespace rq::service
