#include "report/text_table.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "io/output.hpp"

namespace rq {

void group_rows(TextTable& table) {
  const auto rows = std::span(table.rows).subspan(1);
  std::map<std::string, std::size_t> order;
  for (const std::vector<std::string>& row : rows) order.try_emplace(row[0], order.size());
  std::ranges::stable_sort(rows, {}, [&](const auto& row) { return order.at(row[0]); });
}

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

std::string on_one_line(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return printable(text);
}

std::string in_columns(TextTable table) {
  std::vector<std::size_t> widths;
  for (std::vector<std::string>& row : table.rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = on_one_line(std::move(row[i]));
      widths[i] = std::max(widths[i], width_of(row[i]));
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : table.rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::size_t padding = widths[i] - width_of(row[i]);
      const std::size_t before = i < table.labels ? 0 : padding;
      text.append(before, ' ').append(row[i]).append(padding - before + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace rq
