// What every format of results takes and offers.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/listing.hpp"

namespace rq {

class Tree;
struct Placement;

/// A placement, or what `find` found.
struct Result {
  const Graph& graph;
  const Listing& listing;
  /// Both 0 for `find`.
  Time start = 0;
  Time end = 0;
  /// If set, gives the (type, text) pairs of a vertex's "agfilter" in JGF. None: no such key.
  std::function<std::vector<std::pair<std::string, std::string>>(VertexId)> agfilter = {};
  /// If set, gives the label of the request's entry that a vertex matched, or "". JGF prints it.
  std::function<std::string_view(VertexId)> label = {};
};

/// One `--match-format`. A writer may keep text for the kinds it has met, so it serves one graph,
/// and the graphs that grow or shrink from it.
class ResultWriter {
 public:
  virtual ~ResultWriter() = default;
  /// Appends whole lines to `out`; nothing for an empty listing.
  virtual void write(const Result& result, std::string& out) = 0;
  /// What `write` makes of the part of a placement that is in the tree, if the format can tell
  /// without a listing. Valid until the writer is next used.
  virtual std::optional<std::string_view> text_of(const Tree&, const Placement&) {
    return std::nullopt;
  }
};

std::span<const std::string_view> match_format_names();
/// Throws if there is no such format.
std::unique_ptr<ResultWriter> make_result_writer(std::string_view format);

}  // namespace rq
