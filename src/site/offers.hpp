// What a plan may buy, and the node groups that each purchase comes to.
#pragma once

#include "sim/scenario_machine.hpp"
#include "site/node_groups.hpp"
#include "site/plan.hpp"

namespace rq {

class Offers {
 public:
  /// How many nodes like this one would leave no job waiting for want of them.
  using Enough = std::function<Amount(const Holdings& node)>;

  /// `declared` are the queue file's groups. Throws if an offer means nothing on the machine.
  Offers(const Snapshot& machine, std::vector<NodeGroupSpec> declared,
         std::span<const std::string> texts, const Enough& enough, const LoadOptions& options);

  const std::vector<Offering>& list() const { return offers_; }
  Pricing pricing() const { return pricing_; }
  Counts greatest() const;
  /// All groups: those on offer with so many more nodes, and the others as they were declared.
  std::vector<NodeGroupSpec> groups_with(const Counts& counts) const;
  /// Why there is no answer, given how the greatest machine did.
  std::vector<std::string> obstacles(const Planned& plan, const Candidate& greatest,
                                     std::optional<double> budget) const;

 private:
  struct Place {
    /// Among the groups.
    std::size_t group;
    Amount present = 0;
    /// The most that `--add` lets it gain.
    std::optional<Amount> most_added = {};
    /// It could use more than it may have.
    bool is_capped = false;
  };

  void add(NodeGroupSpec offer, std::size_t declared);
  void choose_by_default(const Graph& graph);
  void set_prices();

  std::vector<NodeGroupSpec> groups_;
  std::vector<Place> places_;
  std::vector<Offering> offers_;
  Pricing pricing_ = Pricing::kUnpriced;
};

/// The same without the limits of single offers.
std::vector<std::string> obstacles_to(const Planned& plan, const Candidate& greatest,
                                      std::optional<double> budget);

}  // namespace rq
