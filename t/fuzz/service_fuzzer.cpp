// Reads the bytes as an address, a URL and a kubeconfig, and then each line as an event of a watch
// or as the body of a request. The line's first byte says which. The length of it all says whether
// the service is an extender or a scheduler.

#include <cstdint>
#include <cstdlib>

#include "base/split.hpp"
#include "live/follower.hpp"
#include "live/kubeconfig.hpp"
#include "service/admission.hpp"
#include "service/service.hpp"

namespace {

template <class Call>
void allowing_errors(Call call) {
  try {
    call();
  } catch (const rq::Error&) {
    // Refusing bad input is right.
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rq;
  using namespace rq::service;
  const std::string text(data, data + size);
  allowing_errors([&] { parse_endpoint(text); });
  allowing_errors([&] { admit({"GET", text}, {}, true); });
  allowing_errors([&] {
    parse_kubeconfig({"fuzz", text}, [](const std::string& path) { return Input{path, "text"}; });
  });

  Log log([](std::string_view) {});
  Mirror mirror({.options = {.load = {.allowlist = {}, .topology = {"zone"}}},
                 .scheduler_name = size % 2 == 0 ? "" : "default-scheduler"},
                std::chrono::seconds(3), log);
  Service service(mirror, log);
  WatchStream nodes(Resource::kNodes, mirror);
  WatchStream pods(Resource::kPods, mirror);
  WatchStream budgets(Resource::kBudgets, mirror);
  for (const Resource resource : kResources) mirror.set_synced(resource, true);
  Clock::time_point now = Clock::now();
  for (const std::string_view line : split(text, "\n")) {
    const std::string rest = std::string(line.substr(1)) + '\n';
    const auto post = [&](const char* path) {
      if (service.answer({"POST", path, {}, rest}).status == kInternalError) std::abort();
    };
    allowing_errors([&] {
      if (line[0] == 'n') nodes.read_events(rest);
      if (line[0] == 'p') pods.read_events(rest);
      if (line[0] == 'b') budgets.read_events(rest);
      if (line[0] == 'l') pods.read_page(rest);
      if (line[0] == 'f') post("/extender/filter");
      if (line[0] == 'e') post("/extender/preempt");
      if (line[0] == 'm') post("/v1/match");
      mirror.review(now += std::chrono::seconds(1));
      while (mirror.has_work()) {
        if (const auto write = mirror.next_write(now)) {
          mirror.finish(*write, {line.size() % 3 == 0 ? kForbidden : kOk}, now);
        }
      }
    });
  }
  return 0;
}
