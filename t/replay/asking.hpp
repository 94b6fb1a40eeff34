// Runs the program in the scratch folder, and reads its JSON.
#pragma once

#include <memory>

#include "io/document.hpp"
#include "t/replay/replaying.hpp"
#include "t/support/program.hpp"

namespace rq::test {

using Files = std::vector<std::pair<std::string, std::string>>;

/// The script may hold single quotes. What goes to stderr follows the rest in `out`.
inline Outcome ask(const std::string& script, const Files& files, const std::string& options = "") {
  for (const auto& [name, text] : files) scratch_file(name, text);
  Outcome outcome = run_shell("cd '" + scratch_path("") + "' && resource-query " + options +
                              " -e \"" + script + '"');
  outcome.out += outcome.err;
  return outcome;
}

class JsonAnswer {
 public:
  explicit JsonAnswer(const Outcome& outcome)
      : document_(Document::parse({outcome.err, outcome.out.substr(0, outcome.out.find('\n'))})) {}

  Value operator[](std::string_view key) const { return document_.roots().items()[0].at(key); }
  double figure(std::string_view key) const { return (*this)["overall"].at(key).number(); }

  /// "0:1 90:2", for a column of the counts over time.
  std::string changes_of(std::string_view column) const {
    std::string text;
    std::string_view last;
    for (const Value census : (*this)["over_time"].items()) {
      if (census.at(column).text() == last) continue;
      last = census.at(column).text();
      text.append(text.empty() ? "" : " ").append(census.at("time").text()).append(":") += last;
    }
    return text;
  }

 private:
  Document document_;
};

}  // namespace rq::test
