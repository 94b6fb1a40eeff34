#include "flux/find.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

namespace rq {
namespace {

using enum Criterion::Kind;

bool names_a_job(const Criterion& criterion) {
  return criterion.kind == kJobAllocation || criterion.kind == kJobReservation ||
         criterion.kind == kJobSpan || criterion.kind == kJobTag;
}

/// What is true of a vertex because it is true of it or of one above it.
struct Inherited {
  bool down = false;
  bool allocated = false;
  bool reserved = false;
};

struct Seen {
  Place place;
  Inherited state;
  /// "" if no criterion could have it.
  std::string name;
  /// Null if none asks for any.
  const Properties* properties;
};

class Finder {
 public:
  Finder(const Engine& engine, const FindExpression& expression)
      : tree_(engine.tree()),
        ledger_(engine.ledger()),
        expression_(expression),
        allocated_(tree_.word_count()),
        reserved_(tree_.word_count()),
        of_named_jobs_(tree_.word_count()),
        may_be_named_(tree_.graph().kinds().size()) {
    for (const Criterion& criterion : expression.criteria()) note(criterion);
    for (const auto& [id, booking] : ledger_.bookings()) {
      std::vector<Mask>& masks = has_started(booking) ? allocated_ : reserved_;
      for (const Cut& cut : booking.placement.cuts) masks[cut.word] |= cut.exclusive;
      for (const auto* shares : {&booking.placement.shares, &booking.placement.echoes}) {
        for (const Share& share : *shares) masks[share.place.word] |= only(share.place.bit);
      }
    }
  }

  Listing find() {
    visit(tree_.branch(Tree::kTop), {});
    return std::move(listing_);
  }

 private:
  bool has_started(const Booking& booking) const { return booking.window.start <= ledger_.now(); }

  void note(const Criterion& criterion) {
    asks_for_properties_ |= criterion.kind == kProperty;
    for (KindId k = 0; criterion.kind == kNames && k < may_be_named_.size(); ++k) {
      if (criterion.names.may_have_prefix(tree_.graph().kinds()[k].stem)) may_be_named_[k] = true;
    }
    if (const Booking* const booking =
            names_a_job(criterion) ? ledger_.find(criterion.job) : nullptr) {
      for (const Cut& cut : booking->placement.cuts) of_named_jobs_[cut.word] |= cut.shown;
    }
  }

  /// An expression may be long. Most vertices have no name, property or job that it asks about, and
  /// those that are in the same state share one answer.
  bool is_found(Place place, Inherited state) {
    const VertexId v = tree_.vertex_at(place);
    const bool may_be_named = may_be_named_[tree_.run_at(place).kind];
    const Seen seen{place, state, may_be_named ? tree_.graph().name(v) : "",
                    asks_for_properties_ ? &tree_.graph().properties(v) : nullptr};
    const auto evaluate = [&] {
      return expression_.evaluate([&](const Criterion& c) { return holds(c, seen); });
    };
    if (may_be_named || has(of_named_jobs_[place.word], place.bit) ||
        (asks_for_properties_ && !seen.properties->empty())) {
      return evaluate();
    }
    std::size_t index = 0;
    for (const bool fact :
         {state.down, state.allocated, state.reserved, has_units_left(place), has_filter(place)}) {
      index = 2 * index + (fact ? 1 : 0);
    }
    std::optional<bool>& answer = answers_[index];
    if (!answer) answer = evaluate();
    return *answer;
  }

  void visit(const Branch& branch, Inherited above) {
    for (WordId w = branch.first_word; w < branch.end_word; ++w) {
      for (const unsigned bit : Bits{tree_.word(w).all}) {
        const Place place{w, bit};
        if (tree_.is_repeat(place)) continue;
        const Inherited state{above.down || has(ledger_.holds().down(w), bit),
                              above.allocated || has(allocated_[w], bit),
                              above.reserved || has(reserved_[w], bit)};
        const std::size_t listed = listing_.size();
        if (tree_.is_branch(place)) visit(tree_.branch(tree_.branch_at(place)), state);
        if (listing_.size() == listed && !is_found(place, state)) continue;
        const Run& run = tree_.run_at(place);
        listing_.push_back({{&tree_.vertex_at(place), 1},
                            run.kind,
                            run.id(bit),
                            run.size,
                            branch.child_depth,
                            tree_.dominant(),
                            true});
      }
    }
  }

