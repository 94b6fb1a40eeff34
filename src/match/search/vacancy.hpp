// What one search may have: the machine in one window, less what the request has already taken.
#pragma once

#include "ledger/ledger.hpp"
#include "match/plan/plan.hpp"
#include "match/search/tentative.hpp"

namespace rq {

class Vacancy {
 public:
  /// Without a window it is the empty machine with everything up.
  Vacancy(const Ledger& ledger, std::optional<Window> window, Rejections& rejections,
          const Tentative& tentative)
      : tree_(ledger.tree()),
        holds_(ledger.holds()),
        filters_(ledger.filters()),
        rejections_(rejections),
        tentative_(tentative),
        window_(window.value_or(Window{})),
        is_empty_machine_(!window),
        starts_now_(window && window->start == ledger.now()),
        has_later_holds_(window && (!starts_now_ || ledger.has_reservations())) {}

  bool is_empty_machine() const { return is_empty_machine_; }
  Window window() const { return window_; }
  bool starts_now() const { return starts_now_; }

  Mask down(WordId word) const {
    return is_empty_machine_ ? holds_.retired(word) : holds_.down(word);
  }
  Mask rejected(WordId word) const { return rejections_.in(word); }
  std::string reason_for_rejecting(Place node) const { return rejections_.reason(node); }
  Mask held(WordId word) const {
    if (is_empty_machine_) return 0;
    // Neighbours mostly hold the same jobs.
    const TimelineId timeline = holds_.timeline_of(word);
    if (timeline == kIdleTimeline) return 0;
    if (timeline != last_timeline_) last_held_ = holds_.held(word, window_);
    last_timeline_ = timeline;
    return last_held_;
  }

  /// The children at and below which nothing is offered.
  Mask closed(WordId word) const {
    // A vertex asks about the same word once for each type of child.
    if (word != last_word_) last_closed_ = down(word) | rejected(word) | held(word);
    last_word_ = word;
    return tentative_.empty() ? last_closed_ : last_closed_ | tentative_.closed(word);
  }

  /// The children that a step cannot match, whatever lies below them.
  Mask unmatchable(WordId word, const Step& step) const {
    return unmatchable(word, step.exclusive);
  }
  Mask unmatchable(WordId word, bool exclusive) const {
    Mask mask = closed(word);
    if (!tentative_.empty()) mask |= tentative_.matched(word);
    if (exclusive && holds_.ever_shared_out(word) != 0) mask |= touched(word);
    return mask;
  }

  /// Whether no other job holds anything below the branch.
  bool unbooked_below(const Branch& branch) const {
    return is_empty_machine_ ||
           (holds_.idle_below(branch, window_) && holds_.peak_share(branch.place, window_) == 0);
  }
  bool idle_below(const Branch& branch) const {
    return unbooked_below(branch) && (tentative_.empty() || !tentative_.any_below(branch));
  }

  Amount left_in_pool(Place place, Amount size) const {
    if (!is_empty_machine_) size -= holds_.peak_share(place, window_);
    if (!tentative_.empty()) size -= tentative_.share(place);
    return std::max<Amount>(size, 0);
  }

  /// The units of some of a run's vertices, which are open: all of each, or what is left of a pool.
  Amount units_in(WordId word, const Run& run, Mask open) const {
    const Mask pools = tree_.word(word).divisible;
    Amount units = run.size * count_bits(run.mask & open & ~pools);
    for (const unsigned bit : Bits{run.mask & open & pools}) {
      units += left_in_pool({word, bit}, run.size);
    }
    return units;
  }

  /// In use at the window's start, by other jobs or by this request.
  Mask taken_at_start(WordId word) const {
    const Mask held = is_empty_machine_ ? 0 : holds_.held(word, {window_.start, window_.start + 1});
    return tentative_.empty() ? held : held | tentative_.exclusive(word);
  }
  Amount shared_out_at_start(Place pool) const {
    const Amount used =
        is_empty_machine_ ? 0 : holds_.peak_share(pool, {window_.start, window_.start + 1});
    return tentative_.empty() ? used : saturating_add(used, tentative_.share(pool));
  }

  /// Whether the prune filters show that the branch has too little below it.
  bool lacks(BranchId b, std::span<const Demand> demands) const {
    if (!starts_now_) return false;
    const TypeId type = tree_.branch(b).type;
    for (const Demand& demand : demands) {
      const Amount units = demand.units - holds_.overdraft(demand.type);
      if (filters_.lacks(b, type, demand.type, units)) return true;
    }
    return false;
  }

  /// Whether it is a node on which all vertices of the first type that is demanded are held at some
  /// time in the window. The prune filters know only of the present.
  bool is_booked_up(BranchId b, std::span<const Demand> demands) const {
    const Branch& node = tree_.branch(b);
    if (!has_later_holds_ || node.type != kNode || demands.empty()) return false;
    for (WordId w = node.first_word; w < node.end_of_words_below; ++w) {
      const Mask wanted = tree_.of_type(w, demands.front().type);
      if (wanted != 0 && (wanted & ~held(w)) != 0) return false;
    }
    return true;
  }

 private:
  /// The children that are held shared for what lies below them in another subsystem.
  [[gnu::noinline]] Mask touched(WordId word) const {
    Mask mask = 0;
    for (const unsigned bit : Bits{holds_.ever_shared_out(word) & ~tree_.word(word).divisible}) {
      if (!is_empty_machine_ && holds_.shares({word, bit}).peak(window_) > 0) mask |= only(bit);
    }
    return mask;
  }

  const Tree& tree_;
  const Holds& holds_;
  const PruneFilters& filters_;
  Rejections& rejections_;
  const Tentative& tentative_;
  Window window_;
  bool is_empty_machine_;
  bool starts_now_;
  bool has_later_holds_;
  mutable WordId last_word_ = kNone;
  mutable Mask last_closed_ = 0;
  mutable TimelineId last_timeline_ = kIdleTimeline;
  mutable Mask last_held_ = 0;
};

}  // namespace rq
