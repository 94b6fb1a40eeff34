#include "slurm/read/record.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "base/split.hpp"
#include "io/given_files.hpp"
#include "slurm/config.hpp"
#include "slurm/sbatch.hpp"

namespace rq::slurm {
namespace {

constexpr std::string_view kSpace = " \t";
constexpr std::size_t kMaxIncludedFiles = 1000;
constexpr int kMaxIncludeDepth = 20;
constexpr std::size_t kMaxFieldsOfLine = 1000;

/// Without its comment. A backslash before '#' keeps that.
std::string uncommented(std::string_view line) {
  std::string kept;
  for (std::size_t at = 0; at < line.size() && line[at] != '#'; ++at) {
    if (line.substr(at).starts_with("\\#")) ++at;
    kept += line[at];
  }
  return kept.erase(kept.find_last_not_of(kSpace) + 1);
}

class ConfReader {
 public:
  void read(const Input& input, int depth) {
    int number = 0;
    for (std::string_view rest = input.text; !rest.empty();) {
      const int first = ++number;
      std::string line = uncommented(take_until(rest, '\n'));
      for (; line.ends_with('\\'); ++number) {
        line.pop_back();
        line += uncommented(take_until(rest, '\n'));
      }
      const std::string_view text = trim(line, kSpace);
      if (equal_ignoring_case(text.substr(0, text.find_first_of(kSpace)), "include")) {
        include(input, first, trim(text.substr(7), " \t\""), depth);
      } else if (!text.empty()) {
        add(input, first, text);
      }
    }
  }

  std::vector<Record> records;

 private:
  void add(const Input& input, int line, std::string_view rest) {
    Record& record = records.emplace_back(Record{input.name});
    while (!(rest = trim(rest, kSpace)).empty()) {
      const std::size_t equals = rest.find('=');
      const std::string_view key = trim(rest.substr(0, equals), kSpace);
      if (equals == std::string_view::npos || key.empty() ||
          key.find_first_of(kSpace) != std::string_view::npos) {
        throw Error(input.name, line, "expected KEY=VALUE, not " + quote_briefly(rest));
      }
      if (record.fields.size() == kMaxFieldsOfLine) {
        throw Error(input.name, line, fmt::format("a line may have {} keys", kMaxFieldsOfLine));
      }
      rest = trim(rest.substr(equals + 1), kSpace);
      const bool is_quoted = rest.starts_with('"');
      const std::size_t end = is_quoted ? rest.find('"', 1) : rest.find_first_of(kSpace);
      if (is_quoted && end == std::string_view::npos) {
        throw Error(input.name, line, "a quote is not closed");
      }
      const std::string_view value = is_quoted ? rest.substr(1, end - 1) : rest.substr(0, end);
      rest.remove_prefix(value.size() + (is_quoted ? 2 : 0));
      record.fields.push_back({std::string(key), std::string(value), line});
      if (record.fields.back().is("ClusterName")) cluster_ = value;
    }
  }

  void include(const Input& input, int line, std::string_view name, int depth) {
    std::string path = path_beside(input.name, name);
    if (const std::size_t at = path.find("%c"); at != std::string::npos) {
      path.replace(at, 2, cluster_);
    }
    // The files are often a copy, and the path still that of the controller.
    const std::string copy = path_beside(input.name, path.substr(path.rfind('/') + 1));
    std::vector<std::string> paths = GivenFiles::matching(name.starts_with('/') ? copy : path);
    if (paths.empty()) paths = GivenFiles::matching(path);
    if (paths.empty() && path.find('*') == std::string::npos) paths = {path};
    for (const std::string& one : paths) {
      if (depth == kMaxIncludeDepth || ++files_ > kMaxIncludedFiles) {
        throw Error(
            input.name, line,
            fmt::format("Include goes over {} deep or {} files; does a file include itself?",
                        kMaxIncludeDepth, kMaxIncludedFiles));
      }
      if (!GivenFiles::exists(one)) {
        throw Error(input.name, line, "Include: there is no file " + quote_briefly(one));
      }
      read(read_input(one, kMaxSlurmFileBytes), depth + 1);
    }
  }

