#include "kube/catalog.hpp"

#include "kube/unmodelled.hpp"

namespace rq::kube {

bool Catalog::add(const Object& object, const std::string& file, Warnings& warnings) {
  return classes.add(object) || queues.add(object, file, warnings);
}

void Catalog::add_file(const Input& input, Warnings& warnings) {
  const Document document = Document::parse(input);
  Catalog larger = *this;
  bool found_any = false;
  for (const Object& object : objects_in(document)) {
    const bool is_added = larger.add(object, input.name, warnings);
    if (!is_added) warn_if_it_limits_pods(object, warnings);
    found_any |= is_added;
  }
  if (!found_any) warnings.push_back(Error::located(input.name, 0, "it holds no class or queue"));
  *this = std::move(larger);
}

}  // namespace rq::kube
