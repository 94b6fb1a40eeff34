// The service's own server, over sockets.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <deque>
#include <filesystem>
#include <future>

#include "base/idset.hpp"
#include "service/http_server.hpp"
#include "service/service.hpp"
#include "site/load.hpp"
#include "t/service/objects.hpp"
#include "t/service/sockets.hpp"

namespace rq::test {
namespace {

/// A client that sends just the bytes that it is given.
class RawClient {
 public:
  explicit RawClient(const std::string& url) {
    const sockaddr_in address{
        AF_INET, htons(std::stoi(url.substr(url.rfind(':') + 1))), {htonl(INADDR_LOOPBACK)}, {}};
    const timeval patience{60, 0};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }
  ~RawClient() { close(socket_); }
  RawClient(const RawClient&) = delete;
  RawClient& operator=(const RawClient&) = delete;

  RawClient& say(std::string_view bytes) {
    send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    return *this;
  }
  /// The next piece; "" once the server has hung up.
  std::string hear() const {
    std::string bytes(4096, 0);
    const ssize_t size = recv(socket_, bytes.data(), bytes.size(), 0);
    return size < 0 && errno == EAGAIN ? "silence" : bytes.substr(0, std::max<ssize_t>(size, 0));
  }
  std::string status() const {
    return (hear() + "HTTP/1.1 ---").substr(std::strlen("HTTP/1.1 "), 3);
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

struct Served : testing::Test {
  Served() {
    std::signal(SIGPIPE, SIG_IGN);
    options.address = "0";
    options.max_body_bytes = 2000;
  }

  const std::string& start() {
    server.emplace(endpoint_to_serve(options), options, std::bind_front(&Service::answer, &service),
                   log);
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

TEST_F(Served, BoundsTheHeadHoweverItArrives) {
  const std::string url = start();
  const std::string line = "X-Padding: " + std::string(1000, 'a') + "\r\n";
  RawClient by_lines(url);
  by_lines.say("GET /healthz HTTP/1.1\r\n");
  for (int i = 0; i < 20; ++i) by_lines.say(line), std::this_thread::sleep_for(1ms);
  EXPECT_EQ(by_lines.status(), "431");
  const std::string endless(100'000, '0');
  EXPECT_EQ(RawClient(url).say("GET /").say(endless).status(), "431");
  const std::string chunked = "POST /v1/match HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  EXPECT_EQ(RawClient(url).say(chunked + endless).status(), "431");
  EXPECT_EQ(RawClient(url).say("no request\r\n\r\n").status(), "400");
}

TEST_F(Served, SpeaksTheRestOfHttp) {
  RawClient client(start());
  client.say(fmt::format(
      "POST /v1/match HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: {}\r\n\r\n", job.size()));
  EXPECT_EQ(client.status(), "100");
  EXPECT_TRUE(mentions(client.say(job).hear(), "allocated"));
  client.say("HEAD /readyz HTTP/1.1\r\n\r\nGET /v1/find?expression=+no%21%zz HTTP/1.0\r\n\r\n");
  std::string both;
  for (std::string more; !(more = client.hear()).empty();) both += more;
  EXPECT_TRUE(mentions(both, "keep-alive\r\n\r\nHTTP/1.1 400")) << both;
  EXPECT_TRUE(mentions(both, "'no!%zz'")) << both;
}

TEST_F(Served, OnLoopbackRefusesAForeignHost) {
  httplib::Client client(start());
  for (const auto& [host, status] : std::map<std::string, int>{{"localhost:1", 200},
                                                               {"LocalHost", 200},
                                                               {"[::1]:1", 200},
                                                               {"127.0.0.1", 200},
                                                               {"example.com", 403},
                                                               {"127.0.0.1.example.com", 403},
                                                               {"localhost@example.com", 403}}) {
    EXPECT_EQ(client.Get("/readyz", {{"Host", host}})->status, status) << host;
  }
}

TEST_F(Served, StalledClientsNeitherKeepOthersOutNorKeepItAlive) {
  options.request_seconds = 3600;
  const std::string url = start();
  std::deque<RawClient> stalled;
  for (std::size_t i = 0; i < HttpServer::kMaxConnections + 10; ++i) {
    stalled.emplace_back(url).say("POST /v1/match HTTP/1.1\r\nContent-Length: 9\r\n\r\n1");
  }
  EXPECT_EQ(httplib::Client(url).Get("/readyz")->status, 200);
  EXPECT_EQ(stalled.front().hear(), "");
  server.reset();
  EXPECT_EQ(stalled.back().hear(), "");
}

TEST_F(Served, HangsUpOnARequestOrAHandshakeThatTakesTooLong) {
  options.request_seconds = 1;
  RawClient slow(start());
  options.tls_certificate = pem("server.pem");
  options.tls_key = pem("server.key");
  const HttpServer secure(endpoint_to_serve(options), options, {}, log);
  const RawClient silent(secure.url());
  auto heard = std::async(std::launch::async, [&] { return slow.hear(); });
  for (slow.say("GET /"); heard.wait_for(20ms) != std::future_status::ready;) slow.say("a");
  EXPECT_EQ(heard.get(), "");
  EXPECT_EQ(silent.hear(), "");
}

TEST_F(Served, LargeBodiesShareALimit) {
  options.max_body_bytes = 200'000;
  const std::string url = start();
  const std::string unfinished =
      "POST /v1/match HTTP/1.1\r\nContent-Length: 200000\r\n\r\n" + std::string(190'000, ' ');
  std::deque<RawClient> stalled;
  for (int i = 0; i < 2; ++i) stalled.emplace_back(url).say(unfinished);
  const auto status_of = [&](const std::string& body) {
    return httplib::Client(url).Post("/v1/explain", body, kJson)->status;
  };
  const std::string large = job + std::string(150'000, ' ');
  EXPECT_TRUE(eventually([&] {
    // Whichever of the three passes the limit is the one that is refused.
    stalled.emplace_back(url).say(unfinished);
    return status_of(large) == 503;
  }));
  EXPECT_EQ(status_of(job), 200);
  stalled.clear();
  EXPECT_TRUE(eventually([&] { return status_of(large) == 200; }));
}

TEST_F(Served, AnswersForItsHealthWhileEveryHandlerIsBusy) {
  std::promise<void> go;
  const auto handler = [gone = go.get_future().share()](const HttpRequest& request) {
    if (request.path != kHealthPath) gone.wait();
    return HttpReply();
  };
  const HttpServer busy(endpoint_to_serve(options), options, handler, log);
  std::deque<RawClient> waiting;
  for (int i = 0; i < 20; ++i) waiting.emplace_back(busy.url()).say("GET /a HTTP/1.1\r\n\r\n");
  EXPECT_EQ(RawClient(busy.url()).say("GET /healthz HTTP/1.1\r\n\r\n").status(), "200");
  go.set_value();
  EXPECT_EQ(waiting.back().status(), "200");
}

TEST_F(Served, LetsOnlyWritersChangeThingsAndTakesUpANewCertificate) {
  const auto install = [](const std::string& name) {
    scratch_file("own.pem", contents_of(pem(name + ".pem")));
    scratch_file("own.key", contents_of(pem(name + ".key")));
  };
  install("elsewhere");
  options.tls_certificate = pem("own.pem");
  options.tls_key = pem("own.key");
  options.tls_client_authority = pem("ca.pem");
  options.writers = {"client"};
  const std::string url = start();
  const auto status_for = [&](const std::string& name, const std::string& path) {
    httplib::Client client(url, pem(name + ".pem"), pem(name + ".key"));
    client.set_ca_cert_path(pem("ca.pem"));
    const httplib::Result result = client.Post(path, job, kJson);
    return result ? result->status : 0;
  };
  EXPECT_EQ(status_for("client", "/v1/match"), 0);
  install("server");
  EXPECT_EQ(status_for("client", "/v1/match"), 200);
  EXPECT_EQ(status_for("elsewhere", "/v1/match"), 403);
  EXPECT_EQ(status_for("elsewhere", "/v1/explain"), 200);
}

TEST_F(Served, DoesNotShareItsPort) {
  options.address = start().substr(std::strlen("http://"));
  EXPECT_THROW(HttpServer(endpoint_to_serve(options), options, {}, log), Error);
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

}  // namespace
}  // namespace rq::test
