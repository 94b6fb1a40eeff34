// The prompt, HTTP and the C API are asked the same questions, and must give the same answers and
// the same warnings.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/split.hpp"
#include "capi/resource-query.h"
#include "service/service.hpp"
#include "t/service/objects.hpp"
#include "t/support/program.hpp"

namespace rq::test {
namespace {

struct Question {
  /// "explain", or an operation of `match`.
  std::string verb;
  std::string file;
};

struct Files {
  std::string machine;
  std::string pods = {};
  std::string objects = {};
};

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// Only the prompt knows a file's name, and no two runs take the same time.
std::string comparable(std::string json, const Question& question) {
  json = replaced(replaced(json, question.file, "jobspec"), "request", "jobspec");
  if (const std::size_t at = json.find(R"("seconds": )"); at != std::string::npos) {
    json.erase(at, json.find(", ", at) + 2 - at);
  }
  if (json.ends_with('\n')) json.pop_back();
  return json;
}

std::vector<std::string> ask_the_prompt(const Files& site, std::span<const Question> questions) {
  std::string options = "--json -F rv1_nosched -L " + site.machine;
  if (!site.pods.empty()) options += " --pods " + site.pods;
  if (!site.objects.empty()) options += " --objects " + site.objects;
  std::string commands;
  for (const auto& [verb, file] : questions) {
    commands += fmt::format("{}{} {}\n", verb == "explain" ? "" : "match ", verb, file);
  }
  const Outcome outcome = run_program(options, commands);
  std::vector<std::string> answers;
  for (const std::string_view line : split(outcome.out, "\n")) {
    if (!line.empty()) answers.emplace_back(line);
  }
  return answers;
}

class FrontEnds {
 public:
  explicit FrontEnds(const Files& site) {
    SiteOptions options{
        .load_file = site.machine, .match_format = "rv1_nosched", .pods_file = site.pods};
    if (!site.objects.empty()) options.object_files = {site.objects};
    Warnings warnings;
    site_ = Site::open(options, nullptr, warnings);
    service_.emplace(*site_, log_);

    EXPECT_EQ(rq_set_option(engine_.get(), "match-format", "rv1_nosched"), RQ_OK);
    for (const auto& [load, file] : {std::pair(&rq_load, site.machine),
                                     {rq_load_objects, site.objects},
                                     {rq_load_pods, site.pods}}) {
      if (file.empty()) continue;
      const std::string text = contents_of(file);
      EXPECT_EQ(load(engine_.get(), text.data(), text.size()), RQ_OK);
    }
  }

  std::string ask_http(const Question& question) {
    const std::string body = contents_of(question.file);
    if (question.verb == "explain") return service_->answer({"POST", "/v1/explain", {}, body}).body;
    return service_->answer({"POST", "/v1/match", {{"op", question.verb}}, body}).body;
  }

  /// The C API has no JSON for a match, so its parts are looked for in that of the others.
  void expect_c_to_agree(const Question& question, const std::string& json) {
    rq_engine* const engine = engine_.get();
    const std::string text = contents_of(question.file);
    if (question.verb == "explain") {
      rq_explain(engine, "json", text.data(), text.size());
      EXPECT_EQ(comparable(rq_output(engine, nullptr), question), json);
    } else {
      std::int64_t id = 0;
      const int status =
          rq_match(engine, question.verb.c_str(), text.data(), text.size(), &id, nullptr);
      const std::string result = json_at(json, "result");
      EXPECT_EQ(status, result == "no_match"        ? RQ_NO_MATCH
                        : result == "unsatisfiable" ? RQ_UNSATISFIABLE
                        : result == "unknown"       ? RQ_GAVE_UP
                                                    : RQ_OK);
      EXPECT_EQ(id == 0 ? "absent" : std::to_string(id), json_at(json, "id"));
      EXPECT_TRUE(mentions(json, comparable(rq_output(engine, nullptr), question))) << json;
    }
    std::vector<std::string> warnings;
    while (const char* const warning = rq_warning(engine, warnings.size())) {
      warnings.emplace_back(warning);
    }
    EXPECT_EQ(fmt::to_string(fmt::join(warnings, " ")), json_at(json, "warnings"));
  }

