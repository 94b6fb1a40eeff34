#pragma once

#include "io/json_writer.hpp"
#include "live/mirror.hpp"
#include "service/metrics.hpp"
#include "site/site.hpp"

// What the service tells of its machine and pods. JSON goes into an object that is open.

namespace rq::service {

void write_cluster(Mirror& mirror, JsonWriter& json);
/// Throws an HttpError if the pod is unknown.
void write_pod(Cluster& cluster, const std::string& uid, JsonWriter& json);
/// Names the pods among these jobs, which are in order.
void write_pods_in_the_way(const Cluster& cluster, std::span<const JobId> jobs, JsonWriter& json);

void write_metrics(Site& site, Exposition& out);
void write_metrics(Mirror& mirror, Exposition& out);

}  // namespace rq::service
