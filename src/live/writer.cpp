#include "live/writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

namespace rq::service {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kWritesAtOnce = 16;
/// With every connection busy, replies are left to gather: taking them one by one costs far more.
constexpr Clock::duration kTimeToGather = 4ms;
constexpr int kMostFailures = 8;
constexpr Clock::duration kLongestWrite = 30s;
constexpr Clock::duration kReviewInterval = 100ms;
constexpr Clock::duration kTimeToFinish = 3s;

}  // namespace

Writer::Writer(Credentials& credentials, Mirror& mirror, Log& log, Settings settings)
    : mirror_(mirror), log_(log), settings_(std::move(settings)), client_(credentials) {
  mirror_.on_work([this] { client_.wake(); });
  work_ = std::async(std::launch::async, [this] { run(); });
}

bool Writer::finish() {
  mirror_.on_work(nullptr);
  stop_.set();
  client_.wake();
  work_.wait();
  return client_.calls_under_way() == 0 && std::ranges::none_of(delayed_, [](const auto& each) {
           return each.second.write.kind == Write::kRead;
         });
}

void Writer::run() {
  std::optional<Clock::time_point> end;
  for (Clock::time_point next_review; !end || Clock::now() < *end;) {
    try {
      const Clock::time_point began = Clock::now();
      if (!end && stop_.is_set()) end = began + kTimeToFinish;
      if (end) {
        mirror_.wind_down();
      } else if (began >= next_review) {
        mirror_.review(began);
        // With many gangs waiting in a busy cluster, reviews must leave time for all else.
        next_review = Clock::now() + std::max(kReviewInterval, 4 * (Clock::now() - began));
      }
      send_what_is_due();
      if (end && client_.calls_under_way() == 0 && !has_more_) return;
      const bool is_full = client_.calls_under_way() == kWritesAtOnce;
      if (is_full) {
        client_.poll(0s);
        std::this_thread::sleep_for(kTimeToGather);
      }
      const bool can_go_on = has_more_ || (is_full && client_.calls_under_way() < kWritesAtOnce);
      client_.poll(can_go_on ? 0s : kReviewInterval);
    } catch (const std::exception& error) {
      log_.warn(fmt::format("cannot place pods: {}", error.what()));
      stop_.pause(1s);
    }
  }
}

void Writer::send_what_is_due() {
  has_more_ = false;
  while (client_.calls_under_way() < kWritesAtOnce) {
    const Clock::time_point now = Clock::now();
    if (now < quiet_until_ || settings_.time_allowed() <= 0s) return;
    if (!delayed_.empty() && delayed_.begin()->first <= now) {
      Attempt attempt = std::move(delayed_.extract(delayed_.begin()).mapped());
      if (mirror_.is_wanted(attempt.write)) send(std::move(attempt));
    } else if (std::optional<Write> write = mirror_.next_write(now)) {
      send({std::move(*write)});
    } else {
      has_more_ = mirror_.has_work();
      return;
    }
  }
}

void Writer::send(Attempt attempt) {
  const Write& write = attempt.write;
  if (settings_.is_dry_run) {
    if (write.kind != Write::kEvent && write.kind != Write::kCondemn) {
      log_.inform("Would " + write.summary());
    }
    return mirror_.finish(write, {kOk}, Clock::now());
  }
  ApiCall call = write.call(settings_.instance);
  // Planning takes time, so this is asked again at the last moment.
  call.time_limit = std::min(kLongestWrite, settings_.time_allowed());
  if (call.time_limit <= 0s) {
    return handle(std::move(attempt), {kTooManyRequests, R"({"message": "it was not sent"})"});
  }
  // The server then gives up no later than we do.
  call.target += fmt::format("?timeout={}ms", call.time_limit / 1ms);
  client_.start(std::move(call),
                [this, sent = std::move(attempt)](const ApiReply& reply) { handle(sent, reply); });
}

void Writer::handle(Attempt attempt, const ApiReply& reply) {
  const Write& write = attempt.write;
  const Clock::time_point now = Clock::now();
  // The pod has gone or changed, which the watch will show.
  const bool is_overtaken = reply.status == kNotFound || reply.status == kConflict;
  if (reply.status == kTooManyRequests) {
    log_.warn("writes are held back: " + reply.cause());
    quiet_until_ = std::max(quiet_until_, now + attempt.backoff.next(reply.retry_after));
  } else if (!reply.is_ok() && !is_overtaken) {
    log_.warn(fmt::format("cannot {}: {}", write.summary(), reply.cause()));
    ++attempt.failures;
  } else if (reply.is_ok() && write.kind == Write::kDelete) {
    log_.inform(fmt::format("Deleted {}: {}", write.name, write.text));
  }
  const bool may_repeat = write.kind == Write::kRead ||
                          (write.kind != Write::kBind && attempt.failures < kMostFailures);
  if (!reply.is_transient() || !may_repeat) return mirror_.finish(write, reply, now);
  const Clock::time_point due = now + attempt.backoff.next(reply.retry_after);
  delayed_.emplace(due, std::move(attempt));
}

}  // namespace rq::service
