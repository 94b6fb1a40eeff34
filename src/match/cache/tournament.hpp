// Keeps the greatest of a fixed number of players at hand as they change. A player made by default
// must be less than any other.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace rq {

template <typename Player>
class Tournament {
 public:
  Tournament() = default;
  explicit Tournament(std::vector<Player> players)
      : players_(std::move(players)), width_(std::bit_ceil(players_.size())), winners_(width_) {
    players_.emplace_back();
    for (std::size_t game = width_ - 1; game > 0; --game) play(game);
  }

  std::uint32_t best() const { return winner_of(1); }
  const Player& operator[](std::uint32_t index) const { return players_[index]; }

  void raise(std::uint32_t index, const Player& greater) {
    players_[index] = greater;
    for (std::size_t game = (width_ + index) / 2; game > 0; game /= 2) {
      if (greater < players_[winners_[game]]) return;
      winners_[game] = index;
    }
  }

  void lower_best(const Player& lesser) {
    std::uint32_t winner = best();
    players_[winner] = lesser;
    for (std::size_t game = width_ + winner; game > 1; game /= 2) {
      const std::uint32_t rival = winner_of(game ^ 1);
      winner = winners_[game / 2] = players_[winner] < players_[rival] ? rival : winner;
    }
  }

 private:
  /// Games are numbered as in a binary heap, and the players follow them. The last player stands
  /// in for every missing one.
  std::uint32_t winner_of(std::size_t game) const {
    return game < width_ ? winners_[game] : std::min(game - width_, players_.size() - 1);
  }

  void play(std::size_t game) {
    const std::uint32_t left = winner_of(2 * game);
    const std::uint32_t right = winner_of(2 * game + 1);
    winners_[game] = players_[left] < players_[right] ? right : left;
  }

  std::vector<Player> players_;
  std::size_t width_ = 0;
  std::vector<std::uint32_t> winners_;
};

}  // namespace rq
