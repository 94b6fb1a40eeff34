// Warns, by name, of the fields that bind in Kubernetes and that we pass over. Preferences, which
// only rank the nodes that fit, do not bind.
#pragma once

#include "kube/object.hpp"

namespace rq::kube {

/// Also of keys that no pod has, since a misspelt one may have been meant to bind.
void warn_of_unmodelled_in_pod(const Field& metadata, const Field& spec, Warnings& warnings);
void warn_of_other_scheduler(const Field& spec, Warnings& warnings);
void warn_of_unmodelled_in_workload(const Field& spec, Warnings& warnings);
/// For a Volcano Job or PodGroup.
void warn_of_unmodelled_in_gang(const Field& spec, Warnings& warnings);
void warn_of_unmodelled_in_volcano_queue(const Field& spec, Warnings& warnings);
void warn_of_unmodelled_in_cluster_queue(const Field& spec, Warnings& warnings);
void warn_of_unmodelled_in_cohort(const Field& spec, Warnings& warnings);

/// For objects of kinds that we skip: a LimitRange, say, or a DaemonSet.
void warn_if_it_limits_pods(const Object& object, Warnings& warnings);
void warn_if_it_makes_pods(const Object& object, Warnings& warnings);

/// "NAME is not modelled: CONSEQUENCE", if the field has any content.
void warn_unmodelled(const Field& field, std::string_view name, std::string_view consequence,
                     Warnings& warnings);

}  // namespace rq::kube
