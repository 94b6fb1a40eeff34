#include "base/heap.hpp"
#include "shell/shell.hpp"

int main(int argc, char** argv) {
  rq::prefer_huge_pages();
  rq::map_code_now();
  return rq::run_resource_query({argv + 1, argv + argc});
}
