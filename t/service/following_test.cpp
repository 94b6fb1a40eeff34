// The service's client, against a mock API server.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <deque>
#include <iostream>

#include "live/follower.hpp"
#include "live/replica.hpp"
#include "live/writer.hpp"
#include "service/service.hpp"
#include "t/service/objects.hpp"
#include "t/service/sockets.hpp"

namespace rq::test {
namespace {

/// It has one node of 8 cpus, and wants a client certificate and a token.
class MockApiServer {
 public:
  struct State {
    std::string token = "SECRET-1";
    /// One to a page.
    std::vector<TestPod> pods;
    /// For the pods' watch, in chunks. An empty one ends it.
    std::deque<std::string> chunks;
    bool pages_expire = false;
    /// Every third request for pods gets a 429.
    bool throttles = false;
    int requests_for_pods = 0;
    int first_pages = 0;
    /// Another holder of the Lease. Without one, it is granted to whoever asks.
    std::string leader;
    std::string requests;
  };

  ~MockApiServer() { stop(); }

  void start(const std::string& identity = "server") {
    server_.emplace(pem(identity + ".pem").c_str(), pem(identity + ".key").c_str(),
                    pem("ca.pem").c_str());
    server_->set_keep_alive_max_count(1);
    server_->set_tcp_nodelay(true);
    server_->new_task_queue = [] { return new httplib::ThreadPool(16); };
    const auto handler = [this](const auto& request, auto& response) { answer(request, response); };
    server_->Get(".*", handler).Patch(".*", httplib::Server::Handler(handler));
    server_->Post(".*", httplib::Server::Handler(handler));
    if (port == 0) {
      port = server_->bind_to_any_port(kHost);
    } else {
      ASSERT_TRUE(server_->bind_to_port(kHost, port));
    }
    thread_ = std::thread([this] { server_->listen_after_bind(); });
    eventually([this] { return server_->is_running(); });
  }

  void stop() {
    if (!thread_.joinable()) return;
    server_->stop();
    thread_.join();
  }

  template <class Use>
  auto with(Use use) {
    const std::lock_guard lock(mutex_);
    return use(state_);
  }

  bool comes_to_see(std::string_view request) {
    return eventually(
        [&] { return with([&](State& s) { return mentions(s.requests, request); }); });
  }

  int count(std::string_view text) {
    const std::lock_guard lock(mutex_);
    int found = 0;
    for (std::size_t at = 0; (at = state_.requests.find(text, at)) != std::string::npos; ++at) {
      ++found;
    }
    return found;
  }

  int port = 0;

 private:
  void answer(const httplib::Request& request, httplib::Response& response) {
    const std::lock_guard lock(mutex_);
    state_.requests += request.method + ' ' + request.target + ' ' + request.body + '\n';
    const bool is_for_pods = request.path == "/api/v1/pods";
    const std::size_t page = request.get_param_value("continue").size();
    if (request.get_header_value("Authorization") != "Bearer " + state_.token) {
      response.status = 401;
    } else if (is_for_pods && state_.throttles && ++state_.requests_for_pods % 3 == 0) {
      response.status = 429;
      response.body = R"({"message": "slow down"})";
    } else if (request.path.ends_with("/denied") || request.path.ends_with("/failing")) {
      response.status = request.path.ends_with("/denied") ? 403 : 500;
      response.body = R"({"message": "policy"})";
    } else if (mentions(request.path, "leases")) {
      // The Lease has changed hands since the writer read it.
      if (request.method != "GET" && !state_.leader.empty()) response.status = 409;
      response.body = fmt::format(R"({{"metadata": {{"resourceVersion": "1"}}, "spec": )"
                                  R"({{"holderIdentity": "{}", "leaseDurationSeconds": 3600}}}})",
                                  state_.leader);
    } else if (request.has_param("watch")) {
      // A watch that the client has left must not take the next one's events.
      const int watch = is_for_pods ? ++last_watch_ : -1;
      response.set_chunked_content_provider(kJson, [this, watch](auto, httplib::DataSink& sink) {
        std::this_thread::sleep_for(1ms);
        const std::lock_guard own(mutex_);
        if (watch != last_watch_ || state_.chunks.empty()) return true;
        const std::string chunk = state_.chunks.front();
        state_.chunks.pop_front();
        if (chunk.empty()) sink.done();
        return chunk.empty() || sink.write(chunk.data(), chunk.size());
      });
    } else if (!is_for_pods || request.has_param("labelSelector")) {
      response.body = list_json(request.path == "/api/v1/nodes" ? node_json("n0", 8) : "");
    } else if (page > 0 && std::exchange(state_.pages_expire, false)) {
      response.status = 410;
    } else {
      if (page == 0) ++state_.first_pages;
      response.body = list_json(page < state_.pods.size() ? state_.pods[page].json() : "",
                                std::string(page + 1 < state_.pods.size() ? page + 1 : 0, '+'));
    }
  }

