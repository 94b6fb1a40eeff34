// Spares a short run most of its page faults.
#pragma once

namespace rq {

/// Has the process's heap grow in large steps on huge pages, where the system allows. Page faults
/// otherwise take half of the time to load a large graph. For a program's main(), not for a
/// library.
void prefer_huge_pages();

/// Maps the program's code in one call. Page by page, that would be most of a first match.
void map_code_now();

}  // namespace rq
