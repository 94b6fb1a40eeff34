#include "slurm/neutral/referee.hpp"

#include <fmt/core.h>

#include <unordered_set>

#include "slurm/neutral/machine.hpp"
#include "slurm/select/select.hpp"

namespace rq::slurm {
namespace {

struct TicketTag final : Tag {
  std::shared_ptr<const Cluster> cluster;
  Ticket ticket;
  Time origin = 0;

  /// The referee places it, so that the matcher may take all alike.
  std::string key() const override { return "slurm"; }
};

const TicketTag* ticket_of(const Request& request) {
  return request.resources.empty()
             ? nullptr
             : dynamic_cast<const TicketTag*>(request.resources.front().tag.get());
}

class NamedNodesFilter final : public NodeFilter {
 public:
  NamedNodesFilter(const std::vector<std::string>& names, std::string reason)
      : NodeFilter(fmt::format("slurm:{}:{}:{}", reason.size(), reason, hosts_text(names))),
        names_(names.begin(), names.end()),
        reason_(std::move(reason)) {}

  bool admits(const Graph& graph, VertexId node) const override {
    return names_.contains(graph.name(node));
  }
  std::string reason(const Graph& /*graph*/, VertexId /*node*/) const override { return reason_; }
  bool depends_on(std::string_view /*property*/) const override { return false; }

