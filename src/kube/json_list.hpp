// A short cut through a large JSON list, such as a cluster's gigabyte of pods. Only the wanted keys
// are kept. Taken in pieces, it is never all in memory, and every core can have a piece.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>

#include "kube/object.hpp"

namespace rq::kube {

/// A key to keep, and which keys to keep of the map or the list of maps below it: all, if none.
struct Wanted {
  std::string_view key;
  std::span<const Wanted> below = {};
  /// On the first pass a map or a list here is only its text, which is enough to tell two apart.
  bool is_text_at_first = false;
};

/// Reads the item again, with those parts in full.
using SecondLook = std::function<Document()>;
using VisitItem = std::function<void(const Field& item, const SecondLook& again)>;

/// Visits the wanted parts of each of the list's `items`, without line numbers. Returns its `kind`,
/// or nothing if the text is no such list, has a fault, or made `visit` throw an Error. The caller
/// should then start again with Document::parse, which says what is wrong and where.
std::optional<std::string> skim_json_list(const Input& input, std::span<const Wanted> wanted,
                                          const VisitItem& visit);

/// Copies the next bytes of a text, and says how many. Fewer than `most` mean its end.
using TextSource = std::function<std::size_t(char* to, std::size_t most)>;

/// The text must outlive it.
TextSource source_of_text(std::string_view text);
/// Has no bytes unless the path is that of a plain file within the limit, which can be read again.
TextSource source_of_file(const std::string& path, std::size_t max_bytes);

/// Cuts a JSON list between its items into lists of their own, and calls `take` with the number and
/// the text of each, from several threads. The cuts are guesses, which are right if every piece is
/// valid. Returns false, and stops early, if the text is no JSON object or `take` returns false.
bool for_each_piece(const TextSource& source,
                    const std::function<bool(std::size_t, const Input&)>& take);

/// What `read` makes of the wanted parts of each item, in order. Nothing unless the text is a
/// faultless list of objects of that kind alone, and `read` threw no Error.
template <class Item, class Read>
std::optional<std::vector<Item>> skim_objects(const TextSource& source, const std::string& kind,
                                              std::span<const Wanted> wanted, Read read) {
  std::mutex mutex;
  std::map<std::size_t, std::vector<Item>> pieces;
  std::size_t count = 0;
  std::string list_kind;
  const bool is_valid = for_each_piece(source, [&](std::size_t number, const Input& piece) {
    std::vector<Item> items;
    const std::optional<std::string> said =
        skim_json_list(piece, wanted, [&](const Field& item, const SecondLook& again) {
          if (!item || item["kind"].text(kind) != kind) throw Error("not a " + kind);
          if (std::optional<Item> made = read(item, again)) items.push_back(std::move(*made));
        });
    const std::lock_guard lock(mutex);
    count += items.size();
    pieces[number] = std::move(items);
    list_kind += said.value_or("");
    return said.has_value();
  });
  if (!is_valid || (list_kind != "List" && list_kind != kind + "List")) return std::nullopt;

  std::vector<Item> all;
  all.reserve(count);
  for (auto& piece : pieces) std::ranges::move(piece.second, std::back_inserter(all));
  return all;
}

}  // namespace rq::kube
