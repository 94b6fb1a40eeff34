#include "base/heap.hpp"

#include <cstdint>
#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace rq {

void prefer_huge_pages() {
#ifdef __GLIBC__
  constexpr std::uintptr_t kHugePage = 2 << 20;
  constexpr int kGrowth = 64 << 20;
  constexpr int kLargestFromHeap = 32 << 20;
  mallopt(M_TOP_PAD, kGrowth);
  mallopt(M_TRIM_THRESHOLD, 2 * kGrowth);
  mallopt(M_MMAP_THRESHOLD, kLargestFromHeap);

  // A block that is never touched or freed makes the heap grow, and brings it to a huge page.
  char* const before = static_cast<char*>(sbrk(0));
  char* const aligned = before + kHugePage - reinterpret_cast<std::uintptr_t>(before) % kHugePage;
  static void* volatile padding = nullptr;
  padding = std::malloc(aligned - before + mallinfo2().keepcost);
  char* const after = static_cast<char*>(sbrk(0));
  if (padding != nullptr && after > aligned) madvise(aligned, after - aligned, MADV_HUGEPAGE);
#endif
}

}  // namespace rq