  std::string cluster_;
  std::size_t files_ = 0;
};

/// Those whose values are a user's own text, which may look like further keys.
bool is_free_text(std::string_view key) {
  constexpr std::string_view kKeys[] = {"JobName", "Comment", "AdminComment", "SystemComment",
                                        "Command", "WorkDir", "StdErr",       "StdIn",
                                        "StdOut",  "Extra",   "SubmitLine",   "OS"};
  return std::ranges::find(kKeys, key) != std::end(kKeys);
}

}  // namespace

bool Field::is_set() const {
  return !value.empty() && value != "(null)" && value != "N/A" && value != "n/a" &&
         value != "Unknown" && value != "None";
}

void Record::append(const Record& other) {
  for (const Field& field : other.fields) {
    std::erase_if(fields, [&](const Field& old) { return old.is(field.key); });
    if (fields.size() == kMaxFieldsOfLine) {
      other.fail(field.key, fmt::format("there are over {} different keys", kMaxFieldsOfLine));
    }
    fields.push_back({field.key, field.value, field.line, other.file});
  }
}

const Field* Record::find(std::string_view key) const {
  const auto found = std::find_if(fields.rbegin(), fields.rend(),
                                  [&](const Field& field) { return field.is(key); });
  return found == fields.rend() ? nullptr : &*found;
}

std::string_view Record::text(std::string_view key) const {
  const Field* const field = find(key);
  return field != nullptr && field->is_set() ? field->value : std::string_view();
}

std::string Record::located(std::string_view key, std::string_view cause) const {
  const Field* const field = find(key);
  if (field == nullptr) return Error::located(file, fields.empty() ? 0 : head().line, cause);
  return Error::located(field->file.empty() ? file : field->file, field->line, cause);
}

std::vector<Record> read_conf_records(const Input& input) {
  ConfReader reader;
  reader.read(input, 0);
  return std::move(reader.records);
}

void check_record_count(const Input& input, std::string_view head, std::size_t count) {
  const bool is_of_jobs = head == "JobId";
  const Amount most = is_of_jobs ? kMaxJobs : kMaxNodes;
  if (static_cast<Amount>(count) <= most) return;
  throw Error(
      input.name, 0,
      fmt::format("a listing may have at most {} {}", most, is_of_jobs ? "jobs" : "records"));
}

std::vector<Record> read_scontrol_records(const Input& input, std::string_view head) {
  const auto begins_record = [&](std::string_view line) {
    return equal_ignoring_case(trim(line.substr(0, line.find('=')), kSpace), head);
  };
  check_record_count(input, head, count_lines(input, begins_record));
  std::vector<Record> records;
  int number = 0;
  for (std::string_view rest = input.text; !rest.empty();) {
    const std::string_view line = take_until(rest, '\n');
    ++number;
    const std::string_view first_key = line.substr(0, line.find('='));
    const bool begins = begins_record(line);
    if (begins) records.push_back({input.name});
    if (records.empty()) continue;
    // Within a record such keys are indented, as a node's ReservationName is.
    if (!begins && std::ranges::count(kListingHeads, first_key) > 0) {
      throw Error(input.name, number, "another listing begins here; give each a file of its own");
    }
    std::vector<Field>& fields = records.back().fields;
    bool is_in_text = false;
    for (const std::string_view word : split(line, kSpace)) {
      const std::size_t equals = word.find('=');
      const std::string_view key = word.substr(0, equals);
      // With -o a record is one line, and no line end shows where a text stops.
      const bool goes_on = is_in_text && (!begins || records.back().find(key) != nullptr ||
                                          (fields.back().key == "JobName" && key != "UserId"));
      if (equals != std::string_view::npos && !goes_on) {
        fields.push_back(
            {std::string(key), std::string(trim(word.substr(equals + 1), "\"")), number});
        is_in_text = is_free_text(key) || (key == "Reason" && head == "NodeName");
      } else if (is_in_text) {
        fields.back().value.append(" ").append(word);
      }
    }
  }
  std::erase_if(records, [](const Record& record) { return record.fields.empty(); });
  return records;
}

std::string path_beside(const std::string& file, std::string_view name) {
  return std::filesystem::path(file).parent_path() / name;
}

}  // namespace rq::slurm
