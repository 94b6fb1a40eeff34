#include "live/follower.hpp"

#include <fmt/core.h>

#include "io/document_builder.hpp"
#include "live/http.hpp"

namespace rq::service {
namespace {

using namespace std::chrono_literals;

/// The annotation whose change makes the scheduler try a pod again.
constexpr std::string_view kRetryAnnotation = "resource-query/retry";
/// The server ends a watch before our patience does, so that longer silence means a dead line.
constexpr int kWatchSeconds = ApiClient::kPatienceSeconds - 15;
constexpr Clock::duration kShortestPause = 50ms;
constexpr Clock::duration kLongestPause = 3s;
constexpr Clock::duration kReviewInterval = 100ms;

void expect_ok(int status) {
  if (status == kGone) throw VersionExpired();
  if (status != kOk) throw Error(describe_status(status));
}

}  // namespace

Document WatchStream::parse(std::string text) const {
  return parse_answer({std::string(name_of(resource_)), std::move(text)});
}

std::string WatchStream::read_page(std::string text) {
  const Document document = parse(std::move(text));
  const kube::Field list = document.roots().items()[0];
  version_ = list.required("metadata").required("resourceVersion").text();
  list["items"].for_each_item([&](const kube::Field& item) { mirror_.update(resource_, item); });
  return std::string(list["metadata"]["continue"].text());
}

void WatchStream::read_events(std::string_view bytes) {
  for (std::size_t end = 0; (end = bytes.find('\n')) != bytes.npos; bytes.remove_prefix(end + 1)) {
    partial_line_ += bytes.substr(0, end);
    if (!partial_line_.empty()) read_event(std::exchange(partial_line_, {}));
  }
  partial_line_ += bytes;
  if (partial_line_.size() > kMaxAnswerBytes) throw Error("an event is too long");
}

void WatchStream::end_events() {
  if (!partial_line_.empty()) throw Error("the watch ended within an event");
}

void WatchStream::read_event(std::string line) {
  const Document document = parse(std::move(line));
  const kube::Field event = document.roots().items()[0];
  const kube::Field object = event.required("object");
  const std::string_view type =
      event.required("type").choice({"ERROR", "ADDED", "MODIFIED", "DELETED", "BOOKMARK"});
  if (type == "ERROR") {
    const Amount code = object["code"].count(0);
    if (code == kGone) throw VersionExpired();
    throw Error(fmt::format("the API server ended the watch with the code {}", code));
  }
  const std::string_view version = object.required("metadata").required("resourceVersion").text();
  if (type == "DELETED") {
    mirror_.remove(resource_, object);
  } else if (type != "BOOKMARK") {
    mirror_.update(resource_, object);
  }
  version_ = version;
}

Follower::Follower(const ApiAccess& access, Mirror& mirror, Log& log)
    : mirror_(mirror), log_(log), token_(access) {
  // Every client is made before any thread starts, since making one can throw.
  Task& nodes = tasks_.emplace_back(access, token_);
  Task& pods = tasks_.emplace_back(access, token_);
  Task& retries = tasks_.emplace_back(access, token_);
  constexpr auto kAtOnce = std::launch::async;
  nodes.work = std::async(kAtOnce, [this, &nodes] { follow(Resource::kNodes, nodes.client); });
  pods.work = std::async(kAtOnce, [this, &pods] { follow(Resource::kPods, pods.client); });
  retries.work = std::async(kAtOnce, [this, &retries] { tend(retries.client); });
}

Follower::~Follower() {
  {
    const std::lock_guard lock(mutex_);
    must_stop_ = true;
  }
  stop_signal_.notify_all();
  for (Task& task : tasks_) {
    // A call may begin just after an interruption.
    do {
      task.client.interrupt();
    } while (task.work.wait_for(10ms) != std::future_status::ready);
  }
}

bool Follower::pause(Clock::duration length) {
  std::unique_lock lock(mutex_);
  return !stop_signal_.wait_for(lock, length, [&] { return must_stop_; });
}

/// Any fault leads to a new list. A server that has come back may have another history, and would
/// answer a watch from our version with silence.
void Follower::follow(Resource resource, ApiClient& client) {
  for (Clock::duration wait = 0s; pause(wait);) {
    const Clock::time_point began = Clock::now();
    try {
      WatchStream stream(resource, mirror_);
      list(resource, client, stream);
      do {
        watch(resource, client, stream);
      } while (pause(kShortestPause));
    } catch (const VersionExpired&) {
      log_.inform(
          fmt::format("Listing the {} again: their history has expired", name_of(resource)));
    } catch (const std::exception& error) {
      if (!is_stopping()) {
        log_.warn(fmt::format("cannot follow the {}: {}", name_of(resource), error.what()));
      }
    }
    mirror_.set_synced(resource, false);
    const bool has_lasted = Clock::now() - began > 10 * kLongestPause;
    wait = std::clamp(has_lasted ? 0s : 2 * wait, kShortestPause, kLongestPause);
  }
}

void Follower::list(Resource resource, ApiClient& client, WatchStream& stream) {
  token_.renew();
  mirror_.begin_list(resource);
  std::string next;
  do {
    std::string page;
    expect_ok(client.get_page(page_of(fmt::format("/api/v1/{}", name_of(resource)), next), page));
    next = stream.read_page(std::move(page));
    if (is_stopping()) throw Error("the service is ending");
  } while (!next.empty());
  mirror_.end_list(resource);
}

void Follower::watch(Resource resource, ApiClient& client, WatchStream& stream) {
  token_.renew();
  const std::string target = fmt::format(
      "/api/v1/{}?watch=1&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
      name_of(resource), kWatchSeconds, percent_encoded(stream.version()));
  expect_ok(client.get(target, [&](std::string_view bytes) {
    if (bytes.empty()) mirror_.set_synced(resource, true);
    stream.read_events(bytes);
  }));
  stream.end_events();
}

void Follower::tend(ApiClient& client) {
  for (Clock::duration wait = 0s; pause(wait);) {
    const Clock::time_point began = Clock::now();
    try {
      mirror_.review(began);
      // With many gangs waiting in a busy cluster, reviews must leave time for requests.
      wait = std::max(kReviewInterval, 4 * (Clock::now() - began));
      while (const std::optional<Gangs::Retry> pod = mirror_.take_retry()) {
        retry(*pod, client);
        if (is_stopping()) return;
      }
    } catch (const std::exception& error) {
      if (is_stopping()) return;
      log_.warn(fmt::format("cannot have refused pods retried: {}", error.what()));
      wait = 1s;
    }
  }
}

void Follower::retry(const Gangs::Retry& pod, ApiClient& client) {
  const std::size_t slash = pod.name.find('/');
  const std::string target =
      fmt::format("/api/v1/namespaces/{}/pods/{}", percent_encoded(pod.name.substr(0, slash)),
                  percent_encoded(pod.name.substr(slash + 1)));
  const std::string patch =
      fmt::format(R"({{"metadata": {{"annotations": {{"{}": "{}"}}}}}})", kRetryAnnotation,
                  std::chrono::system_clock::now().time_since_epoch() / 1us);
  try {
    const int status = client.merge_patch(target, patch);
    if (status != kOk && status != kNotFound) throw Error(describe_status(status));
  } catch (const Error&) {
    mirror_.put_back(pod);
    throw;
  }
}

}  // namespace rq::service
