// Tunes glibc's malloc, and advises the kernel with madvise. Does nothing without glibc.
#include "base/heap.hpp"

#include <cstdint>
#include <cstdlib>
#include <span>

#ifdef __GLIBC__
#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace rq {

void prefer_huge_pages() {
#ifdef __GLIBC__
  constexpr std::uintptr_t kHugePage = 2 << 20;
  constexpr std::uintptr_t kShortBy = 256;
  constexpr int kGrowth = 64 << 20;
  constexpr int kLargestFromHeap = 32 << 20;
  mallopt(M_TOP_PAD, kGrowth);
  mallopt(M_TRIM_THRESHOLD, 2 * kGrowth);
  mallopt(M_MMAP_THRESHOLD, kLargestFromHeap);

  // A block that is never touched or freed makes the heap grow, and brings it to a huge page.
  // It stops just short of that: malloc writes behind it, which would settle for small pages.
  char* const before = static_cast<char*>(sbrk(0));
  char* const aligned = before + kHugePage - reinterpret_cast<std::uintptr_t>(before) % kHugePage;
  static void* volatile padding = nullptr;
  padding = std::malloc(aligned - before + mallinfo2().keepcost - kShortBy);
  char* const after = static_cast<char*>(sbrk(0));
  if (padding != nullptr && after > aligned) madvise(aligned, after - aligned, MADV_HUGEPAGE);
#endif
}

void map_code_now() {
#if defined(__GLIBC__) && defined(MADV_POPULATE_READ)
  const auto map_segments = [](dl_phdr_info* program, std::size_t, void*) {
    for (const auto& segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
      const std::uintptr_t start = program->dlpi_addr + segment.p_vaddr;
      const std::uintptr_t into_page = start % getpagesize();
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
      madvise(reinterpret_cast<void*>(start - into_page), segment.p_memsz + into_page,
              MADV_POPULATE_READ);
    }
    return 1;  // The program comes first, and its libraries are mostly unused.
  };
  dl_iterate_phdr(map_segments, nullptr);
#endif
}

}  // namespace rq
