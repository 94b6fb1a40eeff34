// The service over sockets: its own server, and its client against a mock API server.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <deque>

#include "base/idset.hpp"
#include "live/follower.hpp"
#include "live/http_library.hpp"
#include "service/http_server.hpp"
#include "service/service.hpp"
#include "site/load.hpp"
#include "t/service/objects.hpp"
#include "t/support/program.hpp"

namespace rq::test {
namespace {

using namespace service;
using namespace std::chrono_literals;

constexpr const char* kHost = "127.0.0.1";
constexpr const char* kJson = "application/json";

template <class Holds>
bool eventually(Holds holds) {
  for (const auto deadline = Clock::now() + 60s; Clock::now() < deadline;) {
    if (holds()) return true;
    std::this_thread::sleep_for(2ms);
  }
  return false;
}

/// The authority "ca" signed "server", "client" and "elsewhere". "stranger" signed itself.
std::string pem(const std::string& name) {
  static const Outcome made = run_shell("cd " + scratch_path("") + R"(
    make() { name=$1; shift; openssl req -x509 -newkey ed25519 -nodes -subj /CN=$name \
      -keyout $name.key -out $name.pem "$@"; }
    here='-addext subjectAltName=IP:127.0.0.1'; signed='-CA ca.pem -CAkey ca.key'
    make ca && make stranger $here && make server $here $signed && make client $signed &&
      make elsewhere -addext subjectAltName=DNS:elsewhere.invalid $signed)");
  EXPECT_EQ(made.status, 0) << made.err;
  return scratch_path(name);
}

struct Served : testing::Test {
  Served() {
    std::signal(SIGPIPE, SIG_IGN);
    options.address = "0";
    options.max_body_bytes = 2000;
  }

  const std::string& start() {
    server.emplace(options, [this](HttpRequest r) { return service.answer(std::move(r)); });
    return server->url();
  }

  Log log{[](std::string_view text) { ADD_FAILURE() << text; }};
  Site site{built_in_machine(), {.match_format = "rv1_nosched"}};
  Service service{site, log};
  Options options;
  std::optional<HttpServer> server;
  std::string job = TestPod{"p", 2}.json();
};

TEST_F(Served, RefusesWhatIsTooLargeOrOddAndGoesOn) {
  httplib::Client client(start());
  client.set_keep_alive(true);
  const std::string padded = job + std::string(100'000, ' ');
  EXPECT_EQ(client.Post("/v1/match", padded, kJson)->status, 413);
  const auto in_chunks = [&](std::size_t, httplib::DataSink& sink) {
    sink.write(padded.data(), padded.size());
    sink.done();
    return true;
  };
  EXPECT_EQ(client.Post("/v1/match", in_chunks, kJson)->status, 413);
  EXPECT_EQ(client.Post("/v1/match", {{"Origin", "null"}}, "", kJson)->status, 403);
  EXPECT_EQ(client.Post("/v1/match", {{"Content-Encoding", "br"}}, job, kJson)->status, 415);
  EXPECT_EQ(client.Put("/v1/match", job, kJson)->status, 400);
  EXPECT_EQ(client.Get("/" + std::string(9000, 'a'))->status, 414);
  EXPECT_EQ(client.Get("/v1/match")->get_header_value("Allow"), "POST");
  EXPECT_EQ(client.Get("/healthz", {{"Range", "bytes=9-99"}})->body, "ok\n");
  EXPECT_EQ(json_at(client.Post("/v1/match", job, "application/x-www-form-urlencoded")->body, "id"),
            "1");
}

TEST_F(Served, DoesNotShareItsPort) {
  options.address = start().substr(std::strlen("http://"));
  EXPECT_THROW(HttpServer(options, {}), Error);
}

TEST_F(Served, AdmitsOnlyCertifiedClients) {
  options.tls_certificate = pem("server.pem");
  options.tls_key = pem("client.key");
  EXPECT_THROW(start(), Error);
  options.tls_key = pem("server.key");
  options.tls_client_authority = pem("ca.pem");
  const std::string url = start();
  const auto is_answered = [](httplib::Client client) {
    client.set_ca_cert_path(pem("ca.pem"));
    const httplib::Result result = client.Get("/readyz");
    return result && result->status == 200;
  };
  EXPECT_TRUE(is_answered(httplib::Client(url, pem("client.pem"), pem("client.key"))));
  EXPECT_FALSE(is_answered(httplib::Client(url, pem("stranger.pem"), pem("stranger.key"))));
  EXPECT_FALSE(is_answered(httplib::Client(url)));
  EXPECT_FALSE(is_answered(httplib::Client("http" + url.substr(std::strlen("https")))));
}

/// RQ_STRESS_SECONDS makes it longer.
TEST_F(Served, EightClientsNeverGetTheSameCore) {
  constexpr int kClients = 8;
  constexpr int kCoresPerNode = 16;
  const char* const seconds = std::getenv("RQ_STRESS_SECONDS");
  const auto end = Clock::now() + std::chrono::seconds(seconds == nullptr ? 2 : std::atoi(seconds));
  const std::string url = start();
  std::array<std::atomic<int>, 2 * kCoresPerNode> holders{};
  std::atomic<int> placed = 0;
  std::atomic<int> refused = 0;

  // A client counts as a holder from after its match until before its cancel.
  const auto count = [&](const std::string& reply, int change) {
    const std::string node = json_at(reply, "nodes");
    const Idset cores = Idset::parse(json_at(reply, "placement/execution/R_lite/0/children/core"));
    EXPECT_GT(cores.size(), 0);
    for (int core = 0; core < kCoresPerNode; ++core) {
      if (!cores.contains(core)) continue;
      EXPECT_LE(holders[(node.back() - '0') * kCoresPerNode + core] += change, 1) << reply;
    }
  };
  const auto work = [&](int cpus) {
    httplib::Client client(url);
    client.set_keep_alive(true);
    client.set_tcp_nodelay(true);
    client.set_read_timeout(60s);
    const auto post = [&](const std::string& path, const std::string& body) {
      const httplib::Result result = client.Post(path, body, kJson);
      EXPECT_TRUE(result && result->status == 200) << path;
      return result ? result->body : "";
    };
    std::deque<std::string> held;
    const auto cancel_oldest = [&] {
      count(held.front(), -1);
      post("/v1/cancel?id=" + json_at(held.front(), "id"), "");
      held.pop_front();
    };
    for (int turn = 0; (Clock::now() < end || turn < 20) && !HasFailure(); ++turn) {
      std::string reply = post("/v1/match", TestPod{"p", cpus}.json());
      const bool is_placed = json_at(reply, "result") == "allocated";
      ++(is_placed ? placed : refused);
      if (is_placed) count(held.emplace_back(std::move(reply)), 1);
      if (!held.empty() && (!is_placed || held.size() > 4)) cancel_oldest();
      if (turn % 16 == 0) client.Get(turn % 32 == 0 ? "/metrics" : "/v1/status");
    }
    while (!held.empty()) cancel_oldest();
  };
  std::vector<std::thread> clients;
  clients.reserve(kClients);
  for (int i = 1; i <= kClients; ++i) clients.emplace_back(work, i);
  for (std::thread& client : clients) client.join();

  EXPECT_GT(placed, 0);
  EXPECT_GT(refused, 0);
  server.reset();
  EXPECT_TRUE(site.engine().ledger().bookings().empty());
  EXPECT_EQ(site.statistics().placed.count(), placed);
}

TEST(Program, ServesUntilSigterm) {
  const Outcome outcome = run_shell("cd " + scratch_path("") + R"(
    : >log; resource-query --serve 0 2>log & service=$!
    until grep -q . log; do sleep 0.01; done
    kill -TERM $service; wait $service; echo $?; sed 's/:[0-9]*$//' log)");
  EXPECT_EQ(outcome.out, "0\nINFO: Listening on http://127.0.0.1\nINFO: Stopping\n");
}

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
    std::string requests;
  };

