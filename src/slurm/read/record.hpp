// Slurm's files and listings are all rows of KEY=VALUE, whose keys ignore case.
#pragma once

#include "base/split.hpp"
#include "io/input.hpp"
#include "slurm/values.hpp"

namespace rq::slurm {

/// Of any one file of configuration or state.
inline constexpr std::size_t kMaxSlurmFileBytes = std::size_t{512} << 20;

struct Field {
  std::string key;
  std::string value;
  int line = 0;
  /// If it is not that of its record.
  std::string file = {};

  bool is(std::string_view name) const { return equal_ignoring_case(key, name); }
  /// Whether it has a value, and not one of the words that scontrol prints for none.
  bool is_set() const;
};

struct Record {
  std::string file;
  std::vector<Field> fields = {};

  /// The first field says what it describes: a node, a partition, a job.
  const Field& head() const { return fields.front(); }
  /// Takes in the fields of a line that may be of another file.
  void append(const Record& other);
  /// The last with the key, or null.
  const Field* find(std::string_view key) const;
  bool has(std::string_view key) const { return !text(key).empty(); }
  /// "" if it is absent or not set.
  std::string_view text(std::string_view key) const;

  /// "FILE:LINE: CAUSE", at the key if it is there.
  std::string located(std::string_view key, std::string_view cause) const;
  [[noreturn]] void fail(std::string_view key, std::string_view cause) const {
    throw Error(located(key, cause));
  }

  /// Sets `target` to `parse(text)` if the key has a value. Errors get the place and the key.
  template <typename Target, typename Parse>
  void read(std::string_view key, Target& target, Parse parse) const {
    if (!has(key)) return;
    try {
      target = parse(text(key));
    } catch (const Error& error) {
      fail(key, std::string(key) + ": " + error.what());
    }
  }
  void read_count(std::string_view key, Amount& target, Amount most = kMaxCount) const {
    read(key, target, [&](std::string_view value) { return parse_count(value, 0, most); });
  }
  void read_mib(std::string_view key, Amount& target) const {
    read(key, target, [](std::string_view value) { return parse_mib(value, Fractions::kAllowed); });
  }
  bool lists(std::string_view key, std::string_view word) const {
    return lists_word(text(key), word);
  }
};

template <typename Test>
std::size_t count_lines(const Input& input, Test test) {
  std::size_t count = 0;
  for (std::string_view rest = input.text; !rest.empty();) {
    if (test(take_until(rest, '\n'))) ++count;
  }
  return count;
}

/// The lines of slurm.conf and its like, with those of the files that it includes.
std::vector<Record> read_conf_records(const Input& input);
/// The keys with which the records of scontrol's listings begin.
inline constexpr std::string_view kListingHeads[] = {"NodeName", "JobId", "PartitionName",
                                                     "ReservationName"};

/// Throws if a listing has too many records that begin with `head`. They take far more memory than
/// their text, so they are counted before they are made.
void check_record_count(const Input& input, std::string_view head, std::size_t count);
/// What `scontrol show` prints, with or without -o and -d. Each record begins with the key `head`.
/// Throws if a listing of another kind follows.
std::vector<Record> read_scontrol_records(const Input& input, std::string_view head);
bool is_json(const Input& input);
/// What `scontrol --json show` prints, under the keys of the text.
std::vector<Record> read_json_records(const Input& input);

/// The path of a file that another names: in the same folder, unless it is absolute.
std::string path_beside(const std::string& file, std::string_view name);

}  // namespace rq::slurm
