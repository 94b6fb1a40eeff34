// Finds a table's header and separator, and gives its cells by column. libcsv splits the rows,
// except those of sacct, which are not CSV.
#include <csv.h>
#include <fmt/core.h>

#include <memory>

#include "base/split.hpp"
#include "io/csv.hpp"

namespace rq {
namespace {

constexpr int kMaxLinesAboveHeader = 50;
constexpr std::size_t kMaxHeaderBytes = 64 << 10;
constexpr std::size_t kNowhere = std::string_view::npos;

std::string key_of(std::string_view name) {
  std::string key;
  for (const unsigned char c : name) {
    if (std::isalnum(c) != 0) key += static_cast<char>(std::tolower(c));
  }
  return key;
}

/// Quotes need no care here, since keys lose them.
bool has_column(std::string_view line, char delimiter, CsvTable::Names names) {
  if (line.size() > kMaxHeaderBytes || line.find(delimiter) == kNowhere) return false;
  return std::ranges::any_of(split(line, {&delimiter, 1}), [&](std::string_view cell) {
    return std::ranges::find(names, key_of(cell), key_of) != names.end();
  });
}

}  // namespace

std::optional<CsvTable> CsvTable::find(const Input& input, Names any_of_these) {
  std::string_view rest = input.text;
  for (int number = 1; number <= kMaxLinesAboveHeader && !rest.empty(); ++number) {
    const std::string_view line = take_until(rest, '\n');
    for (const char delimiter : {',', ';', '\t', '|'}) {
      if (!has_column(line, delimiter, any_of_these)) continue;
      CsvTable table(input, delimiter, {});
      table.offset_ = table.start_ = line.data() - input.text.data();
      table.next_line_ = table.header_line_ = number;
      table.read_row();
      table.set_names(table.cells_);
      table.cells_.clear();
      return table;
    }
  }
  return std::nullopt;
}

CsvTable::CsvTable(const Input& input, char delimiter, const std::vector<std::string_view>& names)
    : input_(&input), delimiter_(delimiter) {
  set_names(names);
}

void CsvTable::set_names(const std::vector<std::string_view>& names) {
  for (const std::string_view name : names) {
    names_.emplace_back(name);
    keys_.push_back(key_of(name));
  }
}

CsvTable::Column CsvTable::column(Names names) const {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(keys_, key_of(name));
    if (found == keys_.end()) continue;
    if (std::count(found, keys_.end(), *found) == 1) return found - keys_.begin();
    throw Error(input_->name, header_line_, fmt::format("two columns are named '{}'", name));
  }
  return kAbsent;
}

CsvTable::Column CsvTable::required_column(Names names) const {
  if (const Column found = column(names); found != kAbsent) return found;
  throw Error(input_->name, header_line_, fmt::format("there is no column '{}'", *names.begin()));
}

bool CsvTable::starts_quoted() const {
  const std::string_view rest = std::string_view(input_->text).substr(start_);
  return rest.starts_with('"') && rest.find(std::string{'"', delimiter_, '"'}) < rest.find('\n');
}

bool CsvTable::next_row() {
  const auto is_filled = [](std::string_view cell) { return !cell.empty(); };
  while (offset_ < input_->text.size()) {
    read_row();
    // The header comes again where files were joined.
    if (std::ranges::none_of(cells_, is_filled) || std::ranges::equal(cells_, names_)) continue;
    const auto beyond = cells_.begin() + std::min(cells_.size(), names_.size());
    if (is_literal_ || std::none_of(beyond, cells_.end(), is_filled)) return true;
    fail(fmt::format("the row has {} cells, but the header has {}", cells_.size(), names_.size()));
  }
  return false;
}

bool CsvTable::is_total_row() const {
  if (input_->text.find_first_not_of(" \t\n,;|\"", offset_) != kNowhere) return false;
  const std::string label = key_of(text(0));
  return label == "total" || label == "totals" || label == "grandtotal";
}

/// With its line end, if it has one.
std::string_view CsvTable::next_line() {
  const std::string_view rest = std::string_view(input_->text).substr(offset_);
  const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size()) + 1);
  offset_ += line.size();
  ++next_line_;
  return line;
}

