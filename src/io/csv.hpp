// Tables of text, and the numbers, durations and dates in their cells.
#pragma once

#include <deque>
#include <initializer_list>
#include <map>

#include "base/numbers.hpp"
#include "io/input.hpp"

namespace rq {

/// Without spaces at either end, no-break ones too.
std::string_view trimmed(std::string_view text);

/// A number below 1e15 with this decimal mark, whose thousands may be set apart by the other mark,
/// by spaces or by apostrophes.
std::optional<double> parse_decimal(std::string_view text, char decimal_mark);

/// '.' or ',' if the text is a number with only that one as the decimal mark, and otherwise 0.
char evident_decimal_mark(std::string_view text);

/// The seconds in "[D-]HH:MM:SS" or "MM:SS", either with decimals.
std::optional<double> parse_clock_duration(std::string_view text);

/// Whether it starts as a timestamp does, which is far quicker to tell than its value.
bool starts_with_date(std::string_view text);

/// The seconds since 1970 of "2021-10-05T11:26:12", or of the same with a space or slashes, without
/// seconds or with a zone.
std::optional<Time> parse_timestamp(std::string_view text);

/// Reads a table row by row, as programs write it and as spreadsheets save it: split by commas,
/// semicolons, tabs or bars, with quotes, titles above the header and empty rows. Columns are found
/// by name, of which only the letters and digits count, in either case.
class CsvTable {
 public:
  /// A column that the table lacks has an empty cell in every row.
  using Column = std::size_t;
  static constexpr Column kAbsent = ~Column{0};
  using Names = std::initializer_list<std::string_view>;

  /// The table whose header is the first row near the top to have one of these columns.
  static std::optional<CsvTable> find(const Input& input, Names any_of_these);
  /// A table without a header.
  CsvTable(const Input& input, char delimiter, const std::vector<std::string_view>& names);

  const Input& input() const { return *input_; }
  char delimiter() const { return delimiter_; }
  /// The columns' names, as they were written.
  const std::vector<std::string>& names() const { return names_; }
  /// The first of these that the table has, or kAbsent. Throws if it has that one twice.
  Column column(Names names) const;
  Column required_column(Names names) const;
  /// Whether the cells of the first line, which is the header if there is one, are in quotes.
  bool starts_quoted() const;
  /// Quotes are ordinary text from here on, and rows may have any number of cells.
  void read_literally() { is_literal_ = true; }

  /// The columns that share one way of writing numbers. Any other column is judged by itself.
  void set_number_columns(std::vector<Column> columns) { number_columns_ = std::move(columns); }

  /// Moves to the next row that is not empty. Throws if it has more cells than the header.
  bool next_row();
  int line() const { return row_line_; }
  /// Whether this is the last row and is labelled as a spreadsheet's sums are.
  bool is_total_row() const;
  std::vector<std::string_view>& cells() { return cells_; }
  /// This row's cell, without the spaces around it.
  std::string_view text(Column column) const {
    return column < cells_.size() ? cells_[column] : std::string_view();
  }
  /// Empty if the cell is. Throws if it is no number, or if "1,234" could mean either of two.
  std::optional<double> number(Column column) const { return number(column, text(column)); }
  /// The same for a part of the cell.
  std::optional<double> number(Column column, std::string_view part) const;

  [[noreturn]] void fail(std::string_view cause) const;
  /// Throws "'COLUMN' must be EXPECTED, not WHAT IT IS".
  [[noreturn]] void fail_expecting(Column column, std::string_view expected) const;

 private:
  void set_names(const std::vector<std::string_view>& names);
  std::string_view next_line();
  void read_row();
  void read_csv_row();
  char decimal_mark(Column column) const;

  const Input* input_;
  char delimiter_;
  bool is_literal_ = false;
  std::vector<std::string> names_;
  std::vector<std::string> keys_;
  int header_line_ = 1;
  std::size_t start_ = 0;
  std::size_t offset_ = 0;
  int next_line_ = 1;
  int row_line_ = 1;
  std::vector<std::string_view> cells_;
  /// The text of this row's cells. Those that are read literally are views of the input.
  std::deque<std::string> unquoted_;
  std::vector<Column> number_columns_;
  /// By column, what plainer numbers show: '.', ',' or 0. Looked for when it first matters.
  mutable std::map<Column, char> decimal_marks_;
};

}  // namespace rq
