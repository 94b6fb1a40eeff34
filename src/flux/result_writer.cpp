#include "flux/result_writer.hpp"

#include <algorithm>
#include <array>

#include "base/spelling.hpp"
#include "flux/jgf_writer.hpp"
#include "flux/rv1_writer.hpp"
#include "flux/simple_writer.hpp"

namespace rq {
namespace {

struct MatchFormat {
  std::string_view name;
  std::unique_ptr<ResultWriter> (*make)();
};

constexpr MatchFormat kMatchFormats[] = {
    {"simple", make_simple_writer},
    {"pretty_simple", make_pretty_simple_writer},
    {"jgf", make_jgf_writer},
    {"jgf_shorthand", make_jgf_shorthand_writer},
    {"rlite", make_rlite_writer},
    {"rv1", make_rv1_writer},
    {"rv1_nosched", make_rv1_nosched_writer},
    {"rv1_shorthand", make_rv1_shorthand_writer},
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