void CsvTable::read_row() {
  cells_.clear();
  row_line_ = next_line_;
  if (!is_literal_) return read_csv_row();
  std::string_view line = next_line();
  if (line.ends_with('\n')) line.remove_suffix(1);
  for (std::size_t at = 0, end = 0; end != kNowhere; at = end + 1) {
    end = line.find(delimiter_, at);
    cells_.push_back(trimmed(line.substr(at, end - at)));
  }
}

void CsvTable::read_csv_row() {
  constexpr int kStrict = CSV_STRICT | CSV_STRICT_FINI;
  csv_parser parser;
  csv_init(&parser, kStrict);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> freer(&parser, csv_free);
  csv_set_delim(&parser, delimiter_);
  const auto add_cell = [](void* cell, std::size_t size, void* table) {
    CsvTable& self = *static_cast<CsvTable*>(table);
    self.cells_.push_back(self.unquoted_.emplace_back(trimmed({static_cast<char*>(cell), size})));
  };
  const auto parse = [&](std::string_view text, int options) {
    csv_set_opts(&parser, options);
    const std::size_t used = csv_parse(&parser, text.data(), text.size(), add_cell, nullptr, this);
    if (csv_error(&parser) > CSV_EPARSE) throw std::bad_alloc();
    return text.substr(used);
  };
  unquoted_.clear();
  do {
    for (auto rest = parse(next_line(), kStrict); !rest.empty(); rest = parse(rest, kStrict)) {
      // Two things that stop libcsv do no harm: a quote inside a plain cell, as in 5" disk, and a
      // no-break space after a quoted one.
      const auto stray = rest.substr(0, rest.find_first_of(std::string{delimiter_, '\n'}));
      if (!parser.quoted) {
        parse(stray, 0);
      } else if (!trimmed(stray).empty()) {
        fail("text follows a cell's closing quote");
      }
      rest.remove_prefix(stray.size());
    }
  } while (parser.quoted && offset_ < input_->text.size());
  if (csv_fini(&parser, add_cell, nullptr, this) != 0) fail("a quote is never closed");
}

char CsvTable::decimal_mark(Column column) const {
  // Where commas split the cells, they do not also mark decimals.
  if (delimiter_ == ',') return '.';
  const auto [known, is_new] = decimal_marks_.try_emplace(column, 0);
  char& mark = known->second;
  if (!is_new) return mark;
  const bool is_shared = std::ranges::count(number_columns_, column) > 0;
  const std::vector<Column> witnesses = is_shared ? number_columns_ : std::vector{column};
  CsvTable all(*input_, delimiter_, {});
  all.is_literal_ = is_literal_;
  all.offset_ = start_;
  all.next_line_ = header_line_;
  while (all.offset_ < input_->text.size()) {
    all.read_row();
    for (const Column witness : witnesses) {
      mark = evident_decimal_mark(all.text(witness));
      if (mark != 0) return mark;
    }
  }
  return mark;
}

std::optional<double> CsvTable::number(Column column, std::string_view part) const {
  if (part.empty()) return std::nullopt;
  if (const auto whole = parse_integer(part); whole && part.size() < 15) return *whole;
  char mark = evident_decimal_mark(part);
  const bool is_ambiguous = mark == 0 && parse_decimal(part, '.') != parse_decimal(part, ',');
  if (is_ambiguous) mark = decimal_mark(column);
  if (is_ambiguous && mark == 0) {
    fail(quote_briefly(part) + " in " + quote_briefly(names_[column]) +
         " could have decimals or thousands; write it without a separator, or with other than "
         "three decimals");
  }
  if (const auto value = parse_decimal(part, mark == 0 ? '.' : mark)) return value;
  fail_expecting(column, "a number");
}

void CsvTable::fail(std::string_view cause) const { throw Error(input_->name, row_line_, cause); }

void CsvTable::fail_expecting(Column column, std::string_view expected) const {
  fail(fmt::format("{} must be {}, not {}", quote_briefly(names_[column]), expected,
                   quote_briefly(text(column))));
}

}  // namespace rq
