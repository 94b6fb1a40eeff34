// The functions that look at the resources, or change them.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "io/given_files.hpp"
#include "reapi/context.hpp"
#include "report/answers.hpp"

namespace rq::reapi {
namespace {

bool means_down(const resource_status_t& status) {
  // C may pass any integer.
  int number = 0;
  std::memcpy(&number, &status, sizeof number);
  if (number != RESOURCE_UP && number != RESOURCE_DOWN) throw Error("there is no such status");
  return number == RESOURCE_DOWN;
}

/// The vertices that have one of the ranks, and that `picks` accepts.
template <typename Picks>
Resources with_ranks(Site& site, const char* text, Picks picks) {
  expect(text);
  if (*text == '\0') throw Error("no rank was given");
  const bool is_all = std::string_view(text) == "all";
  const Idset ranks = is_all ? Idset() : Idset::parse(text);
  const Graph& graph = site.engine().graph();
  Resources found{{}, text, &graph};
  for (VertexId v = 0; v < graph.size(); ++v) {
    const bool is_named = is_all ? graph.rank(v) >= 0 : ranks.contains(graph.rank(v));
    if (is_named && picks(graph, v)) found.vertices.push_back(v);
  }
  return found;
}

resource_status_t status_of(const Resources& resources) {
  return resources.graph->is_down(resources.vertices.front()) ? RESOURCE_DOWN : RESOURCE_UP;
}

}  // namespace
}  // namespace rq::reapi

using namespace rq;
using namespace rq::reapi;

int reapi_cli_add_subgraph(reapi_cli_ctx_t* ctx, const char* R_subgraph) {
  return guarded(ctx, __func__, [&] {
    const GivenFiles::Texts files = {{"subgraph", input_of("subgraph", R_subgraph)}};
    const GivenFiles given(files);
    add_warnings(*ctx, site_of(ctx).attach("subgraph").warnings);
    return 0;
  });
}

int reapi_cli_remove_subgraph(reapi_cli_ctx_t* ctx, const char* subgraph_path) {
  return guarded(ctx, __func__, [&] {
    Site& site = site_of(ctx);
    expect(subgraph_path);
    add_warnings(*ctx, site.remove(site.resources(subgraph_path)).warnings);
    return 0;
  });
}

int reapi_cli_find(reapi_cli_ctx_t* ctx, const char* criteria, const char* format, char** R) {
  return guarded(ctx, __func__, [&] {
    Site& site = site_of(ctx);
    expect(criteria, R);
    const FindResult found = site.find(criteria, format == nullptr ? "" : format);
    std::string text;
    JsonWriter json(text);
    write_formatted(json, found.text);
    *R = found.text.empty() ? nullptr : copy_of(text);
    return 0;
  });
}

int reapi_cli_set_status(reapi_cli_ctx_t* ctx, const char* resource_path,
                         resource_status_t status) {
  return guarded(ctx, __func__, [&] {
    Site& site = site_of(ctx);
    expect(resource_path);
    site.set_status(site.resources(resource_path), means_down(status));
    return 0;
  });
}

int reapi_cli_get_status(reapi_cli_ctx_t* ctx, const char* resource_path,
                         resource_status_t* status) {
  return guarded(ctx, __func__, [&] {
    expect(resource_path, status);
    *status = status_of(site_of(ctx).resources(resource_path));
    return 0;
  });
}

int reapi_cli_set_rank_status(reapi_cli_ctx_t* ctx, const char* ranks, resource_status_t status) {
  return guarded(ctx, __func__, [&] {
    Site& site = site_of(ctx);
    const SubsystemId dominant = site.engine().subsystems().front();
    const auto is_topmost = [&](const Graph& graph, VertexId v) {
      const VertexId parent = graph.parent(dominant, v);
      return parent == kNoVertex ? v == graph.root(dominant) : graph.rank(parent) != graph.rank(v);
    };
    site.set_status(with_ranks(site, ranks, is_topmost), means_down(status));
    return 0;
  });
}

int reapi_cli_get_rank_status(reapi_cli_ctx_t* ctx, const char* rank, resource_status_t* status) {
  return guarded(ctx, __func__, [&] {
    expect(rank, status);
    const Resources nodes = with_ranks(site_of(ctx), rank, [](const Graph& graph, VertexId v) {
      return graph.type(v) == kNode || graph.type(v) == kStorageNode;
    });
    const bool is_one =
        nodes.path == "all" ? nodes.vertices.size() == 1 : Idset::parse(rank).size() == 1;
    if (!is_one) throw Error(fmt::format("{} must be exactly one rank", quote_briefly(rank)));
    if (nodes.vertices.empty()) throw Error(fmt::format("no node has the rank {}", rank));
    *status = status_of(nodes);
    return 0;
  });
}
