// The JSON API without HTTP, and what the service reads when it starts.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "live/kubeconfig.hpp"
#include "service/service.hpp"
#include "site/load.hpp"
#include "t/service/objects.hpp"
#include "t/support/program.hpp"

namespace rq::test {
namespace {

using namespace service;

std::string whole_nodes(int count) {
  return fmt::format(R"(version: 9999
resources:
- {{type: slot, count: {}, label: a, with: [{{type: node, count: 1, with: [{{type: core, count: 1}}]}}]}}
tasks: [{{command: [a], slot: a, count: {{per_slot: 1}}}}]
attributes: {{system: {{duration: 60}}}})",
                     count);
}

template <class Call>
std::string fault_of(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "none";
}

struct Api : testing::Test {
  std::string match(const std::string& op, const std::string& body) {
    return service.answer({"POST", "/v1/match", {{"op", op}}, body}).body;
  }

  Log log{[](std::string_view text) { ADD_FAILURE() << text; }};
  Site site{built_in_machine(), {.settings = {.policy = "low"}, .match_format = "rv1_nosched"}};
  Service service{site, log};
};

TEST_F(Api, MatchesReservesExplainsAndCancels) {
  const std::string first = service.answer({"POST", "/v1/match", {}, whole_nodes(2)}).body;
  EXPECT_EQ(json_at(first, "result") + json_at(first, "id"), "allocated1");
  EXPECT_EQ(json_at(first, "nodes"), "node0 node1");
  EXPECT_EQ(json_at(first, "placement/execution/nodelist"), "node[0-1]");
  EXPECT_EQ(json_at(match("without_allocating", whole_nodes(1)), "result"), "no_match");
  EXPECT_EQ(json_at(match("without_allocating_future", whole_nodes(1)), "result"), "matched");
  EXPECT_EQ(json_at(match("satisfiability", whole_nodes(1)), "result"), "satisfiable");
  EXPECT_EQ(json_at(match("satisfiability", whole_nodes(3)), "result"), "unsatisfiable");
  const std::string why = service.answer({"POST", "/v1/explain", {}, whole_nodes(1)}).body;
  EXPECT_EQ(json_at(why, "fits") + json_at(why, "in_the_way"), "later1");
  EXPECT_EQ(json_at(match("allocate_orelse_reserve", whole_nodes(1)), "start"), "60");
  EXPECT_EQ(json_at(service.answer({"GET", "/v1/status", {{"id", "2"}}}).body, "state"),
            "reserved");

  EXPECT_EQ(service.answer({"POST", "/v1/cancel", {{"id", "1"}}}).status, 200);
  EXPECT_EQ(service.answer({"POST", "/v1/cancel", {{"id", "1"}}}).status, 404);
  EXPECT_EQ(json_at(service.answer({"GET", "/v1/status"}).body, "jobs/0/id"), "2");
  EXPECT_EQ(json_at(match("allocate", TestPod{"p", 2}.json()), "result"), "allocated");
  EXPECT_EQ(json_at(service.answer({"GET", "/v1/stat"}).body, "matched/count"), "3");
  const std::string metrics = service.answer({"GET", "/metrics"}).body;
  for (const char* const line :
       {"\nresource_query_requests_total{path=\"/v1/cancel\",code=\"404\"} 1\n",
        "\nresource_query_match_seconds_count{result=\"placed\"} 3\n",
        "\nresource_query_resource_used{type=\"core\",unit=\"\"} 2\n"}) {
    EXPECT_TRUE(mentions(metrics, line)) << line << metrics;
  }
}

TEST_F(Api, ABadRequestGetsA4xxAndChangesNothing) {
  const std::string good = whole_nodes(1);
  std::string unknown_type = good;
  unknown_type.replace(good.find("node"), 4, "nose");
  const std::tuple<HttpRequest, int, const char*> cases[] = {
      {{"POST", "/v1/match"}, 400, "request"},
      {{"POST", "/v1/match", {}, "version: 9999\nresources: [}"}, 400, "request:2: "},
      {{"POST", "/v1/match", {}, unknown_type}, 400, "nose"},
      {{"POST", "/v1/match", {}, scratch_file("job.yaml", good)}, 400, "request:1: "},
      {{"POST", "/v1/match", {{"op", "alocate"}}, good}, 400, "did you mean 'allocate'"},
      {{"POST", "/v1/match", {{"file", "data/pod.yaml"}}, good}, 400, "unknown parameter"},
      {{"POST", "/v1/match", {{"op", "allocate"}, {"op", "satisfiability"}}, good}, 400, "twice"},
      {{"POST", "/v1/cancel"}, 400, "'id' is missing"},
      {{"POST", "/v1/cancel", {{"id", "1x"}}}, 400, "whole number"},
      {{"GET", "/v1/match"}, 405, "use POST"},
      {{"GET", "/data/pod.yaml"}, 404, "unknown path"},
      {{"POST", "/extender/preempt", {}, "{}"}, 409, "--kubeconfig"},
      {{"POST", "/v1/match", {{"ttl", "soon"}}, good}, 400, "not a duration"},
      {{"POST", "/v1/match", {{"ttl", "0"}}, good}, 400, "at least a second"},
      {{"POST", "/v1/match", {{"op", "satisfiability"}, {"ttl", "1"}}, good}, 400, "that books"},
      {{"POST", "/v1/renew", {{"id", "7"}, {"ttl", "1"}}}, 404, "7"},
      {{"POST", "/v1/resize", {{"id", "1"}}}, 400, "either 'by' or 'count'"},
      {{"POST", "/v1/advance"}, 400, "'by' is missing"},
      {{"POST", "/v1/check", {}, good}, 400, "needs Kubernetes nodes"},
  };
  for (const auto& [request, status, text] : cases) {
    const HttpReply reply = service.answer(request);
    EXPECT_EQ(reply.status, status) << reply.body;
    EXPECT_TRUE(mentions(json_at(reply.body, "error"), text)) << reply.body;
  }
  EXPECT_EQ(json_at(match("allocate", whole_nodes(2)), "id"), "1");
}

TEST_F(Api, ABookingExpiresUnlessItIsRenewed) {
  using namespace std::chrono_literals;
  Log quiet([](std::string_view) {});
  Service own(site, quiet);
  for (int i = 0; i < 2; ++i) own.answer({"POST", "/v1/match", {{"ttl", "1h"}}, whole_nodes(1)});
  EXPECT_EQ(own.answer({"POST", "/v1/renew", {{"id", "2"}, {"ttl", "3h"}}}).status, 200);
  const auto left_after = [&](Clock::duration time) {
    own.expire(Clock::now() + time);
    return site.engine().ledger().bookings().size();
  };
  EXPECT_EQ(left_after(30min), 2);
  EXPECT_EQ(left_after(2h), 1);
  EXPECT_EQ(own.answer({"POST", "/v1/renew", {{"id", "1"}, {"ttl", "3h"}}}).status, 404);
  EXPECT_EQ(left_after(4h), 0);
}

TEST_F(Api, QueuesJobsAndMovesTheClock) {
  for (const char* const state : {"running", "waiting"}) {
    const HttpReply reply =
        service.answer({"POST", "/v1/submit", {{"runtime", "10"}}, whole_nodes(2)});
    EXPECT_EQ(lower_case(json_at(reply.body, "state")), state);
  }
  EXPECT_EQ(
      json_at(service.answer({"GET", "/v1/queue", {{"id", "2"}}}).body, "jobs/0/expected_start"),
      "10");
  EXPECT_EQ(json_at(service.answer({"POST", "/v1/advance", {{"by", "idle"}}}).body, "now"), "20");
}

TEST_F(Api, AReaderChangesNothingAndTheHealthPortOffersNothingElse) {
  std::string refused;
  std::string probes;
  for (const Service::Route& route : Service::routes()) {
    const HttpRequest request{
        std::string(route.method), std::string(route.path), {}, whole_nodes(1), false};
    if (service.answer(request).status == 403) refused += request.path + ' ';
    if (service.answer_probe(request).status != 404) probes += request.path + ' ';
  }
  EXPECT_EQ(refused,
            "/v1/match /v1/renew /v1/cancel /v1/submit /v1/resize /v1/advance /extender/filter "
            "/extender/preempt ");
  EXPECT_EQ(probes, "/healthz /readyz /metrics ");
  for (const std::string_view op : operation_names()) {
    const HttpRequest request{
        "POST", "/v1/match", {{"op", std::string(op)}}, whole_nodes(1), false};
    EXPECT_EQ(service.answer(request).status, op.starts_with("allocate") ? 403 : 200) << op;
  }
  EXPECT_TRUE(site.engine().ledger().bookings().empty());
}

TEST(OpenApi, DescribesEveryRouteAndParameterAndNoOthers) {
  const Document document = Document::parse(read_input("docs/openapi.yaml", 1 << 20));
  const Value paths = document.roots().items()[0].at("paths");
  EXPECT_EQ(paths.members().size(), Service::routes().size());
  for (const Service::Route& route : Service::routes()) {
    const kube::Field operation = paths.at(route.path).at(route.method == "GET" ? "get" : "post");
    std::vector<std::string_view> names;
    operation["parameters"].for_each_item([&](const kube::Field& p) {
      const std::string_view link = p["$ref"].text();
      const kube::Field shared = kube::root_of(document)["components"]["parameters"];
      names.push_back(shared[link.substr(link.rfind('/') + 1)].otherwise(p)["name"].text());
    });
    EXPECT_TRUE(std::ranges::equal(names, split(route.parameters, " "))) << route.path;
  }
}

TEST(Endpoint, OnlyLoopbackDoesWithoutClientCertificates) {
  const auto outcome = [](const char* address, const char* identity = "",
                          const char* authority = "") {
    Options options;
    options.address = address;
    options.tls_certificate = options.tls_key = identity;
    options.tls_client_authority = authority;
    std::string text;
    const std::string fault = fault_of([&] { text = endpoint_to_serve(options).text(); });
    return text.empty() ? fault.substr(fault.find("': ") + 3, 17) : text;
  };
  EXPECT_EQ(outcome("8470"), "127.0.0.1:8470");
  EXPECT_EQ(outcome("localhost:1"), "127.0.0.1:1");
  EXPECT_EQ(outcome("[::1]:1"), "[::1]:1");
  EXPECT_EQ(outcome("0.0.0.0:1"), "any address but l");
  EXPECT_EQ(outcome("[::]:1", "file"), "any address but l");
  EXPECT_EQ(outcome("0.0.0.0:1", "", "file"), "TLS needs both --");
  EXPECT_EQ(outcome("0.0.0.0:1", "file", "file"), "0.0.0.0:1");
  EXPECT_EQ(outcome("127.example.com:1"), "expected an IP ad");
  EXPECT_EQ(outcome(":1"), "expected a host's");
  EXPECT_EQ(outcome("65536"), "expected a port f");
}

TEST(ServiceOptions, ThoseWithoutEffectAreRefused) {
  for (const auto& [arguments, error] : std::map<std::string, std::string>{
           {"--tls-key k", "--tls-key needs --serve"},
           {"--serve 0 --schedule a", "--schedule needs --kubeconfig or --in-cluster"},
           {"--serve 0 --in-cluster --dry-run", "--dry-run needs --schedule"},
           {"--serve 0 --writer a", "--writer needs --tls-client-ca"},
           {"--serve=", "--serve needs a port"},
           {"--serve 0 -e stat", "--execute does not go with --serve"},
           {"--serve 0 --kubeconfig k -L m",
            "--load-file does not go with a cluster that is followed"}}) {
    EXPECT_EQ(run_program(arguments).err, "ERROR: " + error + "\n");
  }
}

std::string kubeconfig_with(std::string_view cluster, std::string_view user) {
  return fmt::format(
      "current-context: b\ncontexts: [{{name: a}}, {{name: b, context: {{cluster: c, user: u}}}}]\n"
      "clusters: [{{name: c, cluster: {{{}}}}}]\nusers: [{{name: u, user: {{{}}}}}]\n",
      cluster, user);
}

TEST(Kubeconfig, GivesTheCurrentContext) {
  const std::string text =
      kubeconfig_with("server: 'https://[::1]/k8s/', certificate-authority-data: YWJjZA==",
                      "tokenFile: token, client-certificate: /c.pem, client-key-data: a2V5");
  const ApiAccess access = parse_kubeconfig({"/etc/config", text}, [](const std::string& path) {
    return Input{path, "in:" + path + "\n"};
  });
  EXPECT_EQ(access.server.text() + access.path_prefix, "[::1]:443/k8s");
  EXPECT_EQ(access.authorities->text + access.certificate->text + access.key->text,
            "abcdin:/c.pem\nkey");
  EXPECT_EQ(access.token, "in:/etc/token");
}

TEST(Kubeconfig, ErrorsGiveTheLineAndNoSecret) {
  constexpr std::string_view kServer = "server: 'https://127.0.0.1:1'";
  const std::pair<std::string, const char*> cases[] = {
      {kubeconfig_with(kServer, "token: SECRET ]"), "k:4: this is neither YAML nor JSON"},
      {"SECRET", "k:1: expected a map"},
      {kubeconfig_with(kServer, "token: [SECRET]"), "k:4: 'token' must be a string"},
      {kubeconfig_with(kServer, R"(token: "SECRET\r\nX: y")"), "k:4: token: a token is one word"},
      {kubeconfig_with(kServer, "client-key-data: SECRET!"), "k:4: 'client-key-data' is not in"},
      {kubeconfig_with(kServer, "client-key: SECRET"), "k:4: the file that 'client-key' names"},
      {kubeconfig_with(kServer, "tokenFile: SECRET"), "k:4: the file that 'tokenFile' names"},
      {kubeconfig_with(kServer, "exec: {command: SECRET}"), "k:4: 'apiVersion' is missing"},
      {kubeconfig_with("server: 'http://127.0.0.1'", ""), "k:3: 'server' must be a URL that"},
      {kubeconfig_with("server: 'https://me:SECRET@127.0.0.1'", ""), "k:3: expected a port"},
      {kubeconfig_with("insecure-skip-tls-verify: true", ""), "k:3: 'insecure-skip-tls-verify' is"},
  };
  for (const auto& each : cases) {
    const std::string fault = fault_of([&] { parse_kubeconfig({"k", each.first}); });
    EXPECT_TRUE(fault.starts_with(each.second) && !mentions(fault, "SECRET")) << fault;
  }
}

TEST(InCluster, TakesTheEnvironmentAndTheFolder) {
  const std::string folder = std::filesystem::path(scratch_file("token", "abc\n")).parent_path();
  scratch_file("ca.crt", "authority");
  setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1", 1);
  setenv("KUBERNETES_SERVICE_PORT", "1", 1);
  const ApiAccess access = in_cluster_access(folder);
  EXPECT_EQ(access.server.text() + access.token + access.authorities->text,
            "127.0.0.1:1abcauthority");
  unsetenv("KUBERNETES_SERVICE_HOST");
  EXPECT_TRUE(fault_of([&] { in_cluster_access(folder); }).starts_with("--in-cluster needs"));
}

}  // namespace
}  // namespace rq::test
