#include "base/heap.hpp"
#include "shell/shell.hpp"

int main(int argc, char** argv) {
  rq::prefer_huge_pages();
  rq::map_code_now();
  const std::vector<std::string> words(argv + 1, argv + argc);
  const bool is_plugin = std::string_view(argv[0]).ends_with("kubectl-resource_query");
  return rq::run_resource_query(is_plugin ? rq::arguments_of_plugin(words) : words);
}
