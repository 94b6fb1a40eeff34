// Required pod affinity and anti-affinity, and the anti-affinity of the pods that are there.
#include <fmt/format.h>

#include <algorithm>

#include "kube/filter/rule.hpp"

namespace rq::kube {
namespace {

std::vector<AffinityTerm> read_affinity_terms(const Field& list, const Pod& owner) {
  constexpr std::string_view kKeys[] = {"labelSelector", "namespaces",     "namespaceSelector",
                                        "topologyKey",   "matchLabelKeys", "mismatchLabelKeys"};
  std::vector<AffinityTerm> terms;
  list.for_each_item([&](const Field& item) {
    if (!owner.exists) item->allow_keys(kKeys);
    AffinityTerm term{Selector::read(item["labelSelector"]), item["namespaces"].words(),
                      Selector::read(item["namespaceSelector"]),
                      std::string(item.required("topologyKey").text())};
    if (term.topology_key.empty()) item["topologyKey"]->fail("'topologyKey' is empty");
    // The API server has merged these into the selectors of a pod that exists.
    if (!owner.exists) {
      term.pods.add_own(item["matchLabelKeys"], Requirement::Test::kIn, owner.labels);
      term.pods.add_own(item["mismatchLabelKeys"], Requirement::Test::kNotIn, owner.labels);
    }
    if (term.namespaces.empty() && !term.more_namespaces.term) term.namespaces = {owner.name_space};
    term.make_key();
    terms.push_back(std::move(term));
  });
  return terms;
}

/// Whether it tests a label of namespaces other than the one that has their name.
bool needs_namespaces(const AffinityTerm& term) {
  return term.more_namespaces.term &&
         std::ranges::any_of(*term.more_namespaces.term,
                             [](const Requirement& r) { return r.label != kNamespaceLabel; });
}

bool is_in_doubt(const AffinityTerm& term, const Catalog& catalog) {
  return needs_namespaces(term) && !catalog.listed.contains("Namespace");
}

/// Adds a doubt if it cannot.
bool can_judge(const AffinityTerm& term, Scene& scene, std::string_view whose) {
  if (!is_in_doubt(term, scene.catalog)) return true;
  scene.doubt(fmt::format("{} namespaceSelector needs the labels of namespaces; {}", whose,
                          scene.catalog.remedy("Namespace")));
  return false;
}

/// Of the pods that match all the terms, by the domains of that label.
const Tally& tally_of_matches(std::span<const AffinityTerm> terms, const std::string& label,
                              const CatalogPtr& catalog, PodIndex& index) {
  std::string key = "matching " + label + ' ';
  for (const AffinityTerm& term : terms) {
    append_to_key(key, term.key);
    if (needs_namespaces(term)) key += fmt::format("{}", fmt::ptr(catalog.get()));
  }
  const AffinityTerm& first = terms.front();
  const bool has_one_namespace = first.namespaces.size() == 1 && !first.more_namespaces.term;
  return index.tally(key, has_one_namespace ? first.namespaces.front() : "", [&] {
    const auto matches = [all = std::vector(terms.begin(), terms.end()), catalog](const Pod& pod) {
      return std::ranges::all_of(all, [&](auto& term) { return selects(term, pod, *catalog); });
    };
    Term required;
    for (const AffinityTerm& term : terms) {
      std::ranges::copy(term.pods.required(), std::back_inserter(required));
    }
    return Tally{matches, index.domains(label), std::move(required)};
  });
}

class RequiredAffinity final : public RuleOf<RequiredAffinity> {
 public:
  explicit RequiredAffinity(Scene& scene) : terms_(scene.pod.affinity) {
    for (const AffinityTerm& term : terms_) {
      const auto tally_in = [&](PodIndex* index) {
        return &tally_of_matches(terms_, term.topology_key, scene.tag.catalog, *index);
      };
      // The pods that it wants to be near are no obstacle, so they stay on the empty cluster.
      peers_.emplace_back(tally_in(&scene.index),
                          tally_in(scene.actual ? scene.actual : &scene.index));
      is_first_ &= peers_.back().first->total == 0 && selects(term, scene.pod, scene.catalog);
    }
  }

