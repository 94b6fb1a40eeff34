// Reads the Standard Workload Format: a header in comments, then 18 fields for each job.
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>

#include "base/split.hpp"
#include "traces/readers.hpp"
#include "traces/trace_builder.hpp"

namespace rq {
namespace {

enum Field {
  kId,
  kSubmit,
  kWait,
  kRun,
  kAllocated,
  kRequested = 7,
  kEstimate,
  kMemory,
  kStatus,
  kUser,
  kGroup,
  kQueue = 14,
  kPartition,
  kPreceding
};
constexpr std::size_t kFieldCount = 18;
constexpr std::size_t kMaxLineBytes = 4096;

class SwfReader {
 public:
  SwfReader(const Input& input, const TraceOptions& options)
      : input_(input), options_(options), builder_(input, "swf") {}

  Trace read() {
    // Each field has a digit and a blank at least.
    builder_.reserve(input_.text.size() / (2 * kFieldCount));
    for (std::string_view rest = input_.text; !rest.empty();) {
      const std::string_view line = take_until(rest, '\n');
      ++line_;
      // A spreadsheet puts quotes around some comments, and fills empty lines with commas.
      const auto is_padding = [](char c) { return c == ' ' || c == '\t' || c == '"' || c == ','; };
      const std::string_view content(std::ranges::find_if_not(line, is_padding), line.end());
      if (content.starts_with(';')) {
        read_comment(content.substr(1));
      } else if (!content.empty()) {
        read_job(line);
      }
    }
    add_partial_runs();
    builder_.note_ignored("a partition other than the commonest; all share one machine here",
                          partitions_.exceptions());
    if (unix_start_) builder_.set_epoch(*unix_start_ + zone_);
    if (max_procs_ == 0 && max_nodes_ > 0) {
      builder_.warn(0, "the header has no MaxProcs, so MaxNodes is taken as the machine's size");
    }
    builder_.set_machine(max_procs_ > 0 ? max_procs_ : max_nodes_, max_nodes_);
    return builder_.finish();
  }

 private:
  void read_comment(std::string_view comment) {
    const std::vector<std::string_view> words = split(comment, " \t:,;\"");
    if (words.size() < 2) return;
    const auto size = parse_integer(words[1]);
    if (words[0] == "UnixStartTime" && size >= 0 && size < kHorizon) unix_start_ = size;
    if (words[0] == "TimeZone" && size > -86400 && size < 86400) zone_ = *size;
    if (words[0] != "MaxProcs" && words[0] != "MaxNodes") return;
    if (!size || *size > kMaxCountedCores) {
      fail(words[1], fmt::format("{} must be a whole number up to {}", words[0], kMaxCountedCores));
    }
    (words[0] == "MaxProcs" ? max_procs_ : max_nodes_) = std::max<Amount>(*size, 0);
  }

  void read_job(std::string_view line) {
    split_fields(line);
    const Amount requested = number(kRequested);
    const Amount allocated = number(kAllocated);
    const Amount size = requested > 0 ? requested : allocated;
    TraceRow row{.line = line_,
                 .name = fields_[kId],
                 .submit = number(kSubmit),
                 .run = number(kRun),
                 .estimate = number(kEstimate),
                 .demand = {saturating_multiply(std::max<Amount>(size, 0), kMilli)},
                 .queue = name(kQueue),
                 .user = name(kUser),
                 .account = name(kGroup)};
    if (const Time wait = number(kWait); wait >= 0 && row.submit >= 0) {
      row.start = saturating_add(row.submit, wait);
    }
    if (const std::string_view status = fields_[kStatus];
        status == "2" || status == "3" || status == "4") {
      partial_runs_.push_back(std::move(row));
      return;
    }
    whole_jobs_.push_back(row.name);
    if (!add(row)) return;
    partitions_.add(name(kPartition));
    if (requested > 0 && allocated > 0 && allocated != requested) {
      builder_.note_ignored("allocated processors that differ from those requested");
    }
    if (is_positive(kMemory)) builder_.note_ignored("the memory that they requested");
    if (is_positive(kPreceding)) builder_.note_ignored("the job that they depend on");
  }

