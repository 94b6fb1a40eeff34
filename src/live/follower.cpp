#include "live/follower.hpp"

#include <fmt/core.h>

#include <utility>

#include "kube/object.hpp"
#include "kube/pod_groups.hpp"

namespace rq::service {
namespace {

using namespace std::chrono_literals;

/// The server ends a watch before our limit on silence, so that longer silence means a dead line.
constexpr int kWatchSeconds = ApiClient::kSilenceSeconds - 15;
constexpr Clock::duration kShortestPause = 50ms;
constexpr Clock::duration kLongestPause = 3s;
constexpr Clock::duration kPauseIfOptional = 60s;

/// The role does not allow it, or the server has no such resource.
class Denied : public Error {
 public:
  using Error::Error;
};

/// By an event of the type ERROR.
struct WatchEnded : Error {
  explicit WatchEnded(ApiReply given) : Error(given.cause()), reply(std::move(given)) {}

  ApiReply reply;
};

}  // namespace

Document WatchStream::parse(std::string text) const {
  return parse_answer({std::string(name_of(resource_)), std::move(text)});
}

std::string WatchStream::read_page(std::string text) {
  const Document document = parse(std::move(text));
  const kube::Field list = kube::root_of(document);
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

void WatchStream::resume_from(std::string version) {
  version_ = std::move(version);
  partial_line_.clear();
}

void WatchStream::read_event(std::string line) {
  const Document document = parse(std::move(line));
  const kube::Field event = kube::root_of(document);
  const kube::Field object = event.required("object");
  const std::string_view type =
      event.required("type").choice({"ERROR", "ADDED", "MODIFIED", "DELETED", "BOOKMARK"});
  if (type == "ERROR") {
    ApiReply reply{static_cast<int>(object["code"].count(kInternalError))};
    JsonWriter(reply.body).begin_object().member("message", object["message"].text()).end_object();
    reply.retry_after = std::chrono::seconds(
        std::min<Amount>(object["details"]["retryAfterSeconds"].count(0), kWatchSeconds));
    throw WatchEnded(std::move(reply));
  }
  const std::string_view version = object.required("metadata").required("resourceVersion").text();
  if (type == "DELETED") {
    mirror_.remove(resource_, object);
  } else if (type != "BOOKMARK") {
    mirror_.update(resource_, object);
  }
  version_ = version;
}

Follower::Follower(Credentials& credentials, Mirror& mirror, Log& log)
    : mirror_(mirror), log_(log) {
  // Every client is made before any thread starts, since making one can throw.
  for (const Resource resource : kResources) tasks_.emplace_back(resource, credentials);
  for (Task& task : tasks_) {
    task.work = std::async(std::launch::async, [this, &task] { follow(task); });
  }
}

Follower::~Follower() {
  stop_.set();
  for (Task& task : tasks_) task.client.close();
}

void Follower::follow(Task& task) {
  const std::string_view name = name_of(task.resource);
  Backoff backoff(kShortestPause, kLongestPause);
  for (Clock::duration wait = 0s; stop_.pause(wait);) {
    const Clock::time_point began = Clock::now();
    Clock::duration least = {};
    try {
      WatchStream stream(task.resource, mirror_);
      list(task, stream);
      watch(task, stream);
    } catch (const VersionExpired&) {
      log_.inform(fmt::format("Listing the {} again: their history has expired", name));
    } catch (const Denied& error) {
      log_.warn(fmt::format("cannot follow the {}: {}", name, error.what()));
      if (task.resource > Resource::kPods) least = kPauseIfOptional;
    } catch (const std::exception& error) {
      if (!stop_.is_set()) log_.warn(fmt::format("cannot follow the {}: {}", name, error.what()));
    }
    mirror_.set_synced(task.resource, false);
    if (Clock::now() - began > 10 * kLongestPause) backoff.reset();
    wait = backoff.next(least);
  }
}

void Follower::await_another_try(const Task& task, const ApiReply& reply, Backoff& backoff) {
  if (reply.status == kGone) throw VersionExpired();
  if (!reply.is_transient()) throw Denied(reply.cause());
  if (stop_.is_set()) throw Error(reply.cause());
  log_.warn(fmt::format("cannot follow the {}: {}", name_of(task.resource), reply.cause()));
  if (!stop_.pause(backoff.next(reply.retry_after))) throw Error(reply.cause());
}

std::string Follower::read_list(Task& task, const std::string& path, WatchStream& stream) {
  std::string next;
  do {
    Backoff backoff(kShortestPause, kLongestPause);
    ApiReply reply;
    while (!(reply = task.client.call({page_of(path, next)})).is_ok()) {
      await_another_try(task, reply, backoff);
    }
    next = stream.read_page(std::move(reply.body));
  } while (!next.empty());
  return stream.version();
}

void Follower::list(Task& task, WatchStream& stream) {
  mirror_.begin_list(task.resource);
  if (task.resource != Resource::kPods) {
    read_list(task, std::string(path_of(task.resource)), stream);
  } else {
    const std::string version = read_list(task, std::string(kUnfinishedPods), stream);
    // Those count towards their gangs. The watch is of all pods, and starts before these lists.
    for (const std::string_view label : {kube::kPodGroupLabel, kube::kKueueGroupLabel}) {
      read_list(task,
                "/api/v1/pods?fieldSelector=status.phase%3DSucceeded&labelSelector=" +
                    percent_encoded(label),
                stream);
    }
    stream.resume_from(version);
  }
  mirror_.end_list(task.resource);
}

void Follower::watch(Task& task, WatchStream& stream) {
  Backoff backoff(kShortestPause, kLongestPause);
  do {
    bool has_opened = false;
    ApiCall call{
        fmt::format("{}?watch=1&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                    path_of(task.resource), kWatchSeconds, percent_encoded(stream.version()))};
    call.receive = [&](std::string_view bytes) {
      if (!std::exchange(has_opened, true)) mirror_.set_synced(task.resource, true);
      stream.read_events(bytes);
    };
    ApiReply reply;
    try {
      reply = task.client.call(std::move(call));
    } catch (const WatchEnded& ended) {
      reply = ended.reply;
    }
    stream.resume_from(stream.version());
    if (reply.is_ok()) {
      backoff.reset();
      continue;
    }
    mirror_.set_synced(task.resource, false);
    // A server that has been away may have another history, and would answer a watch from our
    // version with silence. One that is behind our version says so with a timeout.
    if (reply.status == 0 || reply.status == kGatewayTimeout) throw Error(reply.cause());
    await_another_try(task, reply, backoff);
  } while (stop_.pause(kShortestPause));
}

}  // namespace rq::service
