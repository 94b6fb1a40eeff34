#include "t/shell/transcript.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <vector>

namespace rq::test {
namespace {

using Lines = std::span<const std::string_view>;

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Both have a space added at each end.
bool line_fits(std::string_view pattern, std::string_view line) {
  constexpr std::string_view kGap = " ... ";
  const std::size_t gap = pattern.find(kGap);
  if (gap == std::string_view::npos) return pattern == line;
  if (!take_prefix(line, pattern.substr(0, gap))) return false;
  for (std::size_t skip = 0; skip <= line.size(); ++skip) {
    if (line_fits(pattern.substr(gap + kGap.size()), line.substr(skip))) return true;
  }
  return false;
}

bool lines_fit(Lines pattern, Lines lines) {
  for (; !pattern.empty() && pattern[0] != "...";
       pattern = pattern.subspan(1), lines = lines.subspan(1)) {
    if (lines.empty()) return false;
    if (!line_fits(fmt::format(" {} ", pattern[0]), fmt::format(" {} ", lines[0]))) return false;
  }
  if (pattern.empty()) return lines.empty();
  for (std::size_t skip = 0; skip <= lines.size(); ++skip) {
    if (lines_fit(pattern.subspan(1), lines.subspan(skip))) return true;
  }
  return false;
}

/// A line of an answer's block, in a word or none.
std::string word_for(std::string_view line) {
  if (take_prefix(line, "JOBID=")) return fmt::format(" #{}", line);
  if (take_prefix(line, "RESOURCES=")) return line == "ALLOCATED" ? "" : fmt::format(" {}", line);
  if (take_prefix(line, "SCHEDULED AT=")) return line == "Now" ? "" : fmt::format(" at {}", line);
  if (line.starts_with("No matching")) return " none";
  if (line.starts_with("EXPRESSION")) return " found";
  return fmt::format(" {}", line.substr(0, line.find(" request")));
}

}  // namespace

void link_data() {
  std::error_code exists;
  std::filesystem::create_directory_symlink(std::filesystem::absolute("data"), scratch_path("data"),
                                            exists);
}

Outcome run_there(const std::string& line, std::string_view input) {
  link_data();
  return run_shell(fmt::format("cd '{}' && {{ {}\n}}", scratch_path(""), line), input);
}

std::string transcript(const std::string& options, std::string_view commands) {
  const Outcome outcome = run_there("resource-query " + options + " 2>&1", commands);
  return outcome.out + (outcome.status == 0 ? "" : fmt::format("status {}\n", outcome.status));
}

std::string answers(const std::string& options, std::string_view commands) {
  const std::string whole = transcript(options, commands);
  std::string text;
  std::string answer;
  bool in_block = false;
  for (std::string_view line : lines_of(whole)) {
    if (line.starts_with("INFO: ====")) {
      in_block = !in_block;
      if (in_block) continue;
      text += answer.substr(1) + '\n';
      answer.clear();
    } else if (in_block && take_prefix(line, "INFO: ")) {
      answer += word_for(line);
    } else if (line.starts_with("      ---")) {
      if (!line.ends_with(":x]")) continue;
      line.remove_prefix(line.find_first_not_of(" -"));
      line.remove_suffix(3);
      answer += line.ends_with("[1") ? fmt::format(" {}", line.substr(0, line.size() - 2))
                                     : fmt::format(" {}]", line);
    } else if (take_prefix(line, "ERROR: standard input:")) {
      text += fmt::format("ERROR{}\n", line.substr(line.find(':')));
    } else {
      text += fmt::format("{}\n", line);
    }
  }
  return text;
}

void write_job(std::string_view name, std::string_view resources, std::string_view system) {
  scratch_file(name, fmt::format("version: 1\nresources: [{}]\n"
                                 "tasks: [{{command: [app], slot: s, count: {{per_slot: 1}}}}]\n"
                                 "attributes: {{system: {{{}}}}}\n",
                                 resources, system));
}

std::string entry(std::string_view type, std::string_view count, std::string_view with) {
  return fmt::format("{{type: {}, count: {}{}}}", type, count,
                     with.empty() ? "" : fmt::format(", with: [{}]", with));
}

std::string slot(std::string_view count, std::string_view with) {
  return entry("slot, label: s", count, with);
}

std::string recipe_of(std::initializer_list<Level> levels) {
  std::string text =
      "<graphml><graph>\n<node id='cluster'><data key='type'>cluster</data>"
      "<data key='root'>1</data></node>\n";
  for (const Level& level : levels) {
    // "node.big" is a second kind of node.
    if (text.find(fmt::format("id='{}'", level.type)) == std::string::npos) {
      text += fmt::format(
          "<node id='{}'><data key='type'>{}</data><data key='size'>{}</data>"
          "<data key='unit'>{}</data></node>",
          level.type, level.type.substr(0, level.type.find('.')), level.size, level.unit);
    }
    text += fmt::format(
        "<edge source='{}' target='{}'><data key='multi_scale'>{}</data>"
        "<data key='id_scope'>1</data></edge>\n",
        level.parent, level.type, level.count);
  }
  return text + "</graph></graphml>\n";
}

std::string repeated(std::string_view piece, std::size_t times) {
  std::string text;
  while (times-- > 0) text += piece;
  return text;
}

std::size_t occurrences(std::string_view text, std::string_view piece) {
  std::size_t count = 0;
  for (std::size_t at = text.find(piece); at != std::string_view::npos;
       at = text.find(piece, at + 1)) {
    ++count;
  }
  return count;
}

bool fits(std::string_view pattern, std::string_view text) {
  return lines_fit(lines_of(pattern), lines_of(text));
}

}  // namespace rq::test
