#include "match/plan/shape.hpp"

namespace rq {
namespace {

void append_key(std::string& key, const std::vector<Entry>& entries, bool with_counts = true) {
  for (const Entry& entry : entries) {
    append_to_key(key, entry.type);
    if (!entry.unit.empty()) append_to_key(key += 'u', entry.unit);
    if (with_counts && entry.count.is_fixed()) append_number(key += '*', entry.count.min());
    if (with_counts && !entry.count.is_fixed()) append_to_key(key += '~', entry.count.text());
    if (entry.exclusive) key += *entry.exclusive ? 'x' : 's';
    if (entry.ids) key.append("#").append(entry.ids->text());
    if (entry.on_one_node) key += '@';
    if (entry.is_optional) key += '?';
    if (entry.constraint) append_to_key(key += '!', entry.constraint->key());
    if (entry.number != 0) append_number(key += '=', entry.number);
    key += '(';
    append_key(key, entry.with);
    key += ')';
  }
}

std::string key_of(const Request& request, bool with_top_counts) {
  std::string key;
  key.reserve(128);
  append_key(key, request.resources, with_top_counts);
  if (request.constraint) key.append("?").append(request.constraint->key());
  return key;
}

}  // namespace

std::string shape_key(const Request& request) { return key_of(request, true); }

std::string shape_key_for_any_count(const Request& request) { return key_of(request, false); }

}  // namespace rq
