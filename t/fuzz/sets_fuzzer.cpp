// Reads the bytes as an idset and as a hostlist. What is accepted must survive being printed.

#include <cstdint>
#include <cstdlib>

#include "base/error.hpp"
#include "base/hostlist.hpp"
#include "base/idset.hpp"

namespace {

template <typename Set>
bool parses(std::string_view text, Set& set) {
  try {
    set = Set::parse(text);
  } catch (const rq::Error&) {
    return false;
  }
  return true;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (rq::Idset ids; parses(text, ids) && rq::Idset::parse(ids.text()) != ids) std::abort();

  if (rq::Hostlist hosts; parses(text, hosts)) {
    const std::vector<std::string> names = hosts.first(100);
    for (const std::string& name : names) {
      if (!hosts.contains(name)) std::abort();
    }
    // Compressing may put a name that is too long for a range into one.
    if (rq::Hostlist again; parses(hosts.text(), again) && again.first(100) != names) std::abort();
  }
  return 0;
}
