// Tells a trace's format from its content, and calls that reader.
#include "traces/trace.hpp"

#include "base/split.hpp"
#include "traces/readers.hpp"

namespace rq {
namespace {

/// Goes by the first line that is no comment. A table's rows may start with semicolons too.
bool is_swf(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = trim(take_until(text, '\n'), " \t\",");
    if (line.empty() || line.starts_with(';')) continue;
    if (swf_separator(line) != ' ') return line.find_first_not_of("0123456789.- ,;") == line.npos;
    return line.find_first_not_of("0123456789.,- \t") == std::string_view::npos &&
           split(line, " \t").size() > 1;
  }
  return false;
}

Trace read_table(CsvTable& table) {
  const auto has = [&](CsvTable::Names names) { return table.column(names) != CsvTable::kAbsent; };
  if (has({"sn"}) && !has({"submit", "submit_time"})) {
    table.fail("this is a list of nodes, not of jobs: load it with -L");
  }
  if (has({"cpu_milli"})) return read_openb_pods(table);
  if (has({"JobID", "JobIDRaw"}) && !has({"run", "run_time", "cpu_seconds"})) {
    return read_sacct(table);
  }
  table.required_column({"submit", "submit_time"});
  return read_csv_trace(table);
}

}  // namespace

Trace read_trace(const Input& input, const TraceOptions& options) {
  const std::size_t start = input.text.find_first_not_of(" \t\n");
  if (start == std::string::npos) throw Error(input.name, 0, "the file is empty");
  const std::string_view first_line =
      std::string_view(input.text).substr(start, input.text.find('\n', start) - start);

  if (!options.columns.empty()) {
    CsvTable table(input, '|', split(options.columns, ",| "));
    if (first_line.find('|') == std::string_view::npos) {
      throw input.error_at(start, "--columns is for sacct --parsable2, whose fields '|' splits");
    }
    return read_sacct(table);
  }
  if (first_line.starts_with('{')) return read_sacct_json(input);
  if (is_swf(input.text)) return read_swf(input, options);
  if (auto table = CsvTable::find(input, {"submit", "submit_time", "cpu_milli", "JobID", "JobIDRaw",
                                          "run", "run_time", "cpu_seconds"})) {
    return read_table(*table);
  }
  if (first_line.starts_with(';')) return read_swf(input, options);
  throw input.error_at(start, first_line.find('|') != std::string_view::npos
                                  ? "this looks like sacct output without a header: name its "
                                    "columns with --columns JobID,Submit,..."
                                  : "not a trace: expected SWF, sacct --parsable2 or --json, openb "
                                    "pods or a CSV with the columns 'submit' and 'run'");
}

}  // namespace rq