  bool add(const TraceRow& row) {
    if (max_procs_ > 0 && row.demand.cores() > max_procs_ && !options_.keep_oversized) {
      builder_.leave_out(row.line, "more processors than MaxProcs");
      return false;
    }
    return builder_.add(row);
  }

  /// A job that was swapped out has a line for each of its runs, and may have one for all of them.
  void add_partial_runs() {
    if (partial_runs_.empty()) return;
    std::ranges::sort(whole_jobs_);
    std::vector<TraceRow> joined;
    std::unordered_map<std::string_view, std::size_t> indexes;
    for (const TraceRow& run : partial_runs_) {
      if (std::ranges::binary_search(whole_jobs_, run.name)) {
        builder_.leave_out(run.line, "a partial run of a job that has a line of its own");
      } else if (const auto [known, is_new] = indexes.try_emplace(run.name, joined.size());
                 is_new) {
        joined.push_back(run);
      } else {
        Time& total = joined[known->second].run;
        total = saturating_add(std::max<Time>(total, 0), std::max<Time>(run.run, 0));
      }
    }
    for (const TraceRow& job : joined) {
      if (add(job)) builder_.note_counted("listed only in partial runs, as one run of their sum");
    }
  }

  /// "" if it is unknown.
  std::string_view name(Field field) const {
    return fields_[field].starts_with('-') ? "" : fields_[field];
  }

  bool is_positive(Field field) const {
    return std::ranges::any_of(name(field), [](char c) { return c > '0' && c <= '9'; });
  }

  void split_fields(std::string_view line) {
    if (line.size() > kMaxLineBytes) fail(line, "the line is too long for an SWF job");
    if (edges_.empty()) {
      edges_.resize(kMaxLineBytes + 1);
      for (int c = 0; c <= ' '; ++c) is_gap_[c] = true;
      is_gap_[static_cast<unsigned char>(swf_separator(line))] = true;
    }
    // Where each field starts and ends, found without a branch, which could not be predicted.
    const char** edge = edges_.data();
    bool was_gap = true;
    for (const char& c : line) {
      const bool is_gap = is_gap_[static_cast<unsigned char>(c)];
      *edge = &c;
      edge += static_cast<int>(is_gap != std::exchange(was_gap, is_gap));
    }
    if (!was_gap) *edge++ = line.data() + line.size();
    const std::size_t count = (edge - edges_.data()) / 2;
    if (count != kFieldCount) fail(line, fmt::format("an SWF job has 18 fields, not {}", count));
    for (std::size_t i = 0; i < kFieldCount; ++i) fields_[i] = {edges_[2 * i], edges_[2 * i + 1]};
  }

  std::int64_t number(Field field) const {
    const std::string_view text = fields_[field];
    if (const auto whole = parse_integer(text)) return *whole;
    const std::optional<double> value = parse_as<double>(text);
    if (value && std::abs(*value) < 1e18) return static_cast<std::int64_t>(std::ceil(*value));
    fail(text, fmt::format("field {} must be a number, not {}", field + 1, quote_briefly(text)));
  }

  [[noreturn]] void fail(std::string_view spot, std::string_view cause) const {
    throw input_.error_at(spot.data() - input_.text.data(), cause);
  }

  const Input& input_;
  const TraceOptions& options_;
  TraceBuilder builder_;
  std::array<std::string_view, kFieldCount> fields_;
  int line_ = 0;
  /// By character. The first job shows what splits the fields.
  std::array<bool, 256> is_gap_ = {};
  std::vector<const char*> edges_;
  Amount max_procs_ = 0;
  Amount max_nodes_ = 0;
  std::optional<Time> unix_start_;
  Time zone_ = 0;
  Variety partitions_;
  std::vector<std::string_view> whole_jobs_;
  std::vector<TraceRow> partial_runs_;
};

}  // namespace

char swf_separator(std::string_view line) {
  for (const char separator : {';', ','}) {
    if (split(line, {&separator, 1}).size() == kFieldCount) return separator;
  }
  return ' ';
}

Trace read_swf(const Input& input, const TraceOptions& options) {
  return SwfReader(input, options).read();
}

}  // namespace rq