  std::mutex mutex_;
  State state_;
  int last_watch_ = 0;
  std::optional<httplib::SSLServer> server_;
  std::thread thread_;
};

struct Following : testing::Test {
  using State = MockApiServer::State;

  Following() { std::signal(SIGPIPE, SIG_IGN); }
  void TearDown() override {
    writer.reset();
    follower.reset();
    if (HasFailure()) std::cerr << logged;
    EXPECT_FALSE(mentions(logged, "SECRET") || mentions(logged, "PRIVATE")) << logged;
  }

  Credentials& connect() {
    scratch_file("token", "SECRET-1");
    scratch_file("trusted.pem", contents_of(pem("ca.pem")));
    const std::string config = fmt::format(
        "current-context: a\ncontexts: [{{name: a, context: {{cluster: a, user: a}}}}]\n"
        "clusters: [{{name: a, cluster: {{server: 'https://{}:{}', certificate-authority: "
        "trusted.pem}}}}]\n"
        "users: [{{name: a, user: {{tokenFile: token, client-certificate: client.pem, "
        "client-key: client.key}}}}]\n",
        kHost, api.port);
    return credentials.emplace(parse_kubeconfig({scratch_path("kubeconfig"), config}), &log);
  }

  void follow() {
    follower.emplace(connect(), mirror, log);
    writer.emplace(*credentials, mirror, log, Writer::Settings());
  }

  /// "absent" while it is not ready.
  bool comes_to_use(std::string_view thousandths) {
    return eventually([&] {
      return json_at(service.answer({"GET", "/v1/stat"}).body, "use/core/used") == thousandths;
    });
  }

  bool comes_to_log(std::string_view text) {
    return eventually([&] { return api.with([&](State&) { return mentions(logged, text); }); });
  }

