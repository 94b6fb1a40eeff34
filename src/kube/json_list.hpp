#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "io/input.hpp"
#include "kube/fields.hpp"

namespace rq::kube {

/// A key to keep, and which keys to keep of the map or the list of maps below it: all, if none.
struct Wanted {
  std::string_view key;
  std::span<const Wanted> below = {};
};

/// A short cut through a large JSON list, most of which is of no interest: visits the wanted parts
/// of each of its `items` in turn, without line numbers. Returns the list's `kind`, or nothing if
/// the text is no such list, has a fault, or made `visit` throw an Error. The caller should then
/// start again with Document::parse, which says what is wrong and where.
std::optional<std::string> skim_json_list(const Input& input, std::span<const Wanted> wanted,
                                          const std::function<void(const Field&)>& visit);

}  // namespace rq::kube
