// Names the fields and kinds that bind in Kubernetes and that we pass over. Those that could keep a
// pod from a node are doubts, which make a fit unknown; the others are warnings.
#pragma once

#include "kube/object.hpp"

namespace rq::kube {

/// Also warns of keys that no pod has, since a misspelt one may have been meant to bind.
void note_unmodelled_in_pod(const Field& metadata, const Field& spec, Warnings& warnings,
                            Warnings& doubts);
/// For a pod whose scheduler is not known to be kube-scheduler or ourselves.
void warn_of_other_scheduler(const Field& spec, Warnings& warnings);
/// For the annotations of a workload or a pod.
void note_unmodelled_annotations(const Field& metadata, Warnings& doubts);
/// For a Volcano Job or PodGroup.
void note_unmodelled_in_gang(const Field& spec, Warnings& warnings, Warnings& doubts);

/// True unless its kind is known to make none, or it has nothing to make them from.
bool may_make_pods(const Object& object);
/// For one that may, and whose kind we do not read.
void doubt_unknown_kind(const Object& object, Warnings& doubts);

/// "NAME is not modelled", if the field has any content.
void doubt_unmodelled(const Field& field, std::string_view name, Warnings& doubts);

/// "NAME is not modelled: CONSEQUENCE", if the field has any content.
void warn_unmodelled(const Field& field, std::string_view name, std::string_view consequence,
                     Warnings& warnings);

}  // namespace rq::kube
