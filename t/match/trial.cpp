#include "t/match/trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "t/match/describe.hpp"
#include "t/match/disjoint.hpp"
#include "t/match/grants.hpp"
#include "t/match/properties.hpp"

namespace rq::model {
namespace {

using enum Operation;

constexpr int kMostFailuresShown = 3;

class Trial {
 public:
  Trial(const Theme& theme, std::uint64_t seed, Tally& tally)
      : theme_(theme),
        tally_(tally),
        dice_(seed),
        scenario_(random_scenario(dice_, theme)),
        engine_(scenario_.graph, scenario_.settings),
        model_(engine_, scenario_.ranking) {
    const Settings& settings = scenario_.settings;
    note(fmt::format("seed {}: -P '{}' -p '{}' -S {} -T {}\n{}", seed, settings.policy,
                     settings.prune_filters, settings.subsystems, settings.traverser,
                     describe(world())));
    // Each request comes with several durations, since the engine remembers its failures.
    for (int i = 0; i < theme.requests; ++i) {
      Request request = random_request(dice_, theme, world());
      for (const Time duration :
           {dice_.pick({10, 20}), dice_.between(1, 60), dice_.pick({0, 35, 90})}) {
        request.duration = duration;
        // A gang's level is always one vertex.
        if (Entry& top = request.resources.front();
            theme.varies_counts && (theme.pod_shapes == 0 || top.on_one_node)) {
          top.count = Count(dice_.pick({1, 2, 3, 5, 9, 33}));
        }
        queries_.emplace_back(theme.itemizes ? itemized(request) : request);
      }
    }
  }

  const std::string& log() const { return log_; }

  void run() {
    for (int i = 0; i < theme_.commands; ++i) {
      if (dice_.percent(theme_.upheavals)) {
        upheaval();
        check_same_jobs(engine_, world());
      } else if (theme_.transactions && dice_.percent(15)) {
        transaction(2);
      } else {
        match_or_cancel();
      }
    }
    check_same_jobs(engine_, world());
    note("cancel all");
    check_cancelling_restores(engine_);
  }

 private:
  World& world() { return model_.world(); }
  const Graph& graph() { return world().graph(); }
  void note(const std::string& line) { log_ += line + '\n'; }
  VertexId any_vertex() { return dice_.pick(world().subtree(world().root())); }

  /// Most vertices are leaves, and what happens to the others matters more.
  VertexId any_vertex_or_parent() {
    VertexId v = any_vertex();
    while (v != world().root() && world().parent(v) != world().root() && dice_.percent(50)) {
      v = world().parent(v);
    }
    return v;
  }

  void match_or_cancel() {
    if (world().jobs().empty() || dice_.percent(80)) return match();
    const JobId id = dice_.pick(world().jobs()).first;
    note(fmt::format("cancel {}", id));
    engine_.cancel(id);
    world().remove(id);
  }

  Operation any_operation() {
    if (dice_.percent(theme_.reservations)) return kAllocateOrElseReserve;
    return dice_.pick({kAllocate, kAllocate, kAllocate, kAllocateWithSatisfiability,
                       kAllocateWithSatisfiability, kSatisfiability, kWithoutAllocating,
                       kWithoutAllocatingFuture});
  }

  void match() {
    const Operation operation = any_operation();
    const Query& query = dice_.pick(queries_);
    note(fmt::format("{} {}", operation_names()[static_cast<int>(operation)],
                     describe(query.request())));
    if (theme_.explains) check_explanation(engine_, query);

    const Expected expected = model_.answer(operation, query.request());
    const std::string plain = theme_.itemizes ? plain_outcome(operation, query.request()) : "";
    // Not always, so that matches also meet caches that are out of date.
    if (const Window window = Window::from(model_.now(), query.request().duration);
        expected.id % 2 == 0) {
      const bool has_room = engine_.has_room(query, window);
      require(has_room == engine_.place(query, window).has_value(),
              "counting and searching disagree");
      check_bounds_on_changes(engine_, query);
    }
    const Answer answer = engine_.match(operation, query);
    std::optional<Job> job;
    if (answer.booking != nullptr) job = job_of(engine_, *answer.booking, world());
    note(fmt::format("  -> {}: {}", answer.id, outcome(job, answer.is_unsatisfiable)));

    require(answer.id == expected.id, fmt::format("the id should be {}", expected.id));
    require(answer.is_booked == (job && allocates(operation)), "is_booked is wrong");
    require(!job || world().has_room_for(*job), "a unit is held twice");
    if (expected.is_open) {
      check_disjoint_placement(model_, operation, query.request(), job, answer.gave_up);
    } else {
      const std::string wanted = outcome(expected.job, expected.is_unsatisfiable);
      require(outcome(job, answer.is_unsatisfiable) == wanted, "should be " + wanted);
    }
    if (theme_.itemizes) {
      require(outcome(job, answer.is_unsatisfiable) == plain,
              "a copy gives the plain one " + plain);
    }
    if (job && theme_.itemizes) {
      const Booking& booking = *answer.booking;
      check_grants(model_, query.request(), engine_.tree(), booking.placement.grants, job->holding);
      check_shrinking(engine_, model_, query.request(), booking);
    }
    if (job && theme_.round_trips) check_round_trips(engine_, *answer.booking, world());

    count(job);
    if (allocates(operation)) model_.use_up(answer.id);
    if (job) model_.note_match(answer.id, *job, answer.is_booked);
  }

