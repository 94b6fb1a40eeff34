// The tree of accounts, and what a queue has granted a job.
#include <fmt/core.h>

#include "base/spelling.hpp"
#include "base/units.hpp"
#include "kube/resources.hpp"
#include "report/answers.hpp"
#include "report/text_table.hpp"

namespace rq {
namespace {

std::string quantity_in(const QuotaLine& line, Amount amount) {
  if (amount == kUnbounded) return "-";
  const bool is_of_pods = line.unit == kube::kMilliCpuUnit || line.unit == "B";
  return is_of_pods ? kube::rough_amount_text(amount, line.unit) : size_text(amount, line.unit);
}

/// "|- " or "`- " for each account, after the lines of its ancestors that have more below them.
std::vector<std::string> branches_of(const Statement& accounts) {
  std::vector<std::string> branches(accounts.size());
  std::vector<bool> goes_on;
  for (std::size_t i = accounts.size(); i-- > 0;) {
    const int depth = accounts[i].depth;
    goes_on.resize(depth + 1);
    for (int above = 1; above < depth; ++above) branches[i] += goes_on[above] ? "|  " : "   ";
    if (depth > 0) branches[i] += goes_on[depth] ? "|- " : "`- ";
    goes_on[depth] = true;
  }
  return branches;
}

}  // namespace

std::string terms_text(std::span<const std::string> flavors, bool borrows) {
  std::vector<std::string> names;
  for (const std::string& flavor : flavors) names.push_back(quote_briefly(flavor));
  const std::string on = names.empty() ? ""
                                       : fmt::format(" on the flavor{} {}",
                                                     names.size() > 1 ? "s" : "", in_a_row(names));
  return borrows ? on + " by borrowing" : on;
}

void print(Output& out, const QuotaList& list) {
  if (list.accounts.empty()) return out.write("No queue has a quota.\n");
  TextTable table{
      {{"ACCOUNT", "FLAVOR", "RESOURCE", "NOMINAL", "USED", "BORROWED", "LENT", "MOST", "SHARE"}},
      3};
  const std::vector<std::string> branches = branches_of(list.accounts);
  for (std::size_t i = 0; i < list.accounts.size(); ++i) {
    const AccountStatement& account = list.accounts[i];
    std::string name = branches[i] + account.name;
    std::string share = fmt::format("{:.3f}", account.share);
    std::string below = branches[i];
    if (!below.empty()) below.replace(below.size() - 3, 3, below.ends_with("|- ") ? "|  " : "   ");
    if (i + 1 < branches.size() && list.accounts[i + 1].depth > account.depth) below += '|';
    if (account.lines.empty()) {
      table.rows.push_back({name, "-", "-", "-", "-", "-", "-", "-", share});
    }
    for (const QuotaLine& line : account.lines) {
      table.rows.push_back({std::exchange(name, below), line.flavor.empty() ? "-" : line.flavor,
                            line.resource, quantity_in(line, line.nominal),
                            quantity_in(line, line.used), quantity_in(line, line.borrowed),
                            quantity_in(line, line.lent), quantity_in(line, line.most),
                            std::exchange(share, "")});
    }
  }
  out.print("INFO: t={}\n{}", list.now, in_columns(std::move(table)));
}

void write_members(JsonWriter& json, const QuotaList& list) {
  json.member("now", list.now).key("accounts").begin_array();
  std::vector<std::string_view> path;
  for (const AccountStatement& account : list.accounts) {
    path.resize(account.depth);
    json.begin_object()
        .member("name", account.name)
        .member("kind", account.is_queue ? "queue" : "cohort");
    json.member("parent", path.empty() ? std::nullopt : std::optional(path.back()));
    json.member("share", account.share).key("quotas").begin_array();
    for (const QuotaLine& line : account.lines) {
      json.begin_object().member("flavor",
                                 line.flavor.empty() ? std::nullopt : std::optional(line.flavor));
      json.member("resource", line.resource)
          .member("unit", line.unit)
          .member("nominal", line.nominal);
      json.member("used", line.used).member("borrowed", line.borrowed).member("lent", line.lent);
      json.member("most", line.most == kUnbounded ? std::nullopt : std::optional(line.most))
          .end_object();
    }
    json.end_array().end_object();
    path.push_back(account.name);
  }
  json.end_array();
}

}  // namespace rq
