#pragma once

#include <span>
#include <string>

#include "report/text_table.hpp"

namespace rq {

/// An HTML page that needs no other file. All that it takes is plain text, except for markup.
class ReportPage {
 public:
  /// A chart that is half as wide as the page.
  struct Half {
    std::string title;
    std::string markup;
  };
  struct Tile {
    std::string label;
    std::string value;
  };

  explicit ReportPage(const std::string& title);

  void heading(std::string_view text) { element("h2", text); }
  void note(std::string_view text) {
    if (!text.empty()) element("p", text);
  }
  void notes(std::span<const std::string> texts) {
    for (const std::string& text : texts) note(text);
  }
  void warnings(std::span<const std::string> texts) {
    for (const std::string& text : texts) element("p", text, " class=\"warning\"");
  }
  void tiles(std::span<const Tile> all);
  /// As wide as the page or, on a narrow one, in a box that scrolls.
  void chart(std::string_view markup) {
    html_.append("<div class=\"wide\">").append(markup).append("</div>\n");
  }
  void halves(std::span<const Half> charts);
  void table(const TextTable& table);

  std::string finish() { return std::move(html_) + "</body></html>\n"; }

 private:
  void element(std::string_view tag, std::string_view text, std::string_view attributes = {});

  std::string html_;
};

}  // namespace rq
