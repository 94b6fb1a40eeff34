// The name of each member in a file. Names may be added, but never changed or taken away.
#include "state/format.hpp"

#include <fmt/core.h>

#include "io/members.hpp"
#include "state/pod_members.hpp"
#include "state/slurm_members.hpp"

namespace rq {

using namespace std::string_view_literals;

template <>
inline constexpr auto kMembers<Kind> =
    std::tuple{Named{"type", &Kind::type},          Named{"basename", &Kind::basename},
               Named{"stem", &Kind::stem},          Named{"numbered", &Kind::numbered},
               Named{"size", &Kind::size},          Named{"unit", &Kind::unit},
               Named{"divisible", &Kind::divisible}};

template <>
inline constexpr auto kMembers<Settings> = std::tuple{
    Named{"policy", &Settings::policy}, Named{"traverser", &Settings::traverser},
    Named{"subsystems", &Settings::subsystems}, Named{"prune_filters", &Settings::prune_filters},
    Named{"divisible", &Settings::divisible}};

template <>
inline constexpr auto kMembers<saved::Subsystem> = [] {
  using T = saved::Subsystem;
  return std::tuple{Named{"name", &T::name}, Named{"root", &T::root}, Named{"edges", &T::edges},
                    Named{"paths", &T::paths}};
}();

template <>
inline constexpr auto kMembers<saved::Machine> = [] {
  using T = saved::Machine;
  return std::tuple{Named{"types", &T::types},           Named{"kinds", &T::kinds},
                    Named{"vertices", &T::vertices},     Named{"serials", &T::serials},
                    Named{"properties", &T::properties}, Named{"down", &T::down},
                    Named{"subsystems", &T::subsystems}, Named{"hides_units", &T::hides_units}};
}();

template <>
inline constexpr auto kMembers<saved::Grant> = [] {
  using T = saved::Grant;
  return std::tuple{Named{"entry", &T::entry},
                    Named{"vertex", &T::vertex},
                    Named{"amount", &T::amount},
                    Named{"exclusive", &T::is_exclusive},
                    Named{"subtree", &T::has_subtree},
                    Named{"task", &T::task},
                    Named{"with", &T::with}};
}();

template <>
inline constexpr auto kMembers<saved::Booking> = [] {
  using T = saved::Booking;
  return std::tuple{Named{"id", &T::id},         Named{"start", &T::start},
                    Named{"end", &T::end},       Named{"vertices", &T::vertices},
                    Named{"shares", &T::shares}, Named{"grants", &T::grants},
                    Named{"task", &T::task}};
}();

template <>
inline constexpr auto kMembers<saved::Job> = [] {
  using T = saved::Job;
  return std::tuple{Named{"id", &T::id},
                    Named{"start", &T::start},
                    Named{"source", &T::source},
                    Named{"name", &T::name},
                    Named{"seconds", &T::match_seconds},
                    Named{"state", &T::state},
                    Named{"ended", &T::has_ended}};
}();

template <>
inline constexpr auto kMembers<saved::Timings> = [] {
  using T = saved::Timings;
  return std::tuple{Named{"min", &T::min}, Named{"max", &T::max}, Named{"sum", &T::sum},
                    Named{"buckets", &T::buckets}};
}();

template <>
inline constexpr auto kMembers<saved::Instance> = [] {
  using T = saved::Instance;
  return std::tuple{Named{"name", &T::name},
                    Named{"lease", &T::lease},
                    Named{"settings", &T::settings},
                    Named{"machine", &T::machine},
                    Named{"last_job_id", &T::last_job_id},
                    Named{"bookings", &T::bookings},
                    Named{"weights", &T::weights},
                    Named{"jobs", &T::jobs},
                    Named{"ended", &T::ended},
                    Named{"forgotten", &T::forgotten},
                    Named{"timings", &T::timings},
                    Named{"children", &T::children}};
}();

template <>
inline constexpr auto kMembers<saved::Task> = [] {
  using T = saved::Task;
  return std::tuple{Named{"pod", &T::pod},
                    Named{"declared", &T::is_declared},
                    Named{"origin", &T::origin},
                    Named{"own_quorum", &T::own_quorum},
                    Named{"name", &T::name},
                    Named{"started", &T::started},
                    Named{"takings", &T::takings},
                    Named{"node", &T::node},
                    Named{"nominated", &T::is_nominated}};
}();

template <>
inline constexpr auto kMembers<saved::Cluster> = [] {
  using T = saved::Cluster;
  return std::tuple{Named{"pods", &T::pods},       Named{"tasks", &T::tasks},
                    Named{"pending", &T::pending}, Named{"found", &T::found},
                    Named{"listed", &T::listed},   Named{"forbidden", &T::forbidden}};
}();

template <>
inline constexpr auto kNames<saved::Source::Role> =
    std::array{"queues"sv, "objects"sv, "request"sv};
template <>
inline constexpr auto kMembers<saved::Source> =
    std::tuple{Named{"role", &saved::Source::role}, Named{"files", &saved::Source::files},
               Named{"sbatch", &saved::Source::sbatch}};

template <>
inline constexpr auto kNames<JobState> =
    std::array{"waiting"sv,   "backing_off"sv, "running"sv, "completed"sv,
               "timed_out"sv, "failed"sv,      "canceled"sv};
template <>
inline constexpr auto kMembers<Owner> =
    std::tuple{Named{"user", &Owner::user}, Named{"account", &Owner::account}};

template <>
inline constexpr auto kMembers<AwardRecord> = [] {
  using T = AwardRecord;
  return std::tuple{Named{"flavors", &T::flavors},
                    Named{"borrows", &T::borrows},
                    Named{"stamp", &T::stamp},
                    Named{"counts", &T::counts},
                    Named{"flavors_by_set", &T::flavors_by_set},
                    Named{"seats", &T::seats},
                    Named{"resized", &T::is_resized}};
}();

template <>
inline constexpr auto kMembers<saved::SubmittedJob> = [] {
  using T = saved::SubmittedJob;
  return std::tuple{Named{"id", &T::id},
                    Named{"source", &T::source},
                    Named{"queue", &T::queue},
                    Named{"cores", &T::cores},
                    Named{"priority", &T::priority},
                    Named{"rank", &T::rank},
                    Named{"turn", &T::turn},
                    Named{"preemptions", &T::preemptions},
                    Named{"owner", &T::owner},
                    Named{"state", &T::state},
                    Named{"submit", &T::submit},
                    Named{"estimate", &T::estimate},
                    Named{"runtime", &T::runtime},
                    Named{"hold_start", &T::hold_start},
                    Named{"hold_end", &T::hold_end},
                    Named{"end", &T::end},
                    Named{"stamp", &T::stamp},
                    Named{"planned_at", &T::planned_at},
                    Named{"counts", &T::counts},
                    Named{"admission", &T::award}};
}();

template <>
inline constexpr auto kMembers<Usage::User> = [] {
  using T = Usage::User;
  return std::tuple{Named{"account", &T::account}, Named{"cores", &T::cores},
                    Named{"usage", &T::usage}, Named{"since", &T::since}, Named{"part", &T::part}};
}();

template <>
inline constexpr auto kMembers<Usage> =
    std::tuple{Named{"users", &Usage::users}, Named{"places", &Usage::places},
               Named{"next_review", &Usage::next_review}, Named{"stale", &Usage::is_stale}};

template <>
inline constexpr auto kMembers<QueueOrders::History> = [] {
  using T = QueueOrders::History;
  return std::tuple{Named{"accounts", &T::accounts}, Named{"users", &T::users},
                    Named{"usage", &T::usage}};
}();

template <>
inline constexpr auto kMembers<Dispatcher::Counters> = [] {
  using T = Dispatcher::Counters;
  return std::tuple{Named{"stamps", &T::stamps}, Named{"releases", &T::releases},
                    Named{"lowest_priority", &T::lowest_priority}};
}();

template <>
inline constexpr auto kMembers<Scheduler::Progress> = [] {
  using T = Scheduler::Progress;
  return std::tuple{Named{"turns", &T::turns}, Named{"counters", &T::counters},
                    Named{"orders", &T::orders}, Named{"departed", &T::departed}};
}();

template <>
inline constexpr auto kMembers<saved::Queues> = [] {
  using T = saved::Queues;
  return std::tuple{Named{"jobs", &T::jobs}, Named{"progress", &T::progress},
                    Named{"warned_of_depth", &T::has_warned_of_depth}};
}();

template <>
inline constexpr auto kMembers<saved::Script> = [] {
  using T = saved::Script;
  return std::tuple{Named{"source", &T::source},
                    Named{"partitions", &T::partitions},
                    Named{"user", &T::user},
                    Named{"account", &T::account},
                    Named{"runtime", &T::runtime},
                    Named{"at", &T::at},
                    Named{"id", &T::id}};
}();

template <>
inline constexpr auto kMembers<saved::Slurm> = [] {
  using T = saved::Slurm;
  return std::tuple{Named{"machine", &T::machine}, Named{"state", &T::state},
                    Named{"beside", &T::beside},   Named{"origin", &T::origin},
                    Named{"user", &T::user},       Named{"picks_nodes", &T::picks_nodes},
                    Named{"scripts", &T::scripts}, Named{"progress", &T::progress}};
}();

template <>
inline constexpr auto kMembers<saved::Options> = [] {
  using T = saved::Options;
  return std::tuple{Named{"load_file", &T::load_file},
                    Named{"allowlist", &T::allowlist},
                    Named{"topology", &T::topology},
                    Named{"match_format", &T::match_format},
                    Named{"gang_within", &T::gang_level},
                    Named{"extended_resource_toleration", &T::tolerates_extended_resources}};
}();

template <>
inline constexpr auto kMembers<saved::State> = [] {
  using T = saved::State;
  return std::tuple{Named{"format", &T::format},   Named{"version", &T::version},
                    Named{"options", &T::options}, Named{"now", &T::now},
                    Named{"in_use", &T::in_use},   Named{"sources", &T::sources},
                    Named{"cluster", &T::cluster}, Named{"root", &T::root},
                    Named{"queues", &T::queues},   Named{"slurm", &T::slurm}};
}();

namespace saved {

std::string text_of(const State& state) {
  std::string text;
  JsonWriter json(text);
  write_value(json, state);
  return text += '\n';
}

bool is_state(const Input& input) {
  constexpr std::size_t kReach = 64;
  return std::string_view(input.text).substr(0, kReach).find(fmt::format("\"{}\"", kFormatName)) !=
         std::string_view::npos;
}

State read_state(const Input& input) {
  constexpr std::string_view kNoState = "this is no file that `save` wrote";
  // A tool may have put the members in another order.
  if (input.text.find(fmt::format("\"{}\"", kFormatName)) == std::string::npos) {
    throw Error(input.name, 0, kNoState);
  }
  const Document document = Document::parse(input);
  if (document.roots().items().size() != 1) throw Error(input.name, 0, "expected one JSON object");
  const Value top = document.roots().items()[0];
  const std::optional<Value> format = top.is_map() ? top.find("format") : std::nullopt;
  if (!format || format->text() != kFormatName) throw Error(input.name, 0, kNoState);
  if (const std::int64_t version = top.at("version").integer();
      version < 1 || version > kFormatVersion) {
    throw Error(input.name, 0,
                fmt::format("it is in version {} of the format, and this resource-query reads only "
                            "version {}; use the one that saved it",
                            version, kFormatVersion));
  }
  State state;
  read_value(top, state);
  return state;
}

}  // namespace saved
}  // namespace rq
