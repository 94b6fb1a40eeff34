#include "report/report_page.hpp"

#include <fmt/core.h>

#include "io/xml_text.hpp"

namespace rq {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2329; background: #fff;
       max-width: 1040px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h1 { font-size: 1.5em } h2 { font-size: 1.15em; margin: 1.8em 0 .3em }
h3 { font-size: 1em; margin: 1em 0 .3em } p { margin: .25em 0; color: #49535c }
.tiles { display: flex; flex-wrap: wrap; gap: .6em; margin: 1.2em 0 0 }
.tiles div { flex: 1 1 8em; padding: .6em .8em; background: #f3f6f8; border-radius: 6px;
             font-size: 13px; color: #49535c }
.tiles b { display: block; font-size: 19px; color: #1d2329 }
.warning { padding: .3em .6em; border-left: 4px solid #e69f00; background: #fdf6e7; color: #1d2329 }
.wide { overflow-x: auto } .wide svg { min-width: 720px }
.table { overflow-x: auto; margin: 1em 0 } table { border-collapse: collapse; font-size: 14px }
th, td { padding: .2em .6em; text-align: right; white-space: nowrap;
         border-bottom: 1px solid #e3e7ea; font-variant-numeric: tabular-nums }
.label { text-align: left } tr:hover { background: #f3f6f8 }
.halves { display: grid; margin-bottom: 1em;
          grid-template-columns: repeat(auto-fill, minmax(min(400px, 100%), 1fr)) }
svg { width: 100%; font-size: 12px } svg text { fill: #49535c }
.grid { stroke: #e3e7ea } .whisker { stroke: #1d2329; fill: none }
.boxes { stroke: #fff; stroke-width: .3 } image { image-rendering: pixelated }
.legend { font-size: 13px } .legend span { margin-right: 1em; white-space: nowrap }
.legend i { display: inline-block; width: .8em; height: .8em; margin-right: .35em }
</style>
)";

}  // namespace

ReportPage::ReportPage(const std::string& title) : html_(kHead) {
  element("title", title);
  html_ += "</head><body>\n";
  element("h1", title);
}

void ReportPage::tiles(std::span<const Tile> all) {
  html_ += "<div class=\"tiles\">";
  for (const Tile& tile : all) {
    html_ += "<div>" + xml_escaped(tile.label);
    element("b", tile.value);
    html_ += "</div>";
  }
  html_ += "</div>\n";
}

void ReportPage::halves(std::span<const Half> charts) {
  html_ += "<div class=\"halves\">";
  for (const Half& half : charts) {
    html_ += "<div>";
    element("h3", half.title);
    html_ += half.markup + "</div>";
  }
  html_ += "</div>\n";
}

void ReportPage::table(const TextTable& table) {
  html_ += "<div class=\"table\"><table>\n";
  for (const std::vector<std::string>& row : table.rows) {
    html_ += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      element(&row == table.rows.data() ? "th" : "td", row[i],
              i < table.labels ? " class=\"label\"" : "");
    }
    html_ += "</tr>\n";
  }
  html_ += "</table></div>\n";
}

void ReportPage::element(std::string_view tag, std::string_view text, std::string_view attributes) {
  html_ += fmt::format("<{0}{1}>{2}</{0}>\n", tag, attributes, xml_escaped(text));
}

}  // namespace rq
