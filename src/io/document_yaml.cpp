// Makes a Document from the events of yaml-cpp's parser.
#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <istream>
#include <streambuf>
#include <utility>

#include "io/document_builder.hpp"

namespace rq {
namespace {

/// Hands the text to yaml-cpp without a copy, and guards against two of its weaknesses.
///
/// It keeps every token of a `[...]` or `{...}` until it knows whether that is a key, so a file
/// of nothing but brackets would fill the memory before any event showed its depth. And it takes
/// a quoted string that is never closed as running to the end, if the end follows a line break.
class YamlSource : public std::streambuf {
 public:
  explicit YamlSource(const Input& input) : input_(input), rest_(input.text) {
    const std::size_t last = rest_.find_last_not_of(" \t");
    // yaml-cpp puts back the first bytes that it reads, which it cannot do across pieces.
    needs_comment_ = last != std::string_view::npos && last >= 3 && rest_[last] == '\n';
    if (needs_comment_) rest_ = rest_.substr(0, last + 1);
  }

  /// Notes that the parser has reported an event at this place, and returns its line.
  int note_event(const YAML::Mark& mark) {
    marks_since_event_ = 0;
    return line_ = mark.line + 1;
  }

 private:
  static constexpr std::size_t kPieceBytes = 16 << 10;
  static constexpr std::size_t kMaxMarksAhead = 250'000;

  static bool is_mark(char c) {
    return std::string_view("[]{},:?&*!#-'\"").find(c) != std::string_view::npos;
  }

  int_type underflow() override {
    if (rest_.empty()) {
      // A last comment changes nothing, but within an open string it makes yaml-cpp object.
      if (!std::exchange(needs_comment_, false)) return traits_type::eof();
      return serve("#");
    }
    marks_since_event_ += std::count_if(eback(), egptr(), is_mark);
    if (marks_since_event_ > kMaxMarksAhead) {
      const auto limit = fmt::format("the limit is {} punctuation marks", kMaxMarksAhead);
      throw Error(input_.name, line_, "a value is too long or nested too deeply: " + limit);
    }
    const std::string_view piece = rest_.substr(0, kPieceBytes);
    rest_.remove_prefix(piece.size());
    return serve(piece);
  }

  int_type serve(std::string_view piece) {
    char* const begin = const_cast<char*>(piece.data());  // A streambuf only reads it.
    setg(begin, begin, begin + piece.size());
    return traits_type::to_int_type(*begin);
  }

  const Input& input_;
  std::string_view rest_;
  bool needs_comment_;
  std::size_t marks_since_event_ = 0;
  int line_ = 1;
};

class EventReader : public YAML::EventHandler {
 public:
  EventReader(const Input& input, std::size_t max_values, std::vector<ScalarSource>* sources)
      : input_(input), source_(input), builder_(input, max_values), sources_(sources) {}

  Document read() {
    std::istream stream(&source_);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(*this)) {
    }
    return builder_.finish();
  }

 private:
  using Subtree = DocumentBuilder::Subtree;

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma, yaml-cpp would report empty documents for ever.
    if (mark.pos == document_start_) throw YAML::ParserException(mark, "unexpected character");
    document_start_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    remember(anchor, builder_.add_null(source_.note_event(mark)));
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    const std::string_view tag_name = tag;
    const bool quoted = tag_name == "!" || tag_name == "tag:yaml.org,2002:str";
    const bool is_key = builder_.expects_key();
    const Subtree scalar = builder_.add_scalar(source_.note_event(mark), text, quoted);
    remember(anchor, scalar);
    const std::size_t offset = mark.pos;
    if (sources_ && !is_key) sources_->push_back({offset, scalar.cell.begin, scalar.cell.size});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (anchor >= anchors_.size() || !anchors_[anchor]) {
      throw input_.error_at(mark.pos, "an alias refers to a value that contains it");
    }
    builder_.add_alias(source_.note_event(mark), *anchors_[anchor]);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, Document::Kind::kList);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, Document::Kind::kMap);
  }
  void OnMapEnd() override { close(); }

  void open(const YAML::Mark& mark, YAML::anchor_t anchor, Document::Kind kind) {
    builder_.open(source_.note_event(mark), kind);
    open_anchors_.push_back(anchor);
  }

  void close() {
    remember(open_anchors_.back(), builder_.close());
    open_anchors_.pop_back();
  }

  void remember(YAML::anchor_t anchor, const Subtree& subtree) {
    if (anchor == YAML::NullAnchor) return;
    if (anchor >= anchors_.size()) anchors_.resize(anchor + 1);
    anchors_[anchor] = subtree;
  }

  const Input& input_;
  YamlSource source_;
  DocumentBuilder builder_;
  std::vector<ScalarSource>* sources_;
  std::vector<std::optional<Subtree>> anchors_;
  std::vector<YAML::anchor_t> open_anchors_;
  int document_start_ = -1;
};

}  // namespace

Document read_yaml(const Input& input, std::size_t max_values, std::vector<ScalarSource>* sources) {
  // yaml-cpp takes the first for a sign of UTF-16, and the second for the end of the text.
  const std::size_t control = std::min(input.text.find('\0'), input.text.find('\4'));
  if (control != std::string::npos) {
    throw input.error_at(control, "invalid YAML: a control character; is this a text file?");
  }
  try {
    return EventReader(input, max_values, sources).read();
  } catch (const YAML::Exception& error) {
    // A fault at the very end is best shown after the last thing written.
    const std::size_t end = input.text.find_last_not_of(" \t\n") + 1;
    const std::size_t offset = error.mark.is_null() ? end : error.mark.pos;
    throw input.error_at(std::min(offset, end), fmt::format("invalid YAML: {}", error.msg));
  }
}

}  // namespace rq
