// Keeps the completion for bash in step with `--help`, and with the choices that the program has.

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <sstream>

#include "flux/result_writer.hpp"
#include "match/score/policy.hpp"
#include "report/graph_output.hpp"
#include "site/load.hpp"
#include "t/support/program.hpp"

namespace rq::test {
namespace {

using Offers = std::set<std::string>;

/// What Tab offers after these words, split as bash would. Files show as "default".
Offers bash_offers(const std::string& words) {
  constexpr std::string_view kScript = R"sh(
    . utilities/packaging/completion.bash
    compopt() { echo "$2"; }
    COMP_WORDS=("$@")
    COMP_CWORD=$(($# - 1))
    read -r _ _ function _ < <(complete -p "$1")
    last=${COMP_WORDS[-1]}
    "$function" "$1" "${last#[=:]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[@]}")sh";
  const Outcome outcome = run_shell("bash -s -- " + words, kScript);
  EXPECT_EQ(outcome.err, "");
  std::istringstream printed(outcome.out);
  Offers offers;
  for (std::string word; printed >> word;) offers.insert(word);
  return offers;
}

struct HelpedOption {
  /// The long one comes last.
  std::vector<std::string> names;
  /// "FILE", or "" if it takes none.
  std::string value;
};

std::vector<HelpedOption> options_in_help(const std::string& program) {
  std::vector<HelpedOption> options;
  std::istringstream help(run_shell(program + " --help").out);
  for (std::string line; std::getline(help, line);) {
    if (!line.starts_with("  -")) continue;
    HelpedOption& option = options.emplace_back();
    std::istringstream words(line.substr(0, line.find("  ", 2)));
    for (std::string word; option.value.empty() && words >> word;) {
      if (word.starts_with('-')) option.names.push_back(word);
      if (word.size() > 1 ? !word.starts_with('-') : word == "N") option.value = word;
    }
  }
  return options;
}

TEST(BashCompletion, OffersEveryOptionAndNoOther) {
  for (const std::string program : {"resource-query", "grug2dot"}) {
    Offers expected;
    for (const HelpedOption& option : options_in_help(program)) {
      expected.insert(option.names.back());
    }
    EXPECT_GT(expected.size(), 3U);
    EXPECT_EQ(bash_offers(program + " --"), expected);
  }
}

TEST(BashCompletion, OffersWhatEachOptionTakes) {
  const auto all = [](std::span<const std::string_view> names) {
    return Offers(names.begin(), names.end());
  };
  std::map<std::string, Offers> choices = {
      {"--load-format", all(load_format_names())},
      {"--match-format", all(match_format_names())},
      {"--graph-format", all(graph_format_names())},
      {"--match-policy", all(policy_names())},
      {"--traverser-policy", {"simple", "flexible"}},
      {"--enable-admission-plugins", {"ExtendedResourceToleration"}},
  };
  ASSERT_EQ(choices["--match-policy"].erase("best:N"), 1U);
  choices["--match-policy"].insert({"best:", "slurm"});
  choices["--match-subsystems"] = bash_offers("resource-query -S ''");
  EXPECT_TRUE(choices["--match-subsystems"].contains("C+PA"));

  for (const auto& [names, value] : options_in_help("resource-query")) {
    const bool is_file =
        value == "FOLDER" || value == "FILE" || value == "BASE" || value == "SCRIPT";
    const Offers expected = is_file         ? Offers{"default"}
                            : value.empty() ? Offers{"--version"}
                                            : choices[names.back()];
    for (const std::string& name : names) {
      EXPECT_EQ(bash_offers("resource-query " + name + (value.empty() ? " --ver" : " ''")),
                expected)
          << name;
    }
  }
}

TEST(BashCompletion, FollowsWhatIsTyped) {
  const std::pair<const char*, Offers> cases[] = {
      {"resource-query -P hin", {"hinode", "hinodex"}},
      {"resource-query --match-policy = sp", {"spread"}},
      {"resource-query --graph-format =", {"dot", "graphml"}},
      {"resource-query --load-file = da", {"default"}},
      {"resource-query -P be", {"best:", "nospace"}},
      {"resource-query -P best :", {}},
      {"resource-query -e scr", {"default"}},
      {"resource-query -G file --match-p", {"--match-policy"}},
      {"grug2dot -m ''", {"default"}},
  };
  for (const auto& [words, expected] : cases) EXPECT_EQ(bash_offers(words), expected) << words;
}

}  // namespace
}  // namespace rq::test
