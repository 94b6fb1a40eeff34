// Hands resources to nested instances, as Flux does, and takes them back.

#include <fmt/core.h>

#include "base/split.hpp"
#include "engine/subgraph.hpp"
#include "match/score/policy.hpp"
#include "site/site.hpp"

namespace rq {

std::string Site::path() const {
  if (parent_ == nullptr) return "/";
  return (parent_->parent_ == nullptr ? "" : parent_->path()) + "/" + name_;
}

Site* Site::child(std::string_view name) const {
  const auto found = std::ranges::find_if(children_, [&](auto& c) { return c->name_ == name; });
  return found == children_.end() ? nullptr : found->get();
}

Site& Site::instance_at(std::string_view path) {
  Site* at = path.starts_with('/') ? &root() : this;
  for (const std::string_view name : rq::split(path, "/")) {
    if (name == ".") continue;
    Site* const next = name == ".." ? at->parent_ : at->child(name);
    if (next == nullptr) {
      throw Error(
          fmt::format("there is no instance '{}' at {}; see `instance list`", name, at->path()));
    }
    at = next;
  }
  return *at;
}

InstanceList Site::instances() {
  InstanceList list;
  root().list_instances(*this, list);
  return list;
}

void Site::list_instances(const Site& asked, InstanceList& list) {
  engine_.purge();
  list.instances.push_back({path(), engine_.settings().policy, engine_.tree().facts(kNode).vertices,
                            engine_.ledger().bookings().size(), engine_.load(), this == &asked});
  for (const auto& child : children_) child->list_instances(asked, list);
}

InstanceList Site::create_instance(const std::string& name, const Jobspec& jobspec,
                                   const std::string& policy) {
  engine_.purge();
  const Query& query = *jobspecs_.get(jobspec).query;
  if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos) {
    throw Error(fmt::format("'{}' cannot name an instance", name));
  }
  if (child(name) != nullptr) throw Error(fmt::format("the instance '{}' exists already", name));
  parse_policy(policy);
  refuse_if_in_doubt(query);
  std::optional<Placement> placement = engine_.place(query, Window::from(engine_.now(), 0));
  if (!placement) {
    throw Error(
        jobspec.name, 0,
        "does not fit: " + reason_for_refusal(engine_, query) +
            (slurm_ ? ". An instance has no end, so its nodes must be in no reservation" : ""));
  }
  if (placement->empty()) throw Error(jobspec.name, 0, "it books nothing to hand over");
  InstanceList list{{query.warnings()}};
  adopt(name, std::move(*placement), policy, list);
  return list;
}

InstanceList Site::split(std::size_t parts, const std::string& policy) {
  engine_.purge();
  const std::vector<VertexId> nodes = idle_nodes(engine_);
  if (nodes.size() < parts) {
    throw Error(fmt::format("cannot make {} instances of {} idle nodes", parts, nodes.size()));
  }
  parse_policy(policy);
  InstanceList list;
  std::size_t number = 0;
  for (std::size_t part = 0; part < parts; ++part) {
    std::vector<Claim> claims;
    for (std::size_t i = nodes.size() * part / parts; i < nodes.size() * (part + 1) / parts; ++i) {
      claims.push_back({nodes[i], engine_.graph().kind(nodes[i]).size, true, true});
    }
    while (child(fmt::format("part{}", number)) != nullptr) ++number;
    adopt(fmt::format("part{}", number), engine_.placement_of(claims), policy, list);
  }
  if (engine_.subsystems().size() > 1) {
    list.warnings.emplace_back(
        "a split hands over no pools of the auxiliary subsystems, such as watts; ask for them in "
        "the jobspec of `instance create`");
  }
  return list;
}

Site& Site::add_child(Graph graph, Settings settings, std::string name, JobId lease) {
  SiteOptions options = options_;
  options.settings = std::move(settings);
  auto child = std::make_unique<Site>(std::move(graph), std::move(options), jobspecs_.catalog());
  child->engine_.advance_to(engine_.now());
  child->name_ = std::move(name);
  child->parent_ = this;
  child->lease_ = lease;
  return *children_.emplace_back(std::move(child));
}

void Site::adopt(std::string name, Placement placement, const std::string& policy,
                 InstanceList& list) {
  Settings settings = engine_.inherited_settings();
  settings.policy = policy;
  Site& child = add_child(subgraph(engine_, placement), std::move(settings), std::move(name), 0);
  child.lease_ = engine_.take_job_id();
  engine_.hold(child.lease_, {Window::from(engine_.now(), 0), std::move(placement)});
  jobs_.add(child.lease_, {engine_.now(), "instance " + child.path()});
  child.list_instances(*this, list);
}

Notes Site::destroy(Site& child) {
  const JobId lease = child.lease_;
  std::erase_if(children_, [&](const auto& c) { return c.get() == &child; });
  return cancel(lease);
}

void Site::check_not_lent(JobId id) const {
  for (const auto& child : children_) {
    if (child->lease_ != id) continue;
    throw Error(
        fmt::format("job {0} is the instance '{1}'; use `instance destroy {1}`", id, child->name_));
  }
}

void Site::check_not_lent_at(VertexId v) const {
  const Tree& tree = engine_.tree();
  for (const auto& child : children_) {
    if (!engine_.ledger().find(child->lease_)->placement.reaches(tree, tree.place_of(v))) continue;
    throw Error(fmt::format("the instance '{}' has resources at {}; destroy it first", child->name_,
                            engine_.graph().path(tree.dominant(), v)));
  }
}

}  // namespace rq
