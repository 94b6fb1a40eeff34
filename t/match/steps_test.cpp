#include "ledger/steps.hpp"

#include <gtest/gtest.h>

#include <array>

#include "match/search/node_opening.hpp"
#include "t/match/scenario.hpp"

namespace rq::model {
namespace {

// The random machines seldom have so many nodes that the blockers go into a histogram.
TEST(TimeToFree, AgreesWithSorting) {
  Dice dice(1);
  for (int round = 0; round < 500; ++round) {
    const Time spread = Time{1} << dice.between(0, 20);
    std::vector<Blocker> blockers(dice.between(1, 200));
    std::vector<Time> by_unit;
    for (Blocker& blocker : blockers) {
      blocker = {dice.percent(5) ? kHorizon : spread * dice.between(0, 999) / 10,
                 dice.between(1, 4)};
      by_unit.insert(by_unit.end(), blocker.units, blocker.until);
    }
    std::ranges::sort(by_unit);
    const int units = dice.between(1, static_cast<int>(by_unit.size()));
    ASSERT_EQ(time_to_free(blockers, units), by_unit[units - 1]) << round;
  }
}

// The random machines seldom have so many steps that a search starts from the last one's result.
TEST(Profile, AgreesWithAValueForEverySecond) {
  Dice dice(1);
  Profile profile;
  std::array<Amount, 2000> used = {};
  const auto any_window = [&] { return Window::from(dice.between(5, 1900), dice.between(1, 30)); };
  for (int i = 0; i < 1000; ++i) {
    const Window booked = any_window();
    const Amount amount = dice.between(-2, 3);
    profile.add(booked, amount);
    for (Time t = booked.start; t < booked.end; ++t) used.at(t) += amount;
    for (const Window asked : {any_window(), booked, Window{0, 10}, Window{1920, 1990}}) {
      const Amount peak = *std::max_element(&used.at(asked.start), &used.at(asked.end));
      ASSERT_EQ(profile.peak(asked), std::max<Amount>(peak, 0)) << i;
      Amount seen = 0;
      profile.visit_backward(asked, [&](Amount value, Time end) {
        EXPECT_TRUE(used.at(end - 1) == value && used.at(end) != value) << i;
        seen = std::max(seen, value);
        return true;
      });
      ASSERT_EQ(seen, profile.peak(asked)) << i;
    }
  }
}

TEST(Profile, FindsTheFirstWindowWithinALimit) {
  Dice dice(2);
  Profile profile;
  std::array<Amount, 1500> used = {};
  for (int i = 0; i < 1500; ++i) {
    const Window booked = Window::from(dice.between(5, 1000), dice.between(1, 8));
    profile.add(booked, 1);
    for (Time t = booked.start; t < booked.end; ++t) ++used.at(t);

    const Amount limit = dice.between(0, 12);
    const Time from = dice.between(0, 1100);
    const Time duration = dice.between(1, dice.percent(50) ? 10 : 300);
    const Time until = dice.percent(50) ? kHorizon : from + dice.between(1, 500);
    Time start = from;
    for (Time t = from; t < std::min(start + duration, until); ++t) {
      if (used.at(t) > limit) start = t + 1;
    }
    ASSERT_EQ(std::min(profile.first_within(limit, from, duration, until), until), start) << i;
  }
}

}  // namespace
}  // namespace rq::model