  bool holds(const Criterion& criterion, const Seen& seen) const {
    const auto& [place, state, name, properties] = seen;
    switch (criterion.kind) {
      case kUp:
        return !state.down;
      case kDown:
        return state.down;
      case kAllocated:
        return state.allocated;
      case kFreeNow:
        return !state.allocated || has_units_left(place);
      case kReserved:
        return state.reserved;
      case kFreeInFuture:
        return !state.reserved;
      case kNames:
        return !name.empty() && criterion.matches_name(name);
      case kProperty:
        return criterion.matches_properties(*properties);
      case kFilter:
        return has_filter(place);
      case kNoFilter:
        return false;
      default:
        return holds_for_job(criterion, place);
    }
  }

  bool has_units_left(Place pool) const {
    const Amount used = ledger_.holds().peak_share(pool, {ledger_.now(), ledger_.now() + 1});
    return has(tree_.word(pool.word).divisible, pool.bit) && used > 0 &&
           used < tree_.run_at(pool).size;
  }

  bool has_filter(Place place) const {
    return tree_.is_branch(place) &&
           (tree_.parent_of(place) == Tree::kTop ||
            !ledger_.filters().tracked_at(tree_.run_at(place).type).empty());
  }

  bool holds_for_job(const Criterion& criterion, Place place) const {
    const Booking* const booking = ledger_.find(criterion.job);
    const Cut* const cut = booking == nullptr ? nullptr : booking->placement.cut_in(place.word);
    if (cut == nullptr || !has(cut->shown, place.bit)) return false;
    if (criterion.kind == kJobTag) return true;
    if (criterion.kind == kJobSpan) {
      return has_filter(place) &&
             booking->placement.takes_children_of(tree_.branch(tree_.branch_at(place)));
    }
    const bool is_held = has(cut->exclusive, place.bit) || booking->placement.share_at(place) > 0;
    return is_held && has_started(*booking) == (criterion.kind == kJobAllocation);
  }

  const Tree& tree_;
  const Ledger& ledger_;
  const FindExpression& expression_;
  std::vector<Mask> allocated_;
  std::vector<Mask> reserved_;
  std::vector<Mask> of_named_jobs_;
  /// By kind.
  std::vector<bool> may_be_named_;
  bool asks_for_properties_ = false;
  std::array<std::optional<bool>, 32> answers_;
  Listing listing_;
};

/// The prune filters as `agfilter=true` prints them: the use by one job if the expression names
/// one, and otherwise by all that run now.
class FilterReport {
 public:
  FilterReport(const Engine& engine, const FindExpression& expression)
      : tree_(engine.tree()),
        idle_(tree_, engine.filter_rules()),
        busy_(engine.ledger().filters()) {
    const auto job = std::ranges::find_if(expression.criteria(), names_a_job);
    if (job == expression.criteria().end()) return;
    busy_ = idle_;
    if (const Booking* const booking = engine.ledger().find(job->job)) {
      busy_.count(booking->placement, 1);
    }
  }

  std::vector<std::pair<std::string, std::string>> operator()(VertexId v) const {
    std::vector<std::pair<std::string, std::string>> report;
    const auto add = [&](TypeId type, Amount used, Amount total) {
      report.emplace_back(tree_.graph().type_name(type),
                          fmt::format("used:{}, total:{}", used, total));
    };
    const Place place = tree_.place_of(v);
    if (!tree_.is_branch(place)) return report;
    const BranchId b = tree_.branch_at(place);
    for (const TypeId type : idle_.tracked_at(tree_.branch(b).type)) {
      add(type, idle_.free_below(b, type) - busy_.free_below(b, type), idle_.free_below(b, type));
    }
    if (tree_.branch(b).parent != Tree::kTop) return report;
    for (TypeId type = 0; type < tree_.graph().type_count(); ++type) {
      if (tree_.facts(type).leaves > 0 && !idle_.is_tracked_anywhere(type)) {
        add(type, busy_.used(type), tree_.facts(type).units);
      }
    }
    return report;
  }

 private:
  const Tree& tree_;
  PruneFilters idle_;
  PruneFilters busy_;
};

}  // namespace

void write_found(const Engine& engine, const FindExpression& expression, ResultWriter& writer,
                 std::string& out) {
  const Listing listing = Finder(engine, expression).find();
  Result result{engine.graph(), listing};
  const auto& criteria = expression.criteria();
  if (std::ranges::find(criteria, kFilter, &Criterion::kind) != criteria.end()) {
    result.agfilter = FilterReport(engine, expression);
  }
  writer.write(result, out);
}

}  // namespace rq
