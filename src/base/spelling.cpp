// Suggestions go by edit distance (optimal string alignment), and plurals by English endings.
#include "base/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/error.hpp"

namespace rq {
namespace {

/// Insertions, deletions, substitutions and swaps of neighbours each cost one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before_last(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before_last.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t substitution = last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, substitution});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before_last[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view typed, std::span<const std::string_view> known) {
  const std::string wanted = lower_case(typed);
  std::size_t best_distance = (typed.size() <= 4 ? 1 : 2) + 1;
  std::string_view best;
  for (const std::string_view name : known) {
    if (typed.size() >= name.size() + best_distance) continue;
    const std::size_t distance = edit_distance(wanted, lower_case(name));
    if (distance < best_distance) {
      best_distance = distance;
      best = name;
    }
  }
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

std::string unknown_choice(std::string_view what, std::string_view typed,
                           std::span<const std::string_view> known) {
  return fmt::format("unknown {} '{}'{} (valid: {})", what, typed, did_you_mean(typed, known),
                     fmt::join(known, ", "));
}

std::size_t check_choice(std::string_view what, std::string_view typed,
                         std::span<const std::string_view> known) {
  const auto found = std::ranges::find(known, typed);
  if (found == known.end()) throw Error(unknown_choice(what, typed, known));
  return found - known.begin();
}

std::string plural_of(std::string_view noun) {
  std::string word(noun);
  for (const char* ending : {"ss", "bus", "x", "ch", "sh"}) {
    if (word.ends_with(ending)) return word + "es";
  }
  // It is its own plural, or one already, as Kubernetes' "pods" is.
  if (word.ends_with('s')) return word;
  const bool takes_ies = word.ends_with('y') && word.find_last_of("aeiou") != word.size() - 2;
  return takes_ies ? word.substr(0, word.size() - 1) + "ies" : word + "s";
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}", count, count == 1 ? noun : plural_of(noun));
}

std::string in_a_row(std::span<const std::string> words) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    text += (i == 0 ? "" : i + 1 == words.size() ? " and " : ", ") + words[i];
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

}  // namespace rq
