#include "live/lease.hpp"

#include <fmt/core.h>

#include "kube/object.hpp"

namespace rq::service {

namespace {

constexpr std::chrono::seconds kLongestCall(5);

}  // namespace

Lease::Lease(const Options& options, std::string identity, Caller caller, Log& log)
    : name_(options.scheduler_name),
      collection_(fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases",
                              percent_encoded(options.lease_namespace))),
      duration_(options.lease_seconds),
      identity_(std::move(identity)),
      caller_(std::move(caller)),
      log_(log) {}

Lease::Record Lease::read(std::string text) {
  const Document document = parse_answer({"the Lease", std::move(text)});
  const kube::Field lease = kube::root_of(document);
  const kube::Field spec = lease["spec"];
  return {std::string(lease.required("metadata").required("resourceVersion").text()),
          std::string(spec["holderIdentity"].text()), std::string(spec["renewTime"].text()),
          std::chrono::seconds(spec["leaseDurationSeconds"].count(0)),
          spec["leaseTransitions"].count(0)};
}

ApiReply Lease::call(ApiCall made) const {
  if (made.method != "POST") made.target += '/' + percent_encoded(name_);
  made.time_limit = std::min<Clock::duration>(Clock::duration(duration_) / 3, kLongestCall);
  return caller_(std::move(made));
}

/// The version makes it fail if another replica has written since.
ApiReply Lease::write(const Record& last, const std::string& holder) {
  std::string body;
  JsonWriter json(body);
  json.begin_object().key("metadata").begin_object().member("name", name_);
  json.member("resourceVersion", last.version).end_object().key("spec").begin_object();
  json.member("holderIdentity", holder).member("leaseDurationSeconds", duration_.count());
  json.member("renewTime", timestamp_now());
  if (last.holder != identity_) {
    json.member("acquireTime", timestamp_now()).member("leaseTransitions", last.transitions + 1);
  }
  json.end_object().end_object();
  return call(last.version.empty() ? ApiCall{collection_, "POST", body}
                                   : ApiCall{collection_, "PATCH", body, kMergePatch});
}

std::optional<std::string> Lease::claim(const std::function<Clock::time_point()>& clock) {
  try {
    ApiReply reply = call({collection_});
    if (!reply.is_ok() && reply.status != kNotFound) throw Error(reply.cause());
    // Deleting a Lease does not stop its holder, so the last that we saw must still lapse.
    Record found = reply.is_ok() ? read(std::move(reply.body)) : seen_;
    if (!reply.is_ok()) found.version.clear();
    if (found.holder != seen_.holder || found.renewed != seen_.renewed) seen_since_ = clock();
    seen_ = std::move(found);
    const bool is_anothers = !seen_.holder.empty() && seen_.holder != identity_;
    if (is_anothers && clock() < seen_since_ + seen_.duration) return seen_.holder;

    reply = write(seen_, identity_);
    if (reply.status == kConflict) return std::nullopt;
    if (!reply.is_ok()) throw Error(reply.cause());
    seen_ = read(std::move(reply.body));
    return "";
  } catch (const Error& error) {
    log_.warn(fmt::format("cannot hold the Lease {}: {}", name_, error.what()));
    return std::nullopt;
  }
}

void Lease::release() {
  if (seen_.holder == identity_) write(seen_, "");
}

}  // namespace rq::service