 private:
  service::Log log_{[](std::string_view text) { ADD_FAILURE() << text; }};
  std::unique_ptr<Site> site_;
  std::optional<service::Service> service_;
  std::unique_ptr<rq_engine, decltype(&rq_free)> engine_{rq_new(), rq_free};
};

/// Returns how many of the answers had warnings.
int expect_agreement(const Files& site, const std::vector<std::string>& files) {
  std::vector<Question> questions;
  for (const char* const verb : {"explain", "satisfiability", "allocate", "explain",
                                 "allocate_with_satisfiability", "allocate_orelse_reserve"}) {
    for (const std::string& file : files) questions.push_back({verb, file});
  }
  const std::vector<std::string> answers = ask_the_prompt(site, questions);
  EXPECT_EQ(answers.size(), questions.size());

  FrontEnds others(site);
  int warned = 0;
  for (std::size_t i = 0; i < std::min(answers.size(), questions.size()); ++i) {
    const Question& question = questions[i];
    SCOPED_TRACE(question.verb + " " + question.file);
    const std::string answer = comparable(answers[i], question);
    EXPECT_EQ(comparable(others.ask_http(question), question), answer);
    others.expect_c_to_agree(question, answer);
    warned += json_at(answer, "warnings").empty() ? 0 : 1;
  }
  return warned;
}

TEST(FrontEnds, AgreeOnJobspecs) {
  expect_agreement(
      {"data/queues/15-cpus.graphml"},
      {"data/queues/10-workers.yaml", "data/queues/elastic.yaml", "data/queues/100-workers.yaml"});
}

TEST(FrontEnds, AgreeOnManifestsAndTheirWarnings) {
  const std::string ray = "data/kubernetes/ray-cluster.yaml";
  const std::string elastic =
      scratch_file("elastic", replaced(contents_of(ray), "replicas: 3", "replicas: 50"));
  const std::string urgent = scratch_file(
      "urgent",
      TestPod{.name = "p", .cpus = 60, .spec = R"("priority": 9, "schedulerName": "x",)"}.json());
  const TestPod claimant{
      .name = "q",
      .spec = R"("volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "c"}}],)"};
  const std::string doubted = scratch_file("doubted", claimant.json());
  const std::string nodes = "data/kubernetes/nodes.yaml";
  int warned = 0;
  for (const Files& site : {Files{nodes},
                            {nodes, "data/kubernetes/pods.yaml"},
                            {nodes, "", "data/kubernetes/queues.yaml"}}) {
    warned += expect_agreement(site, {elastic, ray, urgent, doubted, "data/kubernetes/pod.yaml"});
  }
  EXPECT_GT(warned, 0);
}

TEST(FrontEnds, AgreeOnTheNodesThatACheckWouldAdd) {
  const SiteOptions options{.load_file = "data/kubernetes/nodes.yaml",
                            .queue_file = "data/kubernetes/node-groups.yaml",
                            .pods_file = "data/kubernetes/pods.yaml"};
  const std::string shop = "data/kubernetes/shop.yaml";
  const Outcome prompt =
      run_program(fmt::format("--json -L {} --queues {} --pods {} -e 'check {}'", options.load_file,
                              options.queue_file, options.pods_file, shop));
  Warnings warnings;
  const std::unique_ptr<Site> site = Site::open(options, nullptr, warnings);
  service::Log log([](std::string_view text) { ADD_FAILURE() << text; });
  service::Service http(*site, log);
  const std::string reply = http.answer({"POST", "/v1/check", {}, contents_of(shop)}).body;
  EXPECT_EQ(json_at(reply, "workloads/1/growth/add/cpu-pool"), "1") << reply;
  for (const std::string_view line : split(prompt.out, "\n")) {
    EXPECT_TRUE(mentions(reply, line)) << line;
  }
}

}  // namespace
}  // namespace rq::test
