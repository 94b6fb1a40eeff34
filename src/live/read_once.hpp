// Lists all of a running cluster that bears on placement, once. It sends nothing but GET.
#pragma once

#include "kube/dump.hpp"
#include "live/options.hpp"

namespace rq::service {

/// Of the options' kubeconfig and context. A kind that may not be listed is noted in the catalog,
/// but for Node, which is an Error.
void read_cluster_once(const Options& options, kube::Dump& dump, Warnings& warnings);

}  // namespace rq::service
