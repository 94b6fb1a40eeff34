#include "kube/json_list.hpp"

#include <simdjson.h>
#include <atomic>
#include <fstream>
#include <future>
#include <thread>

#include "io/document_builder.hpp"
#include "io/file_guard.hpp"

namespace rq::kube {
namespace {

namespace json = simdjson::ondemand;

enum class Pass { kFirst, kSecond };

void copy(json::value value, std::span<const Wanted> wanted, Pass pass, DocumentBuilder& builder);

void copy_part(json::value value, const Wanted& part, Pass pass, DocumentBuilder& builder) {
  const bool is_text = part.is_text_at_first && pass == Pass::kFirst;
  if (is_text && value.type() == json::json_type::object) {
    builder.add_scalar(0, value.get_object().value().raw_json().value(), true);
  } else if (is_text && value.type() == json::json_type::array) {
    builder.add_scalar(0, value.get_array().value().raw_json().value(), true);
  } else {
    copy(value, part.below, pass, builder);
  }
}

void copy_members(json::object& object, std::span<const Wanted> wanted, Pass pass,
                  DocumentBuilder& builder) {
  builder.open(0, Document::Kind::kMap);
  for (json::field member : object) {
    if (wanted.empty()) {
      builder.add_scalar(0, member.unescaped_key(), true);
      copy(member.value(), {}, pass, builder);
      continue;
    }
    const json::raw_json_string key = member.key();
    for (const Wanted& part : wanted) {
      if (*key.raw() != part.key.front() || !key.unsafe_is_equal(part.key)) continue;
      builder.add_scalar(0, part.key, true);
      copy_part(member.value(), part, pass, builder);
      break;
    }
  }
  builder.close();
}

void copy(json::value value, std::span<const Wanted> wanted, Pass pass, DocumentBuilder& builder) {
  switch (value.type()) {
    case json::json_type::object: {
      json::object object = value.get_object();
      return copy_members(object, wanted, pass, builder);
    }
    case json::json_type::array:
      builder.open(0, Document::Kind::kList);
      for (const json::value item : value.get_array()) copy(item, wanted, pass, builder);
      builder.close();
      return;
    case json::json_type::string:
      builder.add_scalar(0, value.get_string(), true);
      return;
    case json::json_type::null:
      builder.add_null(0);
      return;
    default:
      const std::string_view token = value.raw_json_token();
      builder.add_scalar(0, token.substr(0, token.find_last_not_of(" \t\r\n") + 1), false);
  }
}

void visit_items(json::array items, const std::string& name, std::span<const Wanted> wanted,
                 const VisitItem& visit) {
  // A builder makes room in proportion to its input, and this much does for most objects.
  const Input typical{name, std::string(1024, ' ')};
  json::object item;
  const auto look = [&](Pass pass) {
    DocumentBuilder builder(typical, std::numeric_limits<std::size_t>::max());
    copy_members(item, wanted, pass, builder);
    return builder.finish();
  };
  const SecondLook again = [&] {
    item.reset().value();
    return look(Pass::kSecond);
  };
  for (json::value value : items) {
    item = value.get_object();
    visit(root_of(look(Pass::kFirst)), again);
  }
}

/// A piece and its parser's index stay in a core's own cache.
constexpr std::size_t kPieceBytes = std::size_t{256} << 10;
/// Reading takes turns, and so cannot keep more threads busy.
constexpr unsigned kMaxThreads = 8;
constexpr std::string_view kJsonBlanks = " \t\r\n";

/// The first item of a list from its brace to its "metadata", which is how the others begin too.
/// Empty if it is not like that.
std::string opening_of_items(std::string_view text) {
  constexpr std::size_t kLongest = 256;
  constexpr std::string_view kLastKey = "\"metadata\"";
  const std::size_t brace = text.find('{', text.find("\"items\""));
  if (brace == std::string_view::npos) return "";
  const std::size_t key = text.substr(brace, kLongest).find(kLastKey);
  if (key == std::string_view::npos) return "";
  return std::string(text.substr(brace, key + kLastKey.size()));
}

class ListCutter {
 public:
  explicit ListCutter(const TextSource& source) : source_(source) {
    read_more(rest_);
    const std::size_t first = rest_.find_first_not_of(kJsonBlanks);
    is_json_ = first != std::string::npos && rest_[first] == '{';
    opening_ = opening_of_items(rest_);
  }

