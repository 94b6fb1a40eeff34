#include <cstdint>
#include <cstdlib>

#include "base/units.hpp"
#include "flux/jobspec.hpp"

namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

void check_count(const rq::Count& count) {
  require(count.min() >= 1 && count.largest_within(count.min()) == count.min());
  require(count.largest_within(count.max() - 1) < count.max());
  require(rq::Count::parse(count.text()).text() == count.text());
}

std::string describe(const std::vector<rq::Entry>& entries) {
  std::string text;
  for (const rq::Entry& entry : entries) {
    check_count(entry.count);
    require(rq::convert_units(entry.count.min(), entry.unit, "MiB").value_or(1) >= 1);
    text += entry.type + ' ' + entry.count.text() + ' ' + entry.unit + ' ' + entry.label + ' ';
    text += entry.ids ? entry.ids->text() : "any";
    if (entry.exclusive) text += *entry.exclusive ? " exclusive" : " shared";
    text += ' ' + std::to_string(entry.line) + '(' + describe(entry.with) + ')';
  }
  return text;
}

std::string describe(const rq::Request& request) {
  std::string text = describe(request.resources) + std::to_string(request.duration) + request.queue;
  for (const std::string& warning : request.warnings) text += warning;
  if (request.constraint) {
    rq::Graph graph;
    const rq::KindId kind = graph.add_kind({rq::kNode, "node", "node", true, 1, "", false});
    text += request.constraint->key();
    text += request.constraint->admits(graph, graph.add_vertex(kind, 1, 1)) ? '+' : '-';
  }
  return text;
}

std::string describe(rq::Value value) {
  std::string text = std::to_string(value.line()) + (value.is_quoted() ? "\"" : " ");
  if (value.is_scalar()) return text.append(value.text());
  if (value.is_list()) {
    for (const rq::Value item : value.items()) text += '[' + describe(item) + ']';
  } else if (value.is_map()) {
    for (const auto [key, item] : value.members()) {
      text += '{' + describe(key) + describe(item) + '}';
    }
  }
  return text;
}

template <class Action>
std::string or_error(Action action) {
  try {
    return action();
  } catch (const rq::Error& error) {
    return error.what();
  }
}

/// A file of the same layout, if the changes happen to fall within words.
rq::Input with_other_digits(rq::Input input) {
  for (std::size_t i = 0; i < input.text.size(); ++i) {
    if (input.text[i] == '1') input.text.replace(i++, 1, "23");
  }
  return input;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const rq::Input first{"fuzz", std::string(data, data + size)};
  or_error([&] {
    const rq::Count count = rq::Count::parse(first.text);
    check_count(count);
    return count.text();
  });

  constexpr std::size_t kMaxValues = 10'000;
  rq::JobspecReader reader;
  rq::DocumentCache cache(kMaxValues);
  for (const rq::Input& input : {first, with_other_digits(first), first}) {
    require(or_error([&] { return describe(reader.parse(input)); }) ==
            or_error([&] { return describe(rq::parse_jobspec(input)); }));
    require(or_error([&] { return describe(cache.parse(input).roots()); }) ==
            or_error([&] { return describe(rq::Document::parse(input, kMaxValues).roots()); }));
  }
  return 0;
}
