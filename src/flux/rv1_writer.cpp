// Writes a result as R or as a bare R_lite array.
#include <algorithm>

#include "base/error.hpp"
#include "base/hostlist.hpp"
#include "base/idset.hpp"
#include "flux/writers.hpp"
#include "io/json_writer.hpp"

namespace rq {
namespace {

/// The part of a result that R can express.
class Execution {
 public:
  explicit Execution(const Result& result) : graph_(result.graph) {
    const Listing& listing = result.listing;
    for (std::size_t i = 0; i < listing.size(); ++i) {
      const Kind& kind = graph_.kinds()[listing[i].kind];
      if (kind.type == kNode || kind.type == kStorageNode) add_node(listing, i);
      if (kind.divisible && listing[i].exclusive && listing[i].amount > 0) {
        for (const VertexId v : listing[i].vertices) portions_.try_emplace(v, &listing[i]);
      }
    }
    std::ranges::sort(nodes_, {},
                      [](const Node& node) { return std::pair(node.rank, node.vertex); });
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      const Node& node = nodes_[i];
      node.entry->insert(node.rank);
      // R has one host for each rank, so a second would be lost.
      if (i > 0 && nodes_[i - 1].rank == node.rank && nodes_[i - 1].vertex != node.vertex) {
        refuse(node.subsystem, node.vertex, "the rank of " + graph_.name(nodes_[i - 1].vertex));
      }
    }
  }

  bool empty() const { return nodes_.empty() && portions_.empty(); }

  void write_entries(JsonWriter& json) const {
    for (const auto& [children, ranks] : entries_) {
      json.begin_object().member("rank", ranks.text()).key("children").raw(children).end_object();
    }
  }

  void write_nodelist(JsonWriter& json) const {
    Hostlist hosts;
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      // A node that lies in two subsystems may be listed in both.
      if (i > 0 && nodes_[i].vertex == nodes_[i - 1].vertex) continue;
      hosts.append(graph_.name(nodes_[i].vertex));
    }
    json.key("nodelist").begin_array();
    if (!hosts.empty()) json.value(hosts.text());
    json.end_array();
  }

  void write_properties(JsonWriter& json) const {
    std::map<std::string, Idset> properties;
    for (const Node& node : nodes_) {
      for (const auto& [key, value] : graph_.properties(node.vertex)) {
        properties[value.empty() ? key : std::string(key).append("=").append(value)].insert(
            node.rank);
      }
    }
    if (properties.empty()) return;
    json.key("properties").begin_object();
    for (const auto& [name, ranks] : properties) json.member(name, ranks.text());
    json.end_object();
  }

  bool has_portions() const { return !portions_.empty(); }

  void write_portions(JsonWriter& json) const {
    json.key("portions").begin_array();
    for (const auto& [v, item] : portions_) {
      json.begin_object().member("path", graph_.path(item->subsystem, v));
      json.member("uniq_id", graph_.serial(v)).member("amount", item->amount).end_object();
    }
    json.end_array();
  }

 private:
  struct Node {
    std::int32_t rank;
    VertexId vertex;
    Idset* entry;
    SubsystemId subsystem;
  };

  void add_node(const Listing& listing, std::size_t index) {
    std::size_t first = index;
    while (first > 0 && listing[first - 1].depth > listing[index].depth) --first;
    cores_.clear();
    gpus_.clear();
    for (std::size_t i = first; i < index; ++i) {
      const Listed& item = listing[i];
      const TypeId type = graph_.kinds()[item.kind].type;
      if (type != kCore && type != kGpu) continue;
      if (item.first_id < 0) refuse(item.subsystem, item.vertices.front(), "no id");
      const std::int64_t last = item.first_id + static_cast<std::int64_t>(item.vertices.size() - 1);
      (type == kCore ? cores_ : gpus_).insert({item.first_id, last});
    }
    if (cores_.empty() && gpus_.empty()) return;
    const VertexId node = listing[index].vertices.back();
    if (graph_.rank(node) < 0) refuse(listing[index].subsystem, node, "no rank");

    // Neighbouring nodes mostly have the same children, and then no text need be made.
    if (nodes_.empty() || cores_ != last_cores_ || gpus_ != last_gpus_) {
      std::string children;
      JsonWriter json(children);
      json.begin_object();
      if (!cores_.empty()) json.member("core", cores_.text());
      if (!gpus_.empty()) json.member("gpu", gpus_.text());
      json.end_object();
      last_entry_ = &entries_[children];
      std::swap(cores_, last_cores_);
      std::swap(gpus_, last_gpus_);
    }
    nodes_.push_back({graph_.rank(node), node, last_entry_, listing[index].subsystem});
  }

  [[noreturn]] void refuse(SubsystemId s, VertexId v, const std::string& what_it_has) const {
    throw Error("R cannot name " + graph_.path(s, v) + ", which has " + what_it_has +
                "; the format jgf can");
  }

  const Graph& graph_;
  /// Ranks by the JSON text of their children, which also gives Fluxion's order of entries.
  std::map<std::string, Idset> entries_;
  /// By rising rank.
  std::vector<Node> nodes_;
  std::map<VertexId, const Listed*> portions_;
  Idset cores_, gpus_, last_cores_, last_gpus_;
  Idset* last_entry_ = nullptr;
};

class RliteWriter : public ResultWriter {
 public:
  void write(const Result& result, std::string& out) override {
    const Execution execution(result);
    if (execution.empty()) return;
    JsonWriter json(out);
    json.begin_array();
    execution.write_entries(json);
    if (execution.has_portions()) {
      // A bare array has no other place for them than an entry with no ranks.
      json.begin_object().member("rank", "").key("children").raw("{}");
      execution.write_portions(json);
      json.end_object();
    }
    json.end_array();
    out += '\n';
  }
};

class Rv1Writer : public ResultWriter {
 public:
  explicit Rv1Writer(std::unique_ptr<ResultWriter> scheduling)
      : scheduling_(std::move(scheduling)) {}

  void write(const Result& result, std::string& out) override {
    const Execution execution(result);
    if (execution.empty()) return;
    JsonWriter json(out);
    json.begin_object().member("version", 1).key("execution").begin_object();
    json.key("R_lite").begin_array();
    execution.write_entries(json);
    json.end_array();
    execution.write_nodelist(json);
    execution.write_properties(json);
    if (execution.has_portions()) execution.write_portions(json);
    json.member("starttime", result.start).member("expiration", result.end).end_object();
    if (scheduling_) {
      json.key("scheduling");
      scheduling_->write(result, out);
      out.pop_back();  // Its line end.
    }
    json.end_object();
    out += '\n';
  }

 private:
  std::unique_ptr<ResultWriter> scheduling_;
};

}  // namespace

std::unique_ptr<ResultWriter> make_rlite_writer() { return std::make_unique<RliteWriter>(); }

std::unique_ptr<ResultWriter> make_rv1_writer(std::unique_ptr<ResultWriter> scheduling) {
  return std::make_unique<Rv1Writer>(std::move(scheduling));
}

}  // namespace rq