 private:
  std::unordered_set<std::string> names_;
  std::string reason_;
};

/// No more than each of its nodes must give, so that the matcher refuses nothing that Slurm takes.
JobShape least_of(const JobShape& shape) {
  return {
      .min_nodes = shape.min_nodes,
      .max_nodes = shape.min_nodes,
      .min_cpus_per_node = shape.min_cpus_per_node - shape.min_cpus_per_node % shape.cpus_per_task,
      .gres_per_node = shape.gres_per_node,
      .gpus = shape.gpus > 0 ? shape.min_nodes : 0};
}

Request refused(const JobOptions& options, const Reason& reason) {
  Request request = request_for({.min_nodes = 1, .max_nodes = 1}, 1, options.source);
  request.constraint =
      std::make_shared<NamedNodesFilter>(std::vector<std::string>(), "not given to it by Slurm");
  request.warnings = {
      Error::located(options.source, 0,
                     fmt::format("Slurm would not start it: {} ({})", reason.text, reason.slurm))};
  return request;
}

}  // namespace

Request request_on(Controller& controller, const JobOptions& options, const std::string& user,
                   Time origin, bool picks_nodes) {
  const Config& config = controller.config();
  const auto tag = std::make_shared<TicketTag>();
  Ticket& ticket = tag->ticket;
  try {
    ticket = controller.admit(options, user);
  } catch (const Rejection& rejection) {
    return refused(options, rejection.reason());
  }
  const std::optional<Reason> obstacle = ticket.bids.front().obstacle;
  std::erase_if(ticket.bids, [](const Bid& bid) { return bid.obstacle.has_value(); });
  if (ticket.bids.empty()) return refused(options, *obstacle);
  if (!picks_nodes) ticket.bids.erase(ticket.bids.begin() + 1, ticket.bids.end());

  NodeSet nodes = config.no_nodes();
  const Room empty(config);
  for (const Bid& bid : ticket.bids) {
    nodes |= nodes_that_offer(*bid.demand, bid.demand->eligible, empty, config);
  }
  Amount threads = picks_nodes ? 1 : kUnbounded;
  for_each_node(nodes, [&](std::size_t n) {
    threads = picks_nodes ? std::max(threads, config.nodes[n].threads)
                          : std::min(threads, config.nodes[n].threads);
  });
  const JobShape& shape = ticket.bids.front().demand->shape;
  Request request =
      request_for(!picks_nodes              ? shape
                  : ticket.bids.size() == 1 ? least_of(shape)
                                            : JobShape{.min_nodes = 1, .max_nodes = 1},
                  threads, options.source);
  request.constraint = std::make_shared<NamedNodesFilter>(config.names_of(nodes),
                                                          "outside its partitions or unfit for it");
  request.name = options.name;
  request.duration = ticket.limit >= kHorizon ? 0 : ticket.limit;
  std::ranges::move(controller.doubts_about(ticket, Outlook::Verdict::kNow),
                    std::back_inserter(request.doubts));
  if (!picks_nodes && (!shape.nodelist.empty() || shape.constraint.find('[') != std::string::npos ||
                       shape.constraint.find('*') != std::string::npos)) {
    request.doubts.push_back(Error::located(
        options.source, 0,
        "only -P slurm follows --nodelist, and a constraint with brackets or counts"));
  }
  tag->cluster = controller.cluster();
  tag->origin = origin;
  if (picks_nodes) request.resources.front().tag = tag;
  return request;
}

std::unique_ptr<Referee> make_referee(Engine& engine) {
  return std::make_unique<NodeReferee>(engine);
}

NodeReferee& NodeReferee::of(Engine& engine, const Config& config) {
  auto& referee = dynamic_cast<NodeReferee&>(*engine.referee());
  referee.learn(config);
  return referee;
}

void NodeReferee::learn(const Config& config) {
  if (std::exchange(config_, &config) != nullptr) return;
  find_parts();
  holds_.resize(parts_.size());
  for (const auto& [id, booking] : engine_.ledger().bookings()) notice(id, booking, 1);
}

void NodeReferee::find_parts() {
  const Graph& graph = engine_.graph();
  parts_.resize(config_->nodes.size());
  // A parent comes before its children.
  std::vector<std::optional<std::size_t>> node_of(graph.size());
  for (VertexId v = 0; v < graph.size(); ++v) {
    const VertexId parent = graph.parent(kContainment, v);
    const TypeId type = graph.type(v);
    node_of[v] = type == kNode         ? config_->find_node(graph.name(v))
                 : parent == kNoVertex ? std::nullopt
                                       : node_of[parent];
    if (!node_of[v]) continue;
    const Node& node = config_->nodes[*node_of[v]];
    Parts& parts = parts_[*node_of[v]];
    if (type == kNode) {
      parts = {.node = v, .gres = std::vector<std::vector<VertexId>>(node.gres.size())};
      nodes_[v] = *node_of[v];
    }
    if (type == kCore) parts.cores.push_back(v);
    if (graph.type_name(type) == "memory") parts.memory.push_back(v);
    for (std::size_t g = 0; g < node.gres.size() && type != kCore; ++g) {
      const bool is_gpu = node.gres[g].name == "gpu";
      if (is_gpu ? type != kGpu : graph.type_name(type) != "gres/" + node.gres[g].name) continue;
      if (std::ssize(parts.gres[g]) == (is_gpu ? node.gres[g].count : 1)) continue;
      parts.gres[g].push_back(v);
      break;
    }
  }
  const auto size_of = [&](const std::vector<VertexId>& vertices) {
    Amount size = 0;
    for (const VertexId v : vertices) size += graph.kind(v).size;
    return size;
  };
  for (std::size_t n = 0; n < parts_.size(); ++n) {
    const Node& node = config_->nodes[n];
    bool is_whole =
        size_of(parts_[n].cores) >= node.cores && size_of(parts_[n].memory) >= node.memory;
    for (std::size_t g = 0; is_whole && g < node.gres.size(); ++g) {
      is_whole = size_of(parts_[n].gres[g]) >= node.gres[g].count;
    }
    whole_.push_back(is_whole);
  }
}

NodeSet NodeReferee::nodes_up() const {
  const Graph& graph = engine_.graph();
  NodeSet up = whole_;
  for (const VertexId down : graph.down_vertices()) {
    VertexId v = down;
    while (v != kNoVertex && !nodes_.contains(v)) v = graph.parent(kContainment, v);
    if (v != kNoVertex) {
      up.reset(nodes_.at(v));
      continue;
    }
    for (const auto& [vertex, n] : nodes_) {
      if (engine_.tree().is_within(engine_.tree().place_of(vertex),
                                   engine_.tree().place_of(down))) {
        up.reset(n);
      }
    }
  }
  return up;
}

Amount NodeReferee::held_of(const Placement& placement, VertexId v) const {
  const Place place = engine_.tree().place_of(v);
  return placement.closes(engine_.tree(), place) ? engine_.graph().kind(v).size
                                                 : placement.share_at(place);
}

Allocation NodeReferee::allocation_of(const Placement& placement) const {
  const auto held = [&](const std::vector<VertexId>& vertices, Amount most) {
    Amount amount = 0;
    for (const VertexId v : vertices) amount += held_of(placement, v);
    return std::min(amount, most);
  };
  Allocation allocation;
  for (const VertexId v : rq::nodes_of(engine_.tree(), placement)) {
    if (!nodes_.contains(v)) continue;
    const std::size_t n = nodes_.at(v);
    const Node& node = config_->nodes[n];
    NodeShare share{n, held(parts_[n].cores, node.cores), held(parts_[n].memory, node.memory)};
    for (std::size_t g = 0; g < node.gres.size(); ++g) {
      share.gres.push_back(held(parts_[n].gres[g], node.gres[g].count));
    }
    allocation.push_back(std::move(share));
  }
  std::ranges::sort(allocation, {}, &NodeShare::node);
  return allocation;
}

void NodeReferee::notice(JobId id, const Booking& booking, int sign) {
  if (config_ == nullptr) return;
  for (NodeShare& share : allocation_of(booking.placement)) {
    std::vector<Hold>& holds = holds_[share.node];
    std::erase_if(holds, [&](const Hold& hold) { return hold.job == id; });
    if (sign > 0) holds.push_back({id, booking.window, std::move(share)});
  }
}

std::vector<Claim> NodeReferee::claims_for(const Allocation& allocation, Window window) const {
  std::vector<Claim> claims;
  for (const NodeShare& share : allocation) {
    std::vector<const Placement*> others;
    for (const Hold& hold : holds_[share.node]) {
      if (hold.window.overlaps(window)) {
        others.push_back(&engine_.ledger().find(hold.job)->placement);
      }
    }
    const auto claim = [&](const std::vector<VertexId>& vertices, Amount left) {
      for (auto v = vertices.begin(); v != vertices.end() && left > 0; ++v) {
        Amount free = engine_.graph().kind(*v).size;
        for (const Placement* const other : others) free -= held_of(*other, *v);
        if (free <= 0) continue;
        claims.push_back({*v, std::min(free, left), true});
        left -= claims.back().amount;
      }
    };
    const Parts& parts = parts_[share.node];
    claim(parts.cores, share.cores);
    claim(parts.memory, share.memory);
    for (std::size_t g = 0; g < share.gres.size(); ++g) claim(parts.gres[g], share.gres[g]);
  }
  return claims;
}

bool NodeReferee::binds(const Request& request) { return ticket_of(request) != nullptr; }

Referee::Ruling NodeReferee::place(const Request& request, Window window,
                                   std::span<const Place> avoid) {
  const TicketTag& tag = *ticket_of(request);
  learn(tag.cluster->config);
  Room room(*config_);
  for (const std::vector<Hold>& holds : holds_) {
    for (const Hold& hold : holds) {
      if (hold.window.overlaps(window)) room.add(hold.share, -1);
    }
  }
  NodeSet nodes = nodes_up();
  for (const Place place : avoid) {
    if (const auto found = nodes_.find(engine_.tree().vertex_at(place)); found != nodes_.end()) {
      nodes.reset(found->second);
    }
  }
  if (!is_emptied_) {
    keep_unreserved(nodes, tag.cluster->reservations, tag.ticket.reservation,
                    tag.origin + window.start, window.end - window.start);
  }
  for (const Bid& bid : tag.ticket.bids) {
    if (const std::optional<Allocation> allocation =
            select_nodes(*bid.demand, nodes, room, *config_)) {
      return {engine_.placement_of(claims_for(*allocation, window))};
    }
  }
  return {};
}

Time NodeReferee::next_opening(const Request& request, Time after) const {
  const TicketTag& tag = *ticket_of(request);
  return std::min(next_change(tag.cluster->reservations, tag.origin + after) - tag.origin,
                  kHorizon);
}

Engine* NodeReferee::emptied(const Request& request) {
  if (!binds(request)) return nullptr;
  if (!emptied_) {
    Graph graph = engine_.graph();
    for (const VertexId v : engine_.graph().down_vertices()) graph.set_down(v, false);
    emptied_ = std::make_unique<Engine>(std::move(graph), engine_.inherited_settings());
    dynamic_cast<NodeReferee&>(*emptied_->referee()).is_emptied_ = true;
  }
  return emptied_.get();
}

Request NodeReferee::frozen(const Request& request) {
  Request plain = request;
  plain.resources.front().tag = nullptr;
  return plain;
}

}  // namespace rq::slurm
