#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "match/ranking.hpp"

namespace rq {

/// Keeps the best of a fixed number of merits at hand as they change. The lower index wins a tie.
class Tournament {
 public:
  static constexpr Merit kOut = -kMostMerit;

  Tournament() = default;
  explicit Tournament(std::vector<Merit> merits)
      : merits_(std::move(merits)), width_(std::bit_ceil(merits_.size() + 1)), winners_(width_) {
    merits_.push_back(kOut);
    for (std::size_t game = width_ - 1; game > 0; --game) play(game);
  }

  std::uint32_t best() const { return winner_of(1); }
  Merit merit(std::uint32_t index) const { return merits_[index]; }

  void set(std::uint32_t index, Merit merit) {
    if (merits_[index] == merit) return;
    const bool rises = merit > merits_[index];
    merits_[index] = merit;
    rises ? promote(index) : replay(index);
  }

 private:
  void promote(std::uint32_t player) {
    for (std::size_t game = (width_ + player) / 2; game > 0; game /= 2) {
      if (beats(winners_[game], player)) return;
      winners_[game] = player;
    }
  }

  /// Plays again the games that the player had won.
  void replay(std::uint32_t player) {
    std::uint32_t winner = player;
    for (std::size_t game = width_ + player; game > 1 && winners_[game / 2] == player; game /= 2) {
      const std::uint32_t rival = winner_of(game ^ 1);
      winner = winners_[game / 2] = beats(rival, winner) ? rival : winner;
    }
  }

  bool beats(std::uint32_t a, std::uint32_t b) const {
    return merits_[a] + (a < b ? 1 : 0) > merits_[b];
  }

  /// Games are numbered as in a binary heap, and the players follow them. The last merit stands
  /// in for every missing player.
  std::uint32_t winner_of(std::size_t game) const {
    return game < width_ ? winners_[game] : std::min(game - width_, merits_.size() - 1);
  }

  void play(std::size_t game) {
    const std::uint32_t left = winner_of(2 * game);
    const std::uint32_t right = winner_of(2 * game + 1);
    winners_[game] = merits_[right] > merits_[left] ? right : left;
  }

  std::vector<Merit> merits_;
  std::size_t width_ = 0;
  std::vector<std::uint32_t> winners_;
};

}  // namespace rq
