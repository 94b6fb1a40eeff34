#include "formats/trace.hpp"

#include "formats/swf_reader.hpp"

namespace rq {

Trace read_trace(const Input& input, const TraceOptions& options) {
  return read_swf(input, options);
}

}  // namespace rq