  bool admits(NodeId node) const override { return first_unmet(node) == terms_.size(); }
  std::string reason(NodeId node) const override {
    const std::size_t i = first_unmet(node);
    return fmt::format("{} {}",
                       peers_[i].first->is_outside(node)
                           ? "without the label"
                           : "with no pod of its affinity in the same",
                       terms_[i].topology_key);
  }

 private:
  std::size_t first_unmet(NodeId node) const {
    std::size_t i = 0;
    for (; i < peers_.size(); ++i) {
      const auto& [own, actual] = peers_[i];
      if (is_first_ ? own->is_outside(node) : own->at(node) + actual->at(node) == 0) break;
    }
    return i;
  }

  std::span<const AffinityTerm> terms_;
  std::vector<std::pair<const Tally*, const Tally*>> peers_;
  /// No pod matches yet but itself, so that it may begin anywhere.
  bool is_first_ = true;
};

/// Calls `visit(tally)` for each term of a booked pod that selects this one, or may.
template <class Visit>
void for_each_repulsion(const PodTag& tag, const PodIndex& index, Visit visit) {
  index.for_each_repulsion(*tag.pod, [&](const Tally* tally) {
    const AffinityTerm& term = *tally->repulsion;
    if (tally->total == 0 || !term.pods.matches(tag.pod->labels)) return;
    if (is_in_doubt(term, *tag.catalog) || selects(term, *tag.pod, *tag.catalog)) visit(*tally);
  });
}

}  // namespace

void read_pod_affinity(const Field& spec, Pod& pod) {
  const Field affinity = spec["affinity"];
  pod.affinity = read_affinity_terms(affinity["podAffinity"][kRequired], pod);
  pod.anti_affinity = read_affinity_terms(affinity["podAntiAffinity"][kRequired], pod);
}

bool selects(const AffinityTerm& term, const Pod& pod, const Catalog& catalog) {
  if (!term.pods.matches(pod.labels)) return false;
  if (std::ranges::count(term.namespaces, pod.name_space) > 0) return true;
  if (!term.more_namespaces.term) return false;
  const Properties* const labels = find_named(catalog.namespaces, pod.name_space);
  return std::ranges::all_of(*term.more_namespaces.term, [&](const Requirement& requirement) {
    if (requirement.label == kNamespaceLabel) return requirement.holds(&pod.name_space);
    return requirement.holds(labels == nullptr ? nullptr : find_named(*labels, requirement.label));
  });
}

bool is_repelled(const PodTag& tag, const PodIndex& index) {
  bool is = false;
  for_each_repulsion(tag, index, [&](const Tally&) { is = true; });
  return is;
}

void prepare_pod_affinity(Scene& scene) {
  const Pod& pod = scene.pod;
  const auto is_clear = [&](const AffinityTerm& term) { return can_judge(term, scene, "its"); };
  if (!pod.affinity.empty() && std::ranges::all_of(pod.affinity, is_clear)) {
    scene.rules.push_back(std::make_unique<RequiredAffinity>(scene));
  }
  for (const AffinityTerm& term : pod.anti_affinity) {
    if (!is_clear(term)) continue;
    scene.keep_from(tally_of_matches({&term, 1}, term.topology_key, scene.tag.catalog, scene.index),
                    "with a pod of its anti-affinity in the same " + term.topology_key);
  }
  for_each_repulsion(scene.tag, scene.index, [&](const Tally& tally) {
    if (!can_judge(*tally.repulsion, scene, "a running pod's")) return;
    scene.keep_from(tally,
                    "with a pod that repels it in the same " + tally.repulsion->topology_key);
  });
}

}  // namespace rq::kube
