// Knows the shape of each of sacct's columns, and joins or drops cells until a row fits.
#include "traces/sacct_rows.hpp"

#include <fmt/core.h>

#include <utility>

namespace rq {
namespace {

bool is_time(std::string_view cell) {
  return cell == "Unknown" || cell == "None" || starts_with_date(cell) || parse_integer(cell);
}
bool is_duration(std::string_view cell) { return parse_clock_duration(cell).has_value(); }
bool is_numeric(std::string_view cell) { return !cell.empty() && cell[0] >= '0' && cell[0] <= '9'; }
bool is_limit(std::string_view cell) {
  return cell.empty() || is_numeric(cell) || cell == "UNLIMITED" || cell == "Partition_Limit";
}

struct Shape {
  std::string_view column;
  bool (*fits)(std::string_view);
};

constexpr Shape kShapes[] = {
    {"Submit", is_time},       {"Eligible", is_time},      {"Start", is_time},
    {"End", is_time},          {"Elapsed", is_duration},   {"Suspended", is_duration},
    {"TotalCPU", is_duration}, {"CPUTime", is_duration},   {"Timelimit", is_limit},
    {"JobID", is_numeric},     {"JobIDRaw", is_numeric},   {"ElapsedRaw", is_numeric},
    {"NCPUS", is_numeric},     {"ReqCPUS", is_numeric},    {"AllocCPUS", is_numeric},
    {"NNodes", is_numeric},    {"ReqNodes", is_numeric},   {"AllocNodes", is_numeric},
    {"ExitCode", is_numeric},  {"TimelimitRaw", is_limit}, {"ReqMem", is_limit},
    {"NTasks", is_limit}};

constexpr std::string_view kFreeText[] = {"JobName",      "SubmitLine",    "Constraints", "Comment",
                                          "AdminComment", "SystemComment", "WorkDir"};

/// Keeps the search through a row of nothing but bars short.
constexpr std::size_t kMaxSurplus = 256;

}  // namespace

SacctRows::SacctRows(CsvTable& table, TraceBuilder& builder)
    : table_(table), builder_(builder), width_(table.names().size()), shapes_(width_) {
  if (is_raw_) table.read_literally();
  for (const Shape& shape : kShapes) {
    const Column column = table.column({shape.column});
    if (column < width_) shapes_[column] = shape.fits;
  }
  for (const std::string_view name : kFreeText) {
    if (const Column column = table.column({name}); column < width_) free_text_.push_back(column);
  }
  std::ranges::sort(free_text_);
  const auto constraints = std::ranges::find(free_text_, table.column({"Constraints"}));
  const auto is_unparted = [&](Column left, Column right) {
    return std::all_of(&shapes_[left], &shapes_[right],
                       [](auto shape) { return shape == nullptr; });
  };
  may_confuse_constraints_ =
      constraints != free_text_.end() &&
      ((constraints != free_text_.begin() && is_unparted(constraints[-1], *constraints)) ||
       (constraints + 1 != free_text_.end() && is_unparted(*constraints, constraints[1])));
}

bool SacctRows::next() {
  while (!ahead_.empty() || table_.next_row()) {
    line_ = table_.line();
    if (!is_raw_) return true;
    Cells cells = ahead_.empty() ? table_.cells() : std::exchange(ahead_, {});
    const std::size_t on_first_line = cells.size();
    join_lines(cells);
    // The reader says what is wrong with a row that has the right number of cells.
    const bool was_whole = on_first_line == width_ && cells.size() == width_;
    // Editors and spreadsheets drop empty cells at the end.
    const bool lacks_last = cells.size() + 1 == width_ && shapes_.back() == nullptr;
    if (lacks_last) cells.emplace_back();
    const bool has_bars = cells.size() > width_;
    if (was_whole || mend(cells)) {
      if (has_bars && may_confuse_constraints_ && doubtful_rows_++ == 0) {
        first_doubtful_line_ = line_;
      }
      if (lacks_last && short_rows_++ == 0) first_short_line_ = line_;
      table_.cells() = std::move(cells);
      return true;
    }
    builder_.leave_out(line_, "wrong number of fields");
  }
  if (short_rows_ > 0) {
    builder_.warn(first_short_line_,
                  fmt::format("{} rows lack the last field, {}, which is taken to be empty",
                              std::exchange(short_rows_, 0), table_.names().back()));
  }
  if (doubtful_rows_ > 0) {
    builder_.warn(
        first_doubtful_line_,
        fmt::format("{} rows have a '|' that may belong to Constraints or to the free text "
                    "beside it; put a column such as Submit between them",
                    std::exchange(doubtful_rows_, 0)));
  }
  return false;
}

/// Only SubmitLine has line breaks. Its pieces end where the columns after it fit.
void SacctRows::join_lines(Cells& cells) {
  const Column broken = submit_line_;
  if (broken == CsvTable::kAbsent) return;
  const auto is_complete = [&](Cells copy) { return mend(copy); };
  while (cells.size() > broken && cells.size() <= width_ + kMaxSurplus && !is_complete(cells) &&
         table_.next_row()) {
    const Cells& next = table_.cells();
    if (next.size() > broken && (fits(next, 0, broken) || is_complete(next))) {
      ahead_ = next;
      return;
    }
    cells.insert(cells.end(), next.begin() + 1, next.end());
  }
}

/// Joins the surplus cells to the free-text columns: to each, the fewest that make the columns up
/// to the next one fit. All are views of the input.
bool SacctRows::mend(Cells& cells) const {
  if (cells.size() < width_ || cells.size() > width_ + kMaxSurplus) return false;
  for (std::size_t i = 0; i < free_text_.size() && cells.size() > width_; ++i) {
    const Column after = free_text_[i] + 1;
    const bool is_last = i + 1 == free_text_.size();
    while (cells.size() > width_ && (is_last || !fits(cells, after, free_text_[i + 1]))) {
      cells[after - 1] = {cells[after - 1].data(), cells[after].data() + cells[after].size()};
      cells.erase(cells.begin() + after);
    }
  }
  return cells.size() == width_ && fits(cells, 0, width_);
}

bool SacctRows::fits(const Cells& cells, Column begin, Column end) const {
  for (Column column = begin; column < end; ++column) {
    if (shapes_[column] != nullptr && !shapes_[column](cells[column])) return false;
  }
  return true;
}

}  // namespace rq
