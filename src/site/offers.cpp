#include "site/offers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/spelling.hpp"

namespace rq {
namespace {

constexpr std::size_t kMaxOffers = 8;
/// Of an offer that states no `max`.
constexpr Amount kMostUnasked = 10'000;

Holdings one_node_of(Snapshot machine, const FoundGroup& group, const LoadOptions& options) {
  machine.jobs.clear();
  const VertexId node = add_spare_nodes(machine, group, 1, options).front();
  machine.graph.set_down(node, false);
  const std::vector<Holdings> all = holdings_by_node(machine.graph);
  const auto found = std::ranges::find(all, node, &Holdings::vertex);
  if (found != all.end()) return *found;
  throw Error(
      fmt::format("a node of {} would have no cores that are up", quote_briefly(group.spec.name)));
}

}  // namespace

Offers::Offers(const Snapshot& machine, std::vector<NodeGroupSpec> declared,
               std::span<const std::string> texts, const Enough& enough, const LoadOptions& options)
    : groups_(std::move(declared)) {
  const std::size_t declared_count = groups_.size();
  for (const std::string& text : texts) add(parse_offer(text), declared_count);
  if (texts.empty()) choose_by_default(machine.graph);
  if (places_.empty()) throw Error("there is no node to copy; describe one with --add cores=N");
  if (places_.size() > kMaxOffers) {
    throw Error(fmt::format(
        "a plan can weigh at most {} kinds of node, and there are {}; choose with --add",
        kMaxOffers, places_.size()));
  }
  const std::vector<FoundGroup> found = find_groups(machine, groups_);
  for (Place& place : places_) {
    const FoundGroup& group = found[place.group];
    place.present = group.size();
    const Amount useful = saturating_multiply(enough(one_node_of(machine, group, options)),
                                              std::max<Amount>(std::ssize(group.models), 1));
    Amount allowed =
        group.spec.most ? std::max<Amount>(*group.spec.most - place.present, 0) : kMostUnasked;
    if (place.most_added) {
      allowed = group.spec.most ? std::min(allowed, *place.most_added) : *place.most_added;
    }
    place.is_capped = allowed < useful;
    const Amount fewest = std::max(group.spec.least, static_cast<Amount>(group.occupied));
    offers_.push_back({.name = group.spec.name,
                       .least = std::min<Amount>(fewest - place.present, 0),
                       .most = std::min(allowed, useful)});
  }
  set_prices();
}

void Offers::add(NodeGroupSpec offer, std::size_t declared) {
  const bool is_only_a_name = offer.like.empty() && offer.cpus == 0;
  if (offer.name.empty()) offer.name = offer.like.substr(offer.like.rfind('/') + 1);
  if (offer.name.empty()) {
    offer.name = fmt::format("{}-core", offer.cpus);
    if (offer.gpus > 0) offer.name += fmt::format("-{}-gpu", offer.gpus);
  }
  const std::size_t index =
      std::ranges::find(groups_, offer.name, &NodeGroupSpec::name) - groups_.begin();
  const bool is_declared = index < declared && (is_only_a_name || offer.like == offer.name);
  if ((index < groups_.size() && !is_declared) ||
      std::ranges::count(places_, index, &Place::group) > 0) {
    throw Error(fmt::format("--add: there is another {}; tell them apart with name=NAME",
                            quote_briefly(offer.name)));
  }
  places_.push_back({.group = index, .most_added = std::exchange(offer.most, std::nullopt)});
  if (!is_declared) {
    if (is_only_a_name) offer.like = offer.name;
    groups_.push_back(std::move(offer));
    return;
  }
  if (offer.price > 0) groups_[index].price = offer.price;
  if (offer.hourly_price > 0) groups_[index].hourly_price = offer.hourly_price;
}

/// If some groups are for sale, the others are left to their autoscaler.
void Offers::choose_by_default(const Graph& graph) {
  if (groups_.empty()) groups_ = kinds_of_node(graph);
  const bool any_is_sold = std::ranges::any_of(groups_, &NodeGroupSpec::is_bought);
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    if (!any_is_sold || groups_[group].is_bought()) places_.push_back({group});
  }
}

void Offers::set_prices() {
  const auto priced_by = [&](double NodeGroupSpec::*price) {
    return static_cast<std::size_t>(std::ranges::count_if(
        places_, [&](const Place& place) { return groups_[place.group].*price > 0; }));
  };
  for (const auto price : {&NodeGroupSpec::price, &NodeGroupSpec::hourly_price}) {
    if (priced_by(price) < places_.size()) continue;
    for (std::size_t i = 0; i < places_.size(); ++i) {
      offers_[i].price = groups_[places_[i].group].*price;
    }
    pricing_ = price == &NodeGroupSpec::price ? Pricing::kToBuy : Pricing::kHourly;
    return;
  }
  if (priced_by(&NodeGroupSpec::price) + priced_by(&NodeGroupSpec::hourly_price) > 0) {
    throw Error("give every offer a price, or every one an hourly-price, or none either");
  }
}

Counts Offers::greatest() const {
  Counts counts;
  for (const Offering& offer : offers_) counts.push_back(offer.most);
  return counts;
}

std::vector<NodeGroupSpec> Offers::groups_with(const Counts& counts) const {
  std::vector<NodeGroupSpec> groups = groups_;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    NodeGroupSpec& group = groups[places_[i].group];
    group.nodes = group.most = group.least = places_[i].present + counts[i];
  }
  return groups;
}

std::vector<std::string> Offers::obstacles(const Planned& plan, const Candidate& greatest,
                                           std::optional<double> budget) const {
  std::vector<std::string> lines = obstacles_to(plan, greatest, budget);
  for (std::size_t i = 0; i < places_.size() && !greatest.passes; ++i) {
    if (!places_[i].is_capped) continue;
    lines.push_back(
        fmt::format("The `max` of {} allows {} more.", offers_[i].name, offers_[i].most));
  }
  return lines;
}

std::vector<std::string> obstacles_to(const Planned& plan, const Candidate& greatest,
                                      std::optional<double> budget) {
  const std::string name = plan.name_of(greatest.counts);
  if (!greatest.passes) return {fmt::format("Even with {}: {}.", name, greatest.fault)};
  return {fmt::format("The budget of {} is too small; beyond it, {} would do, and fewer may.",
                      budget.value_or(0), name)};
}

std::string Planned::name_of(const Counts& counts) const {
  if (cores) return counted(counts.front(), "core");
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] == 0) continue;
    const std::string_view way = machine.empty() ? "" : counts[i] > 0 ? " more" : " fewer";
    const std::string_view noun = !parts.empty()             ? ""
                                  : std::abs(counts[i]) == 1 ? " node"
                                                             : " nodes";
    parts.push_back(fmt::format("{}{}{} of {}", std::abs(counts[i]), way, noun, offers[i].name));
  }
  if (parts.empty()) return machine.empty() ? "no node" : "the machine as it is";
  return in_a_row(parts);
}

}  // namespace rq
