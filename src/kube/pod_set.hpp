// The pods of one template, as their controller and admission complete them.
#pragma once

#include "kube/catalog.hpp"
#include "request/request.hpp"

namespace rq::kube {

/// Pods that are all alike.
struct PodSet {
  /// Where it was written.
  Field place;
  Pod pod = {};
  /// Its quorum, which may be 0, and what it grows to in steps of `step` if there is room.
  Amount least = 1;
  Amount most = 1;
  Amount step = 1;
  /// What `least` was before it got a share of a quorum that other mixes could meet.
  std::optional<Amount> own_quorum = {};
  /// The most that it may be resized to, if its kind of workload has a word on that.
  std::optional<Amount> ceiling = {};
  /// The least, where a queue has raised `least` above it.
  std::optional<Amount> floor = {};
  /// Absent if it names no priority.
  std::optional<Standing> standing = {};
  /// Of its Ray group or Volcano task, or else of its object.
  std::string name = {};
};

/// What a controller adds to a template.
struct Additions {
  Properties labels = {};
  /// Init containers come last.
  std::vector<Container> containers = {};
  std::vector<VolumeUse> volumes = {};
  /// The container of that name gets these resources in place of its own.
  std::string_view resized = {};
  Field resources = {};
};

/// What a manifest is read in the light of, and what there is to say about it.
struct ReadContext {
  const Catalog& catalog;
  const Graph& graph;
  Warnings& warnings;
  /// As in Request.
  Warnings& doubts;
};

/// From a Pod or a pod template. Without a `spec` there, the pod has only the added containers.
PodSet read_pod_set(const Field& pod, const std::string& name_space, Additions additions,
                    const ReadContext& context);

/// The slot for one such pod. What the graph has none of is left out and added to `absent`, and
/// the slot then admits no node.
Entry slot_for(const ResourceList& request, NodeRules rules, const Graph& graph,
               std::vector<std::string>& absent);
/// The request to place a pod that exists, or another like it. `leaves` is as in PodTag.
Request request_like(const PodTag& tag, CatalogPtr catalog, const Graph& graph,
                     std::span<const VertexId> leaves = {});

}  // namespace rq::kube
