// The table of match formats.
#include "flux/result_writer.hpp"

#include <algorithm>
#include <array>

#include "base/spelling.hpp"
#include "flux/writers.hpp"

namespace rq {
namespace {

struct MatchFormat {
  std::string_view name;
  std::unique_ptr<ResultWriter> (*make)();
};

constexpr MatchFormat kMatchFormats[] = {
    {"simple", make_simple_writer},
    {"pretty_simple", make_pretty_simple_writer},
    {"jgf", [] { return make_jgf_writer(/*shorthand=*/false); }},
    {"jgf_shorthand", [] { return make_jgf_writer(/*shorthand=*/true); }},
    {"rlite", make_rlite_writer},
    {"rv1", [] { return make_rv1_writer(make_jgf_writer(/*shorthand=*/false)); }},
    {"rv1_nosched", [] { return make_rv1_writer(nullptr); }},
    {"rv1_shorthand", [] { return make_rv1_writer(make_jgf_writer(/*shorthand=*/true)); }},
};

constexpr auto kMatchFormatNames = [] {
  std::array<std::string_view, std::size(kMatchFormats)> names;
  std::ranges::transform(kMatchFormats, names.begin(), &MatchFormat::name);
  return names;
}();

}  // namespace

std::span<const std::string_view> match_format_names() { return kMatchFormatNames; }

std::unique_ptr<ResultWriter> make_result_writer(std::string_view format) {
  return kMatchFormats[check_choice("match format", format, kMatchFormatNames)].make();
}

}  // namespace rq
