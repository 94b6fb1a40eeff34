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

enum Field { kId, kSubmit, kRun = 3, kAllocated, kRequested = 7, kEstimate, kQueue = 14 };
constexpr std::size_t kFieldCount = 18;

constexpr auto kIsBlank = [](char c) { return c == ' ' || c == '\t'; };

class SwfReader {
 public:
  SwfReader(const Input& input, const TraceOptions& options)
      : input_(input), options_(options), builder_(input, "swf") {}

  Trace read() {
    for (std::string_view rest = input_.text; !rest.empty();) {
      const std::string_view line = take_until(rest, '\n');
      ++line_;
      const std::string_view content = trim(line, " \t");
      if (content.starts_with(';')) {
        read_comment(content.substr(1));
      } else if (!content.empty()) {
        read_job(line);
      }
    }
    if (max_procs_ == 0 && max_nodes_ > 0) {
      builder_.warn(0, "the header has no MaxProcs, so MaxNodes is taken as the machine's size");
    }
    builder_.set_machine(max_procs_ > 0 ? max_procs_ : max_nodes_, max_nodes_);
    return builder_.finish();
  }

 private:
  void read_comment(std::string_view comment) {
    const std::vector<std::string_view> words = split(comment, " \t:");
    if (words.size() < 2 || (words[0] != "MaxProcs" && words[0] != "MaxNodes")) return;
    const auto size = parse_integer(words[1]);
    if (!size || *size > kMaxCountedCores) {
      fail(words[1], fmt::format("{} must be a whole number up to {}", words[0], kMaxCountedCores));
    }
    (words[0] == "MaxProcs" ? max_procs_ : max_nodes_) = std::max<Amount>(*size, 0);
  }

  void read_job(std::string_view line) {
    split_fields(line);
    const Amount requested = number(kRequested);
    const Amount size = requested > 0 ? requested : number(kAllocated);
    const TraceRow row{.line = line_,
                       .name = fields_[kId],
                       .submit = number(kSubmit),
                       .run = number(kRun),
                       .estimate = number(kEstimate),
                       .demand = {saturating_multiply(std::max<Amount>(size, 0), kMilli)},
                       .queue = fields_[kQueue].starts_with('-') ? "" : fields_[kQueue]};
    if (max_procs_ > 0 && size > max_procs_ && !options_.keep_oversized) {
      return builder_.leave_out(line_, "more processors than MaxProcs");
    }
    builder_.add(row);
  }

  void split_fields(std::string_view line) {
    std::size_t count = 0;
    const auto end = line.end();
    for (auto at = line.begin(); (at = std::find_if_not(at, end, kIsBlank)) != end; ++count) {
      const auto start = std::exchange(at, std::find_if(at, end, kIsBlank));
      if (count < kFieldCount) fields_[count] = {start, at};
    }
    if (count != kFieldCount) fail(line, fmt::format("an SWF job has 18 fields, not {}", count));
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
  Amount max_procs_ = 0;
  Amount max_nodes_ = 0;
};

}  // namespace

Trace read_swf(const Input& input, const TraceOptions& options) {
  return SwfReader(input, options).read();
}

}  // namespace rq
