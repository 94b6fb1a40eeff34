// Chooses the reader of claims by its name.
#include "flux/claims.hpp"

#include "base/spelling.hpp"
#include "flux/jgf.hpp"
#include "flux/rv1.hpp"

namespace rq {

std::vector<Claim> read_claims(const Input& input, std::string_view reader, const Graph& graph,
                               PathIndex& paths) {
  if (reader == "jgf") return read_jgf_claims(input, graph, paths, /*shorthand=*/false);
  if (reader == "jgf_shorthand") return read_jgf_claims(input, graph, paths, /*shorthand=*/true);
  if (reader == "rv1exec") return read_rv1_claims(input, graph, paths);
  throw Error(unknown_choice("reader", reader, kClaimReaders));
}

Idset read_ranks(const Input& input) { return Rv1Document(input).ranks; }

}  // namespace rq
