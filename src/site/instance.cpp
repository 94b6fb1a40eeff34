#include "site/instance.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/stopwatch.hpp"
#include "engine/labels.hpp"
#include "engine/subgraph.hpp"
#include "match/score/policy.hpp"

namespace rq {

Instance::Instance(Graph graph, Settings settings, std::string match_format)
    : engine_(std::move(graph), std::move(settings)),
      match_format_(std::move(match_format)),
      writer_(make_result_writer(match_format_)) {}

TimedAnswer Instance::match(Operation operation, const std::string& jobspec, Instant asked_at) {
  const double load = engine_.load();
  const Stopwatch stopwatch;
  last_query_ =
      jobspecs_.get(jobspec, std::max(asked_at, stopwatch.start() - kLongestWithoutALookNs));
  return finish_match(operation, jobspec, stopwatch, load);
}

TimedAnswer Instance::match(Operation operation, const Input& jobspec) {
  const double load = engine_.load();
  const Stopwatch stopwatch;
  last_query_ = jobspecs_.get(jobspec);
  return finish_match(operation, jobspec.name, stopwatch, load);
}

TimedAnswer Instance::finish_match(Operation operation, const std::string& name,
                                   const Stopwatch& stopwatch, double load) {
  text_ = {};
  // Not every format can express every placement, so it is written before it is booked.
  TimedAnswer answer{engine_.match(operation, *last_query_, [this](const Booking& booking) {
    format(booking, &last_query_->request());
  })};
  answer.seconds = stopwatch.seconds();

  if (answer.is_booked) {
    statistics_.add_placed(answer.seconds, load);
    history_.add(answer.id, {answer.booking->window.start, name, answer.seconds});
  } else if (answer.booking == nullptr && operation != Operation::kSatisfiability) {
    statistics_.failed.add(answer.seconds);
  }
  return answer;
}

std::string_view Instance::format(const Booking& booking, const Request* request) {
  if (engine_.subsystems().size() == 1) {
    if (const auto text = writer_->text_of(engine_.tree(), booking.placement)) return text_ = *text;
  }
  Result result{engine_.graph(), engine_.listing_of(booking.placement), booking.window.start,
                booking.window.end};
  if (request != nullptr) {
    result.label = [this, request](VertexId v) { return label_of(engine_.tree(), *request, v); };
  }
  text_ = {};
  written_.clear();
  writer_->write(result, written_);
  return text_ = written_;
}

void Instance::cancel(JobId id) {
  check_not_lent(id);
  engine_.cancel(id);
  history_.end(id, "CANCELED");
}

std::string Instance::path() const {
  if (parent_ == nullptr) return "/";
  return (parent_->parent_ == nullptr ? "" : parent_->path()) + "/" + name_;
}

Instance* Instance::child(std::string_view name) const {
  const auto found = std::ranges::find_if(children_, [&](auto& c) { return c->name_ == name; });
  return found == children_.end() ? nullptr : found->get();
}

Instance* Instance::create_child(const std::string& name, const Query& query,
                                 const std::string& policy) {
  check_new_name(name);
  parse_policy(policy);
  std::optional<Placement> placement = engine_.place(query, Window::from(engine_.now(), 0));
  if (!placement) return nullptr;
  if (placement->empty()) throw Error(query.request().source, 0, "it books nothing to hand over");
  return &adopt(name, std::move(*placement), policy);
}

void Instance::split(std::size_t parts, const std::string& policy) {
  const std::vector<VertexId> nodes = idle_nodes(engine_);
  if (nodes.size() < parts) {
    throw Error(fmt::format("cannot make {} instances of {} idle nodes", parts, nodes.size()));
  }
  parse_policy(policy);
  std::size_t number = 0;
  for (std::size_t part = 0; part < parts; ++part) {
    std::vector<Claim> claims;
    for (std::size_t i = nodes.size() * part / parts; i < nodes.size() * (part + 1) / parts; ++i) {
      claims.push_back({nodes[i], engine_.graph().kind(nodes[i]).size, true, true});
    }
    while (child(fmt::format("part{}", number)) != nullptr) ++number;
    adopt(fmt::format("part{}", number), engine_.placement_of(claims), policy);
  }
}

Instance& Instance::adopt(std::string name, Placement placement, const std::string& policy) {
  Settings settings = engine_.inherited_settings();
  settings.policy = policy;
  auto child =
      std::make_unique<Instance>(subgraph(engine_, placement), std::move(settings), match_format_);
  child->engine_.ledger().advance_to(engine_.now());
  child->jobspecs_.use_catalog(jobspecs_.catalog());
  child->name_ = std::move(name);
  child->parent_ = this;
  child->job_ = engine_.take_job_id();
  engine_.ledger().book(child->job_, {Window::from(engine_.now(), 0), std::move(placement)});
  history_.add(child->job_, {engine_.now(), "instance " + child->path(), 0});
  return *children_.emplace_back(std::move(child));
}

void Instance::destroy(Instance& child) {
  const JobId job = child.job_;
  std::erase_if(children_, [&](const auto& c) { return c.get() == &child; });
  cancel(job);
}

void Instance::check_new_name(const std::string& name) const {
  if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos) {
    throw Error(fmt::format("'{}' cannot name an instance", name));
  }
  if (child(name) != nullptr) throw Error(fmt::format("the instance '{}' exists already", name));
}

void Instance::check_not_lent(JobId id) const {
  for (const auto& child : children_) {
    if (child->job_ != id) continue;
    throw Error(
        fmt::format("job {0} is the instance '{1}'; use `instance destroy {1}`", id, child->name_));
  }
}

void Instance::check_not_lent_at(VertexId v) const {
  if (children_.empty()) return;
  const Tree& tree = engine_.tree();
  const Place place = tree.place_of(v);
  for (const auto& child : children_) {
    if (!engine_.ledger().find(child->job_)->placement.reaches(tree, place)) continue;
    throw Error(fmt::format("the instance '{}' has resources at {}; destroy it first", child->name_,
                            engine_.graph().path(tree.dominant(), v)));
  }
}

}  // namespace rq