  /// What an engine made from a snapshot gives the request when it is not itemized.
  std::string plain_outcome(Operation operation, Request request) {
    std::vector<Entry*> entries;
    list_entries(request.resources, entries);
    for (Entry* const entry : entries) entry->number = 0;
    Engine copy(engine_.snapshot(), engine_.settings());
    check_same_jobs(copy, world());
    for (const auto& [id, booking] : engine_.ledger().bookings()) {
      require(copy.ledger().find(id)->placement.grants == booking.placement.grants,
              "a snapshot changes grants");
    }
    const Answer answer = copy.match(operation, Query(std::move(request)));
    require(answer.id == engine_.next_job_id(), "a snapshot changes the next id");
    if (answer.booking == nullptr) return outcome(std::nullopt, answer.is_unsatisfiable);
    return outcome(job_of(copy, *answer.booking, world()), answer.is_unsatisfiable);
  }

  void count(const std::optional<Job>& job) {
    if (!job) {
      ++tally_.refused;
    } else if (job->window.start > model_.now()) {
      ++tally_.reserved;
    } else {
      ++tally_.placed;
    }
  }

  std::string outcome(const std::optional<Job>& job, bool is_unsatisfiable) {
    return (job ? describe(graph(), *job) : "nothing") +
           (is_unsatisfiable ? ", unsatisfiable" : "");
  }

  void transaction(int depth) {
    const World before = world();
    const LedgerState state(engine_.ledger());
    const bool commits = dice_.percent(30);
    {
      note("begin");
      Engine::Trial transaction(engine_);
      for (int commands = dice_.between(1, 5); commands > 0; --commands) {
        if (depth > 0 && dice_.percent(25)) this->transaction(depth - 1);
        match_or_cancel();
      }
      note(commits ? "commit" : "roll back");
      if (commits) transaction.commit();
    }
    if (commits) return;
    world() = before;
    require(state == LedgerState(engine_.ledger()), "the ledger is not as it was");
  }

  void upheaval() {
    switch (dice_.between(0, 10)) {
      case 0:
        return set_property();
      case 1:
        return grow();
      case 2:
        return shrink();
      case 3:
        return release_part();
      case 4:
        return book();
      case 5:
      case 6:
      case 7:
        return advance();
      default:
        return set_status();
    }
  }

  void set_status() {
    std::vector<VertexId> down(graph().down_vertices().begin(), graph().down_vertices().end());
    std::ranges::sort(down);
    const bool goes_down = down.empty() || dice_.percent(50);
    const VertexId v = goes_down ? any_vertex_or_parent() : dice_.pick(down);
    note(fmt::format("{} {}", goes_down ? "down" : "up", describe(graph(), v)));
    engine_.set_down(v, goes_down);
    world().graph().set_down(v, goes_down);
  }

  void set_property() {
    const VertexId v = any_vertex_or_parent();
    const std::string key = dice_.pick({"fast", "perf_class"});
    const std::string value = std::to_string(dice_.between(0, 4));
    note(fmt::format("set {} {}={}", describe(graph(), v), key, value));
    engine_.set_property(v, key, value);
    world().graph().set_property(v, key, value);
  }

  void advance() {
    const Time t = model_.now() + dice_.pick({1, 5, 10, 10, 25});
    note(fmt::format("advance to {}", t));
    require(engine_.advance_to(t) == model_.advance_to(t), "other jobs should have ended");
  }

  void grow() {
    const Graph larger = grown(dice_, world());
    std::vector<VertexId> same_ids;
    for (VertexId v = 0; v < graph().size(); ++v) same_ids.push_back(v);
    world() = world().moved_to(larger, same_ids);
    note("grow to " + describe(world()));
    engine_.grow(larger);
  }

