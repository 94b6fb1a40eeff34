// Resumes the bytes as a saved state and, if they are one, works on with it and saves it again.

#include <cstdint>
#include <cstdlib>

#include "site/site.hpp"
#include "state/format.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rq;
  constexpr std::size_t kMaxBytes = 1 << 20;
  const SiteOptions limits{.load = {.allowlist = {}, .max_vertices = 10'000}};
  try {
    const std::unique_ptr<Site> site = Site::resume(
        decode_copy("fuzz", {reinterpret_cast<const char*>(data), size}, kMaxBytes), limits);
    site->show(std::nullopt);
    site->queue({});
    for (const JobInfo& job : site->jobs().jobs) site->job(job.id, true);
    site->advance(1000, std::atomic<bool>(false));
    Site::resume(decode_copy("again", saved::text_of(site->state()), kMaxBytes), limits);
  } catch (const Error&) {
    // Refusing bad input is right.
  }
  return 0;
}
