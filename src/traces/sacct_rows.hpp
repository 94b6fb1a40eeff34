// Steps through sacct's rows. It quotes nothing, so a bar or a line break in free text, such as a
// job's name, shifts the cells after it. Such a row is mended if the columns whose shape is known
// then all fit, and is otherwise counted as left out.
#pragma once

#include "io/csv.hpp"
#include "traces/trace_builder.hpp"

namespace rq {

class SacctRows {
 public:
  SacctRows(CsvTable& table, TraceBuilder& builder);

  /// Moves the table to the next row whose cells are in their columns.
  bool next();
  /// Where that row starts.
  int line() const { return line_; }

 private:
  using Cells = std::vector<std::string_view>;
  using Column = CsvTable::Column;

  void join_lines(Cells& cells);
  bool mend(Cells& cells) const;
  bool fits(const Cells& cells, Column begin, Column end) const;

  CsvTable& table_;
  TraceBuilder& builder_;
  std::size_t width_;
  /// As sacct wrote it, not as a spreadsheet saved it.
  const bool is_raw_ = table_.delimiter() == '|' && !table_.starts_quoted();
  const Column submit_line_ = table_.column({"SubmitLine"});
  /// The columns that may hold bars, from left to right.
  std::vector<Column> free_text_;
  /// For each column, a test of its cells, or null.
  std::vector<bool (*)(std::string_view)> shapes_;
  /// A row that was read in the hope that it continued the one before.
  Cells ahead_;
  int line_ = 0;
  int first_short_line_ = 0;
  std::size_t short_rows_ = 0;
  /// No column of a known shape parts Constraints from other free text.
  bool may_confuse_constraints_ = false;
  int first_doubtful_line_ = 0;
  std::size_t doubtful_rows_ = 0;
};

}  // namespace rq