  MockApiServer api;
  std::string logged;
  Log log{
      [this](std::string_view text) { api.with([&](State&) { logged.append(text) += '\n'; }); }};
  Mirror mirror{{}, 60s, log};
  Service service{mirror, log};
  std::optional<Credentials> credentials;
  std::optional<Follower> follower;
  std::optional<Writer> writer;
  const TestPod one = TestPod{"one", 1}.on("n0");
  const TestPod two = TestPod{"two", 2}.on("n0");
  const TestPod four = TestPod{"four", 4}.on("n0");
};

TEST_F(Following, ListsWatchesAndOutlastsExpiryRestartsAndANewToken) {
  api.with([&](State& s) { s.pods = {one, two}, s.pages_expire = true; });
  api.start();
  EXPECT_EQ(service.answer({"GET", "/readyz"}).status, 503);
  EXPECT_EQ(service.answer({"GET", "/healthz"}).status, 200);
  follow();
  ASSERT_TRUE(comes_to_use("3000"));

  const std::string events = event_json("ADDED", four.json()) + event_json("DELETED", one.json()) +
                             event_json("BOOKMARK", R"({"metadata": {"resourceVersion": "99"}})");
  api.with([&](State& s) { s.chunks = {events.substr(0, 50), events.substr(50), ""}; });
  ASSERT_TRUE(comes_to_use("6000"));
  EXPECT_TRUE(api.comes_to_see("resourceVersion=99 "));
  EXPECT_GT(api.count("fieldSelector=status.phase%21%3DSucceeded"), 0);

  api.with(
      [&](State& s) { s.pods = {four}, s.chunks = {event_json("ERROR", R"({"code": 410})")}; });
  ASSERT_TRUE(comes_to_use("4000"));
  api.with([&](State& s) { s.pods = {two}, s.chunks = {"{\"SECRET\" of a pod}\n"}; });
  ASSERT_TRUE(comes_to_use("2000"));

  api.stop();
  ASSERT_TRUE(comes_to_use("absent"));
  api.with([&](State& s) { s.pods = {one, four}, s.token = "SECRET-2"; });
  api.start();
  EXPECT_TRUE(comes_to_log("answered 401"));
  scratch_file("token", "SECRET-2");
  EXPECT_TRUE(comes_to_use("5000"));
}

TEST_F(Following, AnnotatesARefusedPodWhenRoomAppears) {
  const TestPod large{"large", 6, "gang", 1};
  api.with([&](State& s) { s.pods = {four, large}; });
  api.start();
  follow();
  ASSERT_TRUE(comes_to_use("4000"));
  const std::string call = R"({"NodeNames": ["n0"], "Pod": )" + large.json() + "}";
  EXPECT_EQ(json_at(service.answer({"POST", "/extender/filter", {}, call}).body, "NodeNames"), "");
  api.with([&](State& s) { s.chunks = {event_json("DELETED", four.json())}; });
  EXPECT_TRUE(api.comes_to_see(
      R"(pods/large?timeout=30000ms {"metadata": {"annotations": {"resource-query/retry")"));
}

TEST_F(Following, SendsNothingToAServerThatItCannotVerify) {
  api.start("stranger");
  follow();
  EXPECT_TRUE(comes_to_log("certificate is refused: SSL certificate problem: self-signed"));
  api.stop();
  api.start("elsewhere");
  EXPECT_TRUE(comes_to_log("certificate is refused: SSL: no alternative certificate subject name"));
  EXPECT_EQ(api.with([](State& s) { return s.requests; }), "");
  EXPECT_EQ(service.answer({"GET", "/readyz"}).status, 503);
}

TEST_F(Following, RepeatsOnlyTheRequestThatWasThrottled) {
  api.with([&](State& s) { s.pods = {one, two, four}, s.throttles = true; });
  api.start();
  follow();
  ASSERT_TRUE(comes_to_use("7000"));
  api.with([&](State& s) {
    s.chunks = {"", "", event_json("ERROR", R"({"code": 429})"), "",
                event_json("DELETED", one.json())};
  });
  ASSERT_TRUE(comes_to_use("6000"));
  EXPECT_EQ(api.with([](State& s) { return s.first_pages; }), 1);
  EXPECT_TRUE(comes_to_log("answered 429: slow down"));
}

TEST_F(Following, APatchThatIsDeniedIsLoggedAndHoldsUpNoOther) {
  const TestPod denied{"denied", 6, "a", 1};
  const TestPod failing{"failing", 6, "b", 1};
  const TestPod large{"large", 6, "c", 1};
  api.with([&](State& s) { s.pods = {four, denied, failing, large}; });
  api.start();
  follow();
  ASSERT_TRUE(comes_to_use("4000"));
  for (const TestPod& pod : {denied, failing, large}) {
    service.answer(
        {"POST", "/extender/filter", {}, R"({"NodeNames": ["n0"], "Pod": )" + pod.json() + "}"});
  }
  api.with([&](State& s) { s.chunks = {event_json("DELETED", four.json())}; });
  EXPECT_TRUE(api.comes_to_see("PATCH /api/v1/namespaces/ns/pods/large"));
  EXPECT_TRUE(
      comes_to_log("cannot have ns/denied tried again: the API server answered 403: policy"));
  EXPECT_TRUE(eventually([&] { return api.count("pods/failing") >= 3; }));
  EXPECT_EQ(api.count("pods/denied"), 1);
}

TEST_F(Following, TakesUpARenewedAuthority) {
  api.start("stranger");
  follow();
  EXPECT_TRUE(comes_to_log("certificate is refused"));
  scratch_file("trusted.pem", "half written");
  EXPECT_TRUE(comes_to_log("the earlier credentials stay in use"));
  scratch_file("trusted.pem", contents_of(pem("stranger.pem")));
  EXPECT_TRUE(comes_to_use("0"));
}

TEST_F(Following, AReplicaBindsOnlyWhileItHoldsTheLease) {
  const Options options{.scheduler_name = "default-scheduler", .lease_seconds = 2};
  Mirror own({.scheduler_name = options.scheduler_name}, 60s, log);
  api.with([&](State& s) { s.pods = {{"first", 1}}; });
  api.start();
  const Replica replica(options, connect(), own, log);
  EXPECT_TRUE(api.comes_to_see("POST /api/v1/namespaces/ns/pods/first/binding"));
  api.with([&](State& s) { s.leader = "another"; });
  ASSERT_TRUE(comes_to_log("Standing by, since another leads"));
  EXPECT_EQ(Service(own, log).answer({"GET", "/readyz"}).status, 503);
  api.with([&](State& s) { s.pods = {{"second", 1}}, s.requests = ""; });
  EXPECT_TRUE(eventually([&] { return api.count("leases") >= 2; }));
  EXPECT_EQ(api.count("pods"), 0);
  api.with([&](State& s) { s.leader = ""; });
  EXPECT_TRUE(api.comes_to_see("POST /api/v1/namespaces/ns/pods/second/binding"));
}

TEST_F(Following, ADryRunSendsNothingButGet) {
  const Options options{.scheduler_name = "default-scheduler", .is_dry_run = true};
  Mirror own({.scheduler_name = options.scheduler_name}, 60s, log);
  api.with([&](State& s) { s.pods = {{"fits", 1}, {"large", 9}}; });
  api.start();
  {
    const Replica replica(options, connect(), own, log);
    EXPECT_TRUE(comes_to_log("Would bind ns/fits to n0"));
    EXPECT_TRUE(comes_to_log("Would mark ns/large as pending (0/1 nodes are available"));
  }
  EXPECT_EQ(api.count("GET /"), api.count("\n"));
}

}  // namespace
}  // namespace rq::test
