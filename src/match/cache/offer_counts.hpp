// How many units each branch above the nodes, and each node, offers for a plan's one top entry. The
// counts are kept from one question to the next, and only those where a job came or went are lost.
#pragma once

#include <array>

#include "ledger/ledger.hpp"

namespace rq {

class OfferCounts {
 public:
  struct OfWord {
    /// The branches whose counts are up to date, and those among all with any.
    Mask known = 0;
    Mask offering = 0;
    Amount total = 0;
    std::array<Amount, 64> units = {};

    void set(unsigned bit, Amount count) {
      total += count - std::exchange(units[bit], count);
      known |= only(bit);
      offering = count > 0 ? offering | only(bit) : offering & ~only(bit);
    }
  };

  /// Forgets what may not hold for that window.
  void prepare(const Ledger& ledger, Window window) {
    window = ledger.cache_key(window);
    const auto forget = [&](const BranchChange& change) {
      if (change.upper != kNone) words_[change.upper].known &= ~change.branches;
    };
    if (words_.empty() || window != window_ || !ledger.changes().read_from(log_position_, forget)) {
      words_.resize(ledger.tree().upper_word_count());
      for (OfWord& word : words_) word.known = 0;
    }
    window_ = window;
    log_position_ = ledger.changes().position();
  }

  OfWord& in(std::uint32_t upper) { return words_[upper]; }
  std::size_t bytes() const { return words_.size() * sizeof(OfWord); }

 private:
  std::vector<OfWord> words_;
  Window window_ = {};
  std::uint64_t log_position_ = 0;
};

}  // namespace rq
