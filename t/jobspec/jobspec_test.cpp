#include "flux/jobspec.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <random>

namespace rq {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A valid jobspec, one section a line, of which a test replaces a part.
struct Spec {
  std::string version = "1";
  std::string resources = "[{type: core, count: 1}]";
  std::string tasks = "[{command: [app], slot: task, count: {per_slot: 1}}]";
  std::string attributes = "{}";

  std::string text() const {
    return "version: " + version + "\nresources: " + resources + "\ntasks: " + tasks +
           "\nattributes: " + attributes + "\n";
  }
  Request parse() const { return parse_jobspec({"job", text()}); }
};

Spec with_entry(const std::string& keys) { return {.resources = "[{" + keys + "}]"}; }
Spec with_count(const std::string& count) { return with_entry("type: core, count: " + count); }
Spec with_task(const std::string& keys) { return {.tasks = "[{" + keys + "}]"}; }
Spec with_system(const std::string& keys) { return {.attributes = "{system: {" + keys + "}}"}; }
Spec with_constraint(const std::string& text) { return with_system("constraints: " + text); }

std::string fault(const std::string& text) {
  try {
    parse_jobspec({"job", text});
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}
std::string fault(const Spec& spec) { return fault(spec.text()); }

Count count_of(const std::string& text) { return with_count(text).parse().resources[0].count; }

TEST(Count, FindsTheLargestAllowed) {
  const auto allowed = [](const Count& count) {
    std::vector<Amount> counts;
    for (Amount n = 0; n < 300; ++n) {
      if (n > 0 && count.largest_within(n) == n) counts.push_back(n);
      EXPECT_EQ(count.largest_within(n), counts.empty() ? 0 : counts.back());
    }
    return counts;
  };
  EXPECT_THAT(allowed(Count(3)), ElementsAre(3));
  EXPECT_THAT(allowed(Count::series(2, 9, '+', 3)), ElementsAre(2, 5, 8));
  EXPECT_THAT(allowed(Count::series(3, 50, '*', 2)), ElementsAre(3, 6, 12, 24, 48));
  EXPECT_THAT(allowed(Count::series(2, kUnbounded, '^', 2)), ElementsAre(2, 4, 16, 256));
  EXPECT_THAT(allowed(Count::parse("2,5-6,9")), ElementsAre(2, 5, 6, 9));
}

TEST(Count, StopsBeforeOverflow) {
  EXPECT_EQ(Count::series(1, kUnbounded, '*', 2).max(), Amount{1} << 62);
  EXPECT_EQ(Count::series(2, kUnbounded, '^', 2).max(), Amount{1} << 32);
  EXPECT_TRUE(Count::series(2, kUnbounded, '^', kUnbounded).is_fixed());
  EXPECT_TRUE(Count::series(2, kUnbounded, '+', kUnbounded).is_fixed());
}

TEST(Jobspec, ReadsEveryFormOfCount) {
  const std::pair<const char*, const char*> cases[] = {
      {"4", "4"},
      {"'4'", "4"},
      {"68719476736", "68719476736"},
      {"{min: 2}", "2+"},
      {"{min: 2, max: 5}", "2-5"},
      {"{min: 1, operator: '*', operand: 2}", "1+:2:*"},
      {"{min: 1, max: 10, operator: +, operand: 4}", "1-9:4"},
      {"2-5", "2-5"},
      {"'3+'", "3+"},
      {"'[100+]'", "100+"},
      {"'1-4:1:+'", "1-4"},
      {"'[2-20:2:^]'", "2-16:2:^"},
      {"'4,9,16-17'", "4,9,16-17"},
      {"'[7]'", "7"}};
  for (const auto& [written, text] : cases) {
    EXPECT_EQ(count_of(written).text(), text);
    EXPECT_EQ(Count::parse(text).text(), text);
  }
}

TEST(Jobspec, RefusesBadCounts) {
  const std::pair<const char*, const char*> cases[] = {
      {"0", "at least 1"},
      {"-3", "at least 1"},
      {"1.5", "an integer"},
      {"9223372036854775808", "64 bits"},
      {"[1]", "not a list"},
      {"many", "invalid count 'many'"},
      {"''", "empty"},
      {"'0-3'", "at least 1"},
      {"'02+'", "starts with 0"},
      {"'4:2'", "MIN-MAX"},
      {"'1-4:'", "ends in ':'"},
      {"'1-4:2:/'", "the operator must be"},
      {"'99999999999999999999+'", "64 bits"},
      {"{max: 2}", "lacks the key 'min'"},
      {"{min: 3, max: 2}", "less than 'min'"},
      {"{min: 1, mxa: 2}", "did you mean 'max'?"},
      {"{min: 1, operand: 2}", "together"},
      {"{min: 1, operator: '*', operand: 1}", "at least 2"},
      {"{min: 1, operator: ^, operand: 2}", "'min' must be at least 2"}};
  for (const auto& [written, cause] : cases) {
    EXPECT_THAT(fault(with_count(written)),
                AllOf(testing::StartsWith("job:2: "), HasSubstr(cause)));
  }
}

TEST(Jobspec, ReadsEntries) {
  const Request request = parse_jobspec({"job", R"(version: 9999
resources:
  - type: node
    count: 2
    exclusive: false
    id: 1-3,7
    with:
      - type: slot
        count: 3
        label: task
        with:
          - {type: core, count: 4, exclusive: true}
          - {type: memory, count: 5, unit: GiB}
tasks: []
attributes:
  user: {anything: [goes]}
  system: {duration: 59.01, queue: debug, cwd: /tmp, environment: {A: b, C: }}
)"});
  EXPECT_EQ(request.source, "job");
  EXPECT_EQ(request.duration, 60);
  EXPECT_EQ(request.queue, "debug");
  EXPECT_EQ(request.constraint, nullptr);
  EXPECT_THAT(request.warnings, IsEmpty());
  const Entry& node = request.resources.at(0);
  EXPECT_EQ(node.type, "node");
  EXPECT_EQ(node.exclusive, false);
  EXPECT_EQ(node.ids, Idset::parse("1-3,7"));
  const Entry& slot = node.with.at(0);
  EXPECT_EQ(slot.label, "task");
  EXPECT_EQ(slot.line, 8);
  EXPECT_EQ(slot.exclusive, std::nullopt);
  EXPECT_EQ(slot.with.at(0).exclusive, true);
  EXPECT_EQ(slot.with.at(1).unit, "GiB");
  EXPECT_EQ(slot.with.at(1).count.min(), 5);
}

TEST(Jobspec, ReadsJson) {
  const std::string head = "{\"version\": 1, \"tasks\": [], \"attributes\": null,\n\"resources\": ";
  EXPECT_EQ(parse_jobspec({"job", head + R"([{"type": "gpu", "count": 2}]})"}).resources[0].type,
            "gpu");
  EXPECT_EQ(fault(head + R"([{"type": "gpu"}]})"), "job:2: the resource 'gpu' lacks a 'count'");
}

TEST(Jobspec, RefusesBadEntries) {
  EXPECT_THAT(fault(with_count("1, exclusve: true")), HasSubstr("did you mean 'exclusive'?"));
  EXPECT_THAT(fault(with_count("1, exclusive: maybe")), HasSubstr("true or false"));
  EXPECT_THAT(fault(with_count("1, id: first")), HasSubstr("invalid idset"));
  EXPECT_THAT(fault(with_count("1, id: ''")), HasSubstr("at least one id"));
  EXPECT_THAT(fault(with_count("1, with: {}")), HasSubstr("'with' must be a list"));
  EXPECT_THAT(fault(with_entry("count: 1")), HasSubstr("lacks a 'type'"));
  EXPECT_THAT(fault(with_entry("type: slot, count: 1, label: a")), HasSubstr("in its 'with'"));
  const std::string rest = ", count: 1, with: [{type: core, count: 1}]";
  EXPECT_THAT(fault(with_entry("type: slot" + rest)), HasSubstr("needs a 'label'"));
  EXPECT_EQ(fault(with_entry("type: xor_slot" + rest)), "accepted");
  EXPECT_THAT(fault(Spec{.resources = "[]"}), HasSubstr("at least one entry"));
}

TEST(Jobspec, ChecksTheTopLevel) {
  EXPECT_EQ(fault("# nothing"), "job: the jobspec is empty");
  EXPECT_THAT(fault("- a"), HasSubstr("must be a map"));
  EXPECT_EQ(fault("version: 1"), "job:1: the jobspec lacks 'resources'");
  EXPECT_THAT(fault(Spec().text() + "atributes: {}"), HasSubstr("job:5: unknown key 'atributes'"));
  EXPECT_THAT(fault(Spec{.version = "0"}), HasSubstr("from 1 to 9999"));
  EXPECT_THAT(fault(Spec{.version = "10000"}), HasSubstr("from 1 to 9999"));
  EXPECT_THAT(fault(Spec{.attributes = "{duration: 5}"}), HasSubstr("unknown key 'duration'"));
}

TEST(Jobspec, ChecksTasks) {
  const std::string head = "command: [a, 1], slot: s, count: ";
  for (const char* rest : {"{total: 2}", "{per_resource: {type: core, count: 1}}",
                           "{total: 1}, distribution: x, attributes: {environment: {A: b}}"}) {
    EXPECT_THAT(with_task(head + rest).parse().warnings, IsEmpty());
  }
  EXPECT_THAT(fault(with_task(head + "{total: 1, per_slot: 1}")), HasSubstr("exactly one"));
  EXPECT_THAT(fault(with_task(head + "{per_resource: {count: 1}}")), HasSubstr("'type'"));
  EXPECT_THAT(fault(with_task("command: a")), HasSubstr("'command' must be a list"));
  EXPECT_EQ(fault(with_task("command: [a], slot: s")), "job:3: the task lacks a 'count'");
}

TEST(Jobspec, ReadsTheDuration) {
  EXPECT_EQ(Spec().parse().duration, 0);
  EXPECT_EQ(with_system("duration: 0.").parse().duration, 0);
  EXPECT_EQ(with_system("duration: 0.001").parse().duration, 1);
  EXPECT_EQ(with_system("duration: 3153600000").parse().duration, kHorizon);
  for (const std::string bad : {"-1", "1h", ".inf", "nan", "3153600001", "1e999", "~"}) {
    EXPECT_THAT(fault(with_system("duration: " + bad)), HasSubstr("a number of seconds")) << bad;
  }
}

TEST(Jobspec, DropsNothingSilently) {
  EXPECT_THAT(fault(with_system("duraton: 5")), HasSubstr("did you mean 'duration'?"));
  EXPECT_THAT(fault(with_system("constraint: {}")), HasSubstr("did you mean 'constraints'?"));
  const std::pair<Spec, const char*> cases[] = {
      {with_system("duration: 5, durations: 5"), "job:4: unknown system attribute 'durations'"},
      {with_system("qeue: a"), "did you mean 'queue'?"},
      {with_system("dependencies: [{scheme: afterok}]"), "'dependencies' are ignored"},
      {{.attributes = "{system: x}"}, "not a map"},
      {{.attributes = "{}\n---\nmore: 1"}, "one YAML document"},
      {with_count("{min: 1, max: 2, operator: +, operand: 1, note: x}"), "unknown key 'note'"},
      {with_task("command: [a], slot: s, cuont: 1"), "did you mean 'count'?"},
      {with_entry("type: slot, label: s, count: 1, id: 1, with: [{type: core, count: 1}]"),
       "'id'"}};
  for (const auto& [spec, warning] : cases) {
    EXPECT_THAT(spec.parse().warnings, ElementsAre(HasSubstr(warning)));
  }
}

TEST(Jobspec, LimitsEntries) {
  std::string deep = "[]";
  for (int i = 0; i < 64; ++i) deep.insert(0, "[{type: a, count: 1, with: ").append("}]");
  EXPECT_EQ(fault(Spec{.resources = deep}), "accepted");
  EXPECT_THAT(fault(with_count("1, with: " + deep)), HasSubstr("the limit is 64 levels"));
  std::string wide = "[&e {type: a, count: 1}";
  for (int i = 0; i < 10'000; ++i) wide += ", *e";
  EXPECT_THAT(fault(Spec{.resources = wide + "]"}), HasSubstr("too many resource entries"));
}

TEST(JobspecReader, GivesEachFileItsOwnValuesAndErrors) {
  JobspecReader reader;
  for (int cores = 1; cores < 200; cores += 37) {
    const Request request = reader.parse({"a", with_count(std::to_string(cores)).text()});
    EXPECT_EQ(request.resources[0].count.min(), cores);
  }
  EXPECT_THAT(
      [&] {
        reader.parse({"b", with_count("0").text()});
      },
      testing::ThrowsMessage<Error>(HasSubstr("b:2: 'count' must be at least 1")));
}

/// All that a reader makes of a file, or its error.
template <typename Parse>
std::string outcome_of(Parse parse) {
  try {
    const Request request = parse();
    std::string text =
        fmt::format("{} {} {}", request.name, request.duration, fmt::join(request.warnings, ";"));
    for (const Entry* entry : entries_of(request)) {
      text += fmt::format(" {}[{}]@{}", entry->type, entry->count.text(), entry->line);
    }
    return text;
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(JobspecReader, GivesTheSameForJsonWhosePartsItHasSeen) {
  const std::vector<std::string> resources = {
      R"([{"type": "core", "count": 1}])",
      R"([{"type": "core", "count": 1}, {"type": "gpu", "count": 2}])",
      "[{\"type\": \"node\", \"count\": 2,\n\"with\": [{\"type\": \"core\", \"count\": 4}]}]",
      R"([{"type": "slot", "label": "a", "id": "1", "count": 1, "with": [{"type": "core", "count": 1}]}])",
      R"([{"type": "core", "count": 0}])",
      R"([{type: core, count: 3}])",
      R"([{"type": "core", "count": 1}]])",
      "[]"};
  const std::vector<std::string> tasks = {
      R"([{"command": ["a"], "slot": "s", "count": {"total": 1}}])",
      R"([{"command": ["a"], "slot": "s", "count": {"total": 1}, "odd": 1}])",
      R"([{"command": ["a"]}])", "[]", "{}"};
  const std::vector<std::string> environments = {R"({"A": "1"})", R"({"A": []})", "[]", "1"};
  std::mt19937 random(1);
  const auto any = [&](const std::vector<std::string>& texts) {
    return texts[random() % 2 == 0 ? 0 : random() % texts.size()];
  };
  JobspecReader reader;
  for (int job = 0; job < 600; ++job) {
    // More texts than are remembered, so that their numbers are used again.
    const std::string counted =
        fmt::format(R"([{{"type": "core", "count": {}}}])", 1 + random() % 90);
    const Input input{
        "job.json",
        fmt::format(R"({{"version": 1,{}"resources": {} , "tasks": {}, "attributes": {{"{}": )"
                    R"({{"environment": {},{}"duration": {}}}}}}}{})",
                    any({" ", "\n"}), job % 2 == 0 ? counted : any(resources), any(tasks),
                    any({"system", "user"}), any(environments), any({" ", "\n"}), any({"60", "-1"}),
                    any({"", "", R"({"resources": [{"type": "core", "count": 1}]})"}))};
    ASSERT_EQ(outcome_of([&] { return reader.parse(input); }),
              outcome_of([&] { return parse_jobspec(input); }))
        << input.text;
  }
}

TEST(RecurringMember, IsSteppedOverOnceItIsRemembered) {
  RecurringMember member({"a", "b"}, 1);
  const std::array members{&member};
  const auto items_read = [&](const std::string& list) {
    const Input input{"x", R"({"b": [0], "a": {"b": )" + list + R"(, "c": 1}})"};
    const Document document = Document::parse(input, 100, members);
    member.remember();
    const Value a = document.roots().items()[0].at("a");
    EXPECT_EQ(a.at("c").integer(), 1);
    return a.at("b").items().size();
  };
  EXPECT_EQ(items_read("[1, [2]]"), 2);
  EXPECT_EQ(items_read("[1, [2]]"), 0);
  EXPECT_EQ(member.known(), 0);
  EXPECT_EQ(items_read("[1, [2], 3]"), 3);
  EXPECT_EQ(items_read("[1, [2]]"), 2);
}

/// The ranks that a constraint admits, of four nodes: 1 and 3 have ssd, 2 and 3 have gpu.
std::string admitted(const std::string& constraint) {
  const Request request = with_constraint(constraint).parse();
  Graph graph;
  const KindId kind = graph.add_kind({kNode, "host", "host", true, 1, "", false});
  std::string ranks;
  for (int rank = 0; rank < 4; ++rank) {
    const VertexId node = graph.add_vertex(kind, 10 + rank, rank);
    if (rank & 1) graph.set_property(node, "ssd", "");
    if (rank & 2) graph.set_property(node, "gpu", "big");
    if (!request.constraint || request.constraint->admits(graph, node)) {
      ranks += std::to_string(rank);
    }
  }
  return ranks;
}

TEST(Constraint, FollowsRfc31) {
  const std::pair<const char*, const char*> cases[] = {
      {"{}", "0123"},
      {"{and: []}", "0123"},
      {"{or: []}", "0123"},
      {"{not: []}", ""},
      {"{not: [{}]}", ""},
      {"{not: [{or: []}]}", ""},
      {"{properties: []}", "0123"},
      {"{hostlist: []}", ""},
      {"{ranks: []}", ""},
      {"{properties: [ssd]}", "13"},
      {"{properties: [ssd, gpu]}", "3"},
      {"{properties: ['^ssd', gpu]}", "2"},
      {"{not: [{properties: ['^ssd']}]}", "13"},
      {"{not: [{properties: [ssd, gpu]}]}", "012"},
      {"{not: [{properties: [ssd]}, {ranks: ['0-1']}]}", "023"},
      {"{hostlist: ['host[10-11]', host13]}", "013"},
      {"{ranks: ['2-900000000', 0]}", "023"},
      {"{or: [{properties: [ssd]}, {ranks: ['0']}]}", "013"},
      {"{and: [{properties: [gpu]}, {not: [{hostlist: [host12]}]}]}", "3"}};
  for (const auto& [constraint, ranks] : cases) {
    EXPECT_EQ(admitted(constraint), ranks) << constraint;
  }
}

TEST(Constraint, HasACanonicalKey) {
  const auto key = [](const char* text) { return with_constraint(text).parse().constraint->key(); };
  EXPECT_EQ(key("{properties: [a, b]}"), key("{and: [{properties: [b, b]}, {properties: [a]}]}"));
  EXPECT_EQ(key("{properties: [^a]}"), key("{not: [{properties: [a]}]}"));
  EXPECT_NE(key("{properties: [^a]}"), key("{properties: [a]}"));
  EXPECT_NE(key("{properties: [a, b]}"), key("{or: [{properties: [a]}, {properties: [b]}]}"));
  EXPECT_NE(key("{hostlist: ['1']}"), key("{ranks: ['1']}"));
}

TEST(Constraint, RefusesWhatIsNotOne) {
  const std::pair<const char*, const char*> cases[] = {
      {"[]", "must be a constraint"},         {"{or: [x]}", "must be a constraint"},
      {"{propertys: []}", "did you mean"},    {"{not: {}}", "must be a list"},
      {"{ranks: [], or: []}", "only one"},    {"{properties: [1]}", "must be a string"},
      {"{properties: ['a|b']}", "contain |"}, {"{ranks: [x]}", "invalid idset"},
      {"{hostlist: ['a[']}", "job:4: "}};
  for (const auto& [constraint, cause] : cases) {
    EXPECT_THAT(fault(with_constraint(constraint)), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace rq
