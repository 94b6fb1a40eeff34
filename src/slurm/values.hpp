// Times, sizes, names and lists as Slurm spells them. Errors carry the cause alone.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/numbers.hpp"

namespace rq::slurm {

/// A time limit that is none, or a date that never comes. Sums of a few do not overflow.
inline constexpr Time kForever = Time{1} << 44;
inline constexpr Time kMinute = 60;
inline constexpr Time kDay = 86'400;

inline constexpr Amount kMaxNodes = 200'000;
inline constexpr Amount kMaxCpusOfNode = 65'533;
inline constexpr Amount kMaxCount = 4'294'967'295;
/// Of memory in MiB, and of a generic resource.
inline constexpr Amount kMaxSize = Amount{1} << 44;

/// Trackable resources by their names in lower case: "cpu", "mem" in MiB, "gres/gpu:a100".
using Tres = std::map<std::string, Amount, std::less<>>;
using TresWeights = std::map<std::string, double, std::less<>>;

/// 0 if it is not listed.
inline Amount amount_in(const Tres& tres, std::string_view resource) {
  const auto found = tres.find(resource);
  return found == tres.end() ? 0 : found->second;
}

/// So many of a generic resource. The type is "" for none, or for any.
struct Gres {
  std::string name;
  std::string type;
  Amount count;

  // NOLINTNEXTLINE(modernize-use-nullptr): a false report on a defaulted comparison.
  auto operator<=>(const Gres&) const = default;
};

Amount count_gpus(std::span<const Gres> list);

bool equal_ignoring_case(std::string_view a, std::string_view b);
/// Whether a list such as "IDLE+DRAIN" or "a,b" has the word, in any case.
bool lists_word(std::string_view list, std::string_view word);
/// "UNLIMITED", "INFINITE" or "-1".
bool means_unlimited(std::string_view text);

Amount parse_count(std::string_view text, Amount least = 0, Amount most = kMaxCount);
/// The same, or kUnbounded.
Amount parse_limit_count(std::string_view text);
double parse_factor(std::string_view text);
bool parse_yes_or_no(std::string_view text);
/// In seconds, but whole minutes: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S; or kForever.
Time parse_minutes(std::string_view text);
/// In MiB. Only Slurm's own output has fractions, as in "187.50G".
enum class Fractions { kRefused, kAllowed };
Amount parse_mib(std::string_view text, Fractions fractions = Fractions::kRefused);
/// Seconds since 1970 by the cluster's own clock, whose zone Slurm does not print.
Time parse_date(std::string_view text);
/// What a clock in this process's zone shows at a Unix time.
Time local_date(Time unix_time);

/// "cpu=64,mem=250G"
Tres parse_tres(std::string_view text);
/// "CPU=1.0,Mem=0.25G". Those of memory are for a MiB.
TresWeights parse_tres_weights(std::string_view text);
/// "gpu:a100:4(S:0-1),nvme:1T", with or without "gres/" or "gres:" before each.
std::vector<Gres> parse_gres(std::string_view text);
/// "matlab:2,ansys", as "license/matlab" and so on.
Tres parse_licenses(std::string_view text);
std::vector<std::string> parse_list(std::string_view text);
/// "rack[1-2]-n[01-04],login". Throws if there are more than kMaxNodes.
std::vector<std::string> expand_hosts(std::string_view text);

/// Slurm's order of nodes, in which "n2" comes before "n10".
bool precedes_naturally(std::string_view a, std::string_view b);

/// "1-12:00:00", "00:30:00" or "UNLIMITED".
std::string limit_text(Time seconds);
/// "2026-12-26T16:22:42"
std::string date_text(Time date);
/// "64G" or "1500M".
std::string mib_text(Amount mib);
std::string hosts_text(std::span<const std::string> names);

}  // namespace rq::slurm