  bool is_json() const { return is_json_; }
  bool is_short() const { return at_end_; }

  /// Puts the next piece in `text` and returns its number, if there is one.
  std::optional<std::size_t> next(std::string& text) {
    const std::lock_guard lock(mutex_);
    if (rest_.empty()) return std::nullopt;
    text = rest_;
    rest_.clear();
    while (!at_end_) {
      const std::size_t searched = text.size();
      read_more(text);
      if (cut(text, searched)) break;
    }
    text.reserve(text.size() + kInputPadding);
    return pieces_++;
  }

 private:
  void read_more(std::string& text) {
    const std::size_t before = text.size();
    text.resize(before + kPieceBytes);
    const std::size_t got = source_(text.data() + before, kPieceBytes);
    text.resize(before + got);
    at_end_ = got < kPieceBytes;
  }

  /// Before the last item that begins at or after `from`.
  bool cut(std::string& text, std::size_t from) {
    if (opening_.empty()) return false;
    const std::size_t item = std::string_view(text).substr(from).rfind(opening_);
    if (item == std::string_view::npos) return false;
    const std::size_t comma = text.find_last_not_of(kJsonBlanks, from + item - 1);
    if (text[comma] != ',') return false;
    rest_.assign("{\"items\":[").append(text, from + item);
    text.resize(comma);
    text += "]}";
    return true;
  }

  const TextSource& source_;
  std::mutex mutex_;
  /// What has been read of the next piece.
  std::string rest_;
  std::string opening_;
  std::size_t pieces_ = 0;
  bool at_end_ = false;
  bool is_json_ = false;
};

}  // namespace

std::optional<std::string> skim_json_list(const Input& input, std::span<const Wanted> wanted,
                                          const VisitItem& visit) {
  const std::string& text = input.text;
  if (!starts_like_json(text) || text[text.find_last_not_of(" \t\r\n")] != '}') return std::nullopt;
  try {
    json::parser parser;
    json::document document = parser.iterate(text.data(), text.size(), text.capacity());
    std::string kind;
    bool has_items = false;
    for (json::field member : document.get_object()) {
      const std::string_view key = member.unescaped_key();
      if (key == "kind") kind = std::string_view(member.value());
      if (key != "items") continue;
      if (std::exchange(has_items, true)) return std::nullopt;
      visit_items(member.value().get_array(), input.name, wanted, visit);
    }
    const bool more_follows = document.current_location().error() == simdjson::SUCCESS;
    if (has_items && !more_follows) return kind;
  } catch (const simdjson::simdjson_error&) {
  } catch (const Error&) {
  }
  return std::nullopt;
}

TextSource source_of_text(std::string_view text) {
  return [text](char* to, std::size_t most) mutable {
    const std::size_t copied = text.copy(to, most);
    text.remove_prefix(copied);
    return copied;
  };
}

TextSource source_of_file(const std::string& path, std::size_t max_bytes) {
  auto file = std::make_shared<std::ifstream>();
  const std::optional<FileVersion> version = path == "-" ? std::nullopt : FileVersion::of(path);
  if (version && static_cast<std::size_t>(version->size) <= max_bytes) {
    note_input(path, *version);
    file->open(path, std::ios::binary);
  }
  return [file](char* to, std::size_t most) {
    return static_cast<std::size_t>(file->read(to, static_cast<std::streamsize>(most)).gcount());
  };
}

bool for_each_piece(const TextSource& source,
                    const std::function<bool(std::size_t, const Input&)>& take) {
  ListCutter cutter(source);
  std::atomic<bool> all_taken = cutter.is_json();
  const auto work = [&] {
    Input piece;
    while (all_taken) {
      const std::optional<std::size_t> number = cutter.next(piece.text);
      if (!number) return;
      if (!take(*number, piece)) all_taken = false;
    }
  };
  const unsigned threads =
      cutter.is_short() ? 1 : std::min(std::thread::hardware_concurrency(), kMaxThreads);
  std::vector<std::future<void>> others;
  // Where no thread can be started, they are deferred and find nothing left to do.
  while (others.size() + 1 < threads) others.push_back(std::async(work));
  work();
  for (std::future<void>& other : others) other.get();
  return all_taken;
}

}  // namespace rq::kube