  void shrink() {
    const VertexId top = any_vertex_or_parent();
    if (top == world().root()) return;
    note("remove " + describe(graph(), top));
    std::vector<bool> removed(graph().size());
    for (const VertexId v : world().subtree(top)) removed[v] = true;
    std::vector<VertexId> new_ids;
    Graph smaller = graph().without(removed, new_ids);
    const World before = std::exchange(world(), world().moved_to(std::move(smaller), new_ids));
    note("  -> " + describe(world()));
    std::vector<JobId> ended;
    for (const auto& [id, job] : before.jobs()) {
      if (!world().jobs().contains(id)) ended.push_back(id);
    }
    require(engine_.shrink({&top, 1}) == ended, "other jobs should have ended");
  }

  void release_part() {
    if (world().jobs().empty()) return;
    auto [id, job] = std::pair<JobId, Job>(dice_.pick(world().jobs()));
    if (job.holding.empty()) return;
    const auto [v, held] = dice_.pick(job.holding);
    const Amount amount = graph().kind(v).divisible ? dice_.between(1, held) : held;
    const Claim claim{v, amount, true, true};
    note(fmt::format("release {} of {} from {}", amount, describe(graph(), v), id));
    engine_.release_part(id, {&claim, 1});
    for (const VertexId below : world().subtree(v)) job.holding.erase(below);
    if (amount < held) job.holding[v] = held - amount;
    world().remove(id);
    if (!job.holding.empty()) world().add(id, job);
  }

  void book() {
    const JobId id = model_.next_job_id() + dice_.between(0, 2);
    const Time start = model_.now() + dice_.pick({0, 0, 5, 15, 40});
    const VertexId v = any_vertex_or_parent();
    const bool divisible = graph().kind(v).divisible;
    const Claim claim{v, divisible ? dice_.between(1, world().size(v)) : world().size(v), true,
                      !divisible && dice_.percent(50)};
    Job job{{start, start + dice_.between(1, 30)}, {}};
    for (const VertexId below : world().subtree(v)) {
      if (claim.with_subtree) job.holding[below] = world().size(below);
    }
    job.holding[v] = claim.amount;
    note(fmt::format("book {}: {}", id, describe(graph(), job)));
    const bool fits = world().has_room_for(job);
    require((engine_.book(id, {&claim, 1}, job.window) != nullptr) == fits,
            fits ? "it should fit" : "it should not fit");
    model_.use_up(id);
    if (fits) model_.note_match(id, job, true);
  }

  const Theme& theme_;
  Tally& tally_;
  Dice dice_;
  Scenario scenario_;
  Engine engine_;
  Model model_;
  std::deque<Query> queries_;
  std::string log_;
};

std::string run_trial(const Theme& theme, std::int64_t seed, Tally& tally) {
  Trial trial(theme, seed, tally);
  try {
    trial.run();
    return "";
  } catch (const std::exception& fault) {
    return fmt::format("{}WRONG (seed {}): {}\n\n", trial.log(), seed, fault.what());
  }
}

std::optional<std::int64_t> number_in_environment(const char* name) {
  const char* const text = std::getenv(name);
  if (text == nullptr) return std::nullopt;
  const std::optional<std::int64_t> number = parse_integer(text);
  require(number.has_value(), fmt::format("{} must be a whole number, not '{}'", name, text));
  return number;
}

}  // namespace

std::string run_trial(const Theme& theme, std::int64_t seed) {
  Tally ignored;
  return run_trial(theme, seed, ignored);
}

Tally run_trials(const Theme& theme, int rounds) {
  const std::optional<std::int64_t> only = number_in_environment("RQ_SEED");
  const std::int64_t last = only.value_or(number_in_environment("RQ_ROUNDS").value_or(rounds));
  Tally tally;
  std::vector<std::string> reports;
  for (std::int64_t seed = only.value_or(1); seed <= last; ++seed) {
    if (std::string report = run_trial(theme, seed, tally); !report.empty()) {
      reports.push_back(std::move(report));
    }
  }
  if (reports.empty()) return tally;
  tally.failures = fmt::format("{} runs went wrong. The shortest:\n", reports.size());
  std::ranges::sort(reports, {}, &std::string::size);
  reports.resize(std::min<std::size_t>(reports.size(), kMostFailuresShown));
  for (const std::string& report : reports) tally.failures += report;
  return tally;
}

}  // namespace rq::model