  ~MockApiServer() { stop(); }

  void start(const std::string& identity = "server") {
    server_.emplace(pem(identity + ".pem").c_str(), pem(identity + ".key").c_str(),
                    pem("ca.pem").c_str());
    server_->set_keep_alive_max_count(1);
    server_->set_tcp_nodelay(true);
    const auto handler = [this](const auto& request, auto& response) { answer(request, response); };
    server_->Get(".*", handler).Patch(".*", httplib::Server::Handler(handler));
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

  int port = 0;

 private:
  void answer(const httplib::Request& request, httplib::Response& response) {
    const std::lock_guard lock(mutex_);
    state_.requests += request.method + ' ' + request.target + ' ' + request.body + '\n';
    const bool is_for_pods = request.path == "/api/v1/pods";
    const std::size_t page = request.get_param_value("continue").size();
    if (request.get_header_value("Authorization") != "Bearer " + state_.token) {
      response.status = 401;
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
    } else if (!is_for_pods) {
      response.body = list_json(node_json("n0", 8));
    } else if (page > 0 && std::exchange(state_.pages_expire, false)) {
      response.status = 410;
    } else {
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
    follower.reset();
    EXPECT_FALSE(mentions(logged, "SECRET") || mentions(logged, "PRIVATE")) << logged;
  }

  void follow() {
    scratch_file("token", "SECRET-1");
    const std::string config = fmt::format(
        "current-context: a\ncontexts: [{{name: a, context: {{cluster: a, user: a}}}}]\n"
        "clusters: [{{name: a, cluster: {{server: 'https://{}:{}', certificate-authority: "
        "ca.pem}}}}]\n"
        "users: [{{name: a, user: {{tokenFile: token, client-certificate: client.pem, "
        "client-key: client.key}}}}]\n",
        kHost, api.port);
    follower.emplace(parse_kubeconfig({scratch_path("kubeconfig"), config}), mirror, log);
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
  std::optional<Follower> follower;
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
      R"(PATCH /api/v1/namespaces/ns/pods/large {"metadata": {"annotations": {"resource-query/retry")"));
}

TEST_F(Following, SendsNothingToAServerThatItCannotVerify) {
  api.start("stranger");
  follow();
  EXPECT_TRUE(comes_to_log("certificate is refused: self-signed"));
  api.stop();
  api.start("elsewhere");
  EXPECT_TRUE(comes_to_log("certificate is refused: IP address mismatch"));
  EXPECT_EQ(api.with([](State& s) { return s.requests; }), "");
  EXPECT_EQ(service.answer({"GET", "/readyz"}).status, 503);
}

}  // namespace
}  // namespace rq::test
