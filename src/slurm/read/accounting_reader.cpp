#include "slurm/read/accounting_reader.hpp"

#include <fmt/core.h>

#include <functional>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "slurm/read/config_reader.hpp"

namespace rq::slurm {
namespace {

constexpr std::size_t kMaxAssociations = 1'000'000;
constexpr std::size_t kMaxQos = 5000;
constexpr std::size_t kMaxColumns = 200;
/// Of all associations together, since each has its own copy of those that it inherits.
constexpr std::size_t kMaxQosNames = 10'000'000;
constexpr std::size_t kMaxAccountDepth = 100;

using Keys = std::initializer_list<std::string_view>;

/// The dump and the table name the same limits differently.
void read_limits(const Record& record, Limits& limits) {
  const auto read_tres = [&](Tres& target, Keys keys) {
    for (const std::string_view key : keys) {
      Tres listed;
      record.read(key, listed, parse_tres);
      for (const auto& [name, amount] : listed) {
        // A number stands for a resource that only the database can name.
        if (parse_integer(name)) limits.doubts.push_back(not_followed(record, key, Doubt::kStart));
        target[name] = amount;
      }
    }
  };
  const auto read_one = [&](Tres& target, std::string_view name, Keys keys) {
    for (const std::string_view key : keys) {
      if (!record.has(key) || means_unlimited(record.text(key))) continue;
      record.read(key, target[std::string(name)],
                  name == kWallTime ? parse_minutes : parse_limit_count);
    }
  };
  read_tres(limits.per_job, {"MaxTRES", "MaxTRESPerJob"});
  read_tres(limits.min_per_job, {"MinTRES", "MinTRESPerJob"});
  read_tres(limits.per_node, {"MaxTRESPerNode"});
  read_tres(limits.group, {"GrpTRES"});
  read_tres(limits.per_user, {"MaxTRESPU", "MaxTRESPerUser"});
  read_tres(limits.per_account, {"MaxTRESPA", "MaxTRESPerAccount"});
  read_one(limits.per_job, kWallTime, {"MaxWall", "MaxWallDurationPerJob"});
  read_one(limits.group, kRunningJobs, {"GrpJobs"});
  read_one(limits.group, kSubmittedJobs, {"GrpSubmit", "GrpSubmitJobs"});
  read_one(limits.per_user, kRunningJobs, {"MaxJobs", "MaxJobsPU"});
  read_one(limits.per_user, kSubmittedJobs, {"MaxSubmit", "MaxSubmitJobs", "MaxSubmitPU"});
  read_one(limits.per_account, kRunningJobs, {"MaxJobsPA"});
  read_one(limits.per_account, kSubmittedJobs, {"MaxSubmitPA"});

  const auto note = [&](Doubt::Scope scope, Keys keys) {
    for (const std::string_view key : keys) {
      if (!record.has(key) || record.text(key) == "00:00:00" || record.text(key) == "-1") continue;
      limits.doubts.push_back(not_followed(record, key, scope));
    }
  };
  note(Doubt::kStart,
       {"GrpTRESMins", "GrpTRESRunMins", "GrpWall", "MaxTRESMins", "MaxTRESMinsPerJob",
        "MaxTRESRunMins", "MaxTRESRunMinsPU", "MaxTRESRunMinsPA", "UsageThres", "LimitFactor"});
  note(Doubt::kOrder, {"GrpJobsAccrue", "MaxJobsAccrue", "MaxJobsAccruePU", "MaxJobsAccruePA",
                       "MinPrioThresh", "MinPrioThreshold"});
}

std::optional<Amount> parse_shares(std::string_view text) {
  if (equal_ignoring_case(text, "parent") || text == "2147483647") return std::nullopt;
  return parse_count(text);
}

/// There a colon goes before the type of a gpu, and not before the next key.
bool ends_in_a_tres_name(const Field& field) {
  return lower_case(field.key).find("tres") != std::string::npos &&
         field.value.find('=', field.value.rfind(',') + 1) == std::string::npos;
}

/// "Account - 'physics':Fairshare=40:Description='a: b'"
Record dump_record(const Input& input, int line, std::string_view text) {
  const std::size_t dash = text.find('-');
  if (dash == std::string_view::npos) {
    throw Error(input.name, line, "expected Cluster, Parent, Account or User, and a dash");
  }
  Record record{input.name, {{std::string(trim(text.substr(0, dash), " \t")), "", line}}};
  bool is_quoted = false;
  for (std::string_view rest = trim(text.substr(dash + 1), " \t"); !rest.empty();) {
    const char c = rest.front();
    rest.remove_prefix(1);
    Field& field = record.fields.back();
    if (c == '\'') {
      is_quoted = !is_quoted;
    } else if (c == ':' && !is_quoted && !rest.empty() &&
               std::isalpha(static_cast<unsigned char>(rest.front())) != 0 &&
               !ends_in_a_tres_name(field)) {
      record.fields.push_back({std::string(take_until(rest, '=')), "", line});
    } else {
      field.value += c;
    }
  }
  if (is_quoted) throw Error(input.name, line, "a quote is not closed");
  return record;
}

/// A name with + or - changes the inherited list, and plain names replace it.
std::vector<std::string> changed_qos_names(std::string_view text, std::vector<std::string> names) {
  const std::vector<std::string> items = parse_list(lower_case(text));
  if (std::ranges::any_of(items, [](auto& item) { return item[0] != '+' && item[0] != '-'; })) {
    names.clear();
  }
  for (const std::string& item : items) {
    const std::string name = item[0] == '+' || item[0] == '-' ? item.substr(1) : item;
    std::erase(names, name);
    if (item[0] != '-') names.push_back(name);
    if (names.size() > kMaxQos) throw Error(fmt::format("there may be {} QOS", kMaxQos));
  }
  return names;
}

void read_association(const Record& record, Association& association) {
  record.read("Fairshare", association.shares, parse_shares);
  record.read_count("Priority", association.priority);
  record.read("DefaultQOS", association.default_qos, lower_case);
  record.read("QOS", association.qos_names, [&](std::string_view text) {
    return changed_qos_names(text, association.qos_names);
  });
  read_limits(record, association.limits);
}

/// Before any memory is spent on them.
void check_association_count(const Input& input, std::size_t lines, std::size_t other_lines) {
  if (lines <= kMaxAssociations + other_lines) return;
  throw Error(input.name, 0, fmt::format("there may be {} associations", kMaxAssociations));
}

void check_size(const Record& record, const Accounting& accounting, std::size_t parent) {
  std::size_t depth = 0;
  accounting.walk_up(parent, [&](std::size_t) { ++depth; });
  if (depth > kMaxAccountDepth || accounting.associations.size() > kMaxAssociations) {
    record.fail("", fmt::format("there may be {} associations, {} deep", kMaxAssociations,
                                kMaxAccountDepth));
  }
  if (accounting.inherited_qos_names() > kMaxQosNames) {
    record.fail("",
                fmt::format("the associations may inherit {} names of QOS in all", kMaxQosNames));
  }
}

/// Between bars or, as the row of dashes below the header has them, in columns.
std::vector<std::string_view> cells_of(std::string_view line, std::string_view dashes) {
  std::vector<std::string_view> cells;
  for (const std::string_view column : split(dashes, " ")) {
    const auto start = static_cast<std::size_t>(column.data() - dashes.data());
    cells.push_back(line.substr(std::min(start, line.size()), column.size()));
  }
  while (dashes.empty() && !line.empty()) cells.push_back(take_until(line, '|'));
  return cells;
}

/// Visits the rows below the first line that has the word. "Indent" is that of the first cell.
/// Returns whether there was a row: a header alone tells nothing.
bool for_each_row(const Input& input, std::string_view word, Warnings& warnings,
                  const std::function<void(const Record&)>& visit) {
  std::vector<std::string_view> names;
  std::string_view dashes;
  int number = 0;
  bool has_rows = false;
  for (std::string_view rest = input.text; !rest.empty();) {
    const std::string_view line = take_until(rest, '\n');
    ++number;
    if (trim(line, " \t|-").empty()) continue;
    if (names.empty()) {
      if (lower_case(line).find(word) == std::string::npos) continue;
      if (rest.starts_with("--")) dashes = rest.substr(0, rest.find('\n'));
      names = cells_of(line, dashes);
      if (names.size() > kMaxColumns) {
        throw Error(input.name, number, fmt::format("a table may have {} columns", kMaxColumns));
      }
      if (names.size() > 1) continue;
      throw Error(input.name, number, "expected columns split by '|', as the option -P gives");
    }
    const std::vector<std::string_view> cells = cells_of(line, dashes);
    if (cells.size() > names.size() || cells.size() + 1 < names.size()) {
      throw Error(
          input.name, number,
          fmt::format("the row has {} cells, and the header {}", cells.size(), names.size()));
    }
    Record record{input.name};
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string key(trim(names[i], " \t"));
      const std::string_view value = trim(cells[i], " \t");
      if (value.ends_with('+') && key != "TRESRunMins") {
        throw Error(
            input.name, number,
            fmt::format("{} is cut short; the option -P prints it whole", quote_briefly(value)));
      }
      record.fields.push_back({key, std::string(value), number});
    }
    record.fields.push_back(
        {"Indent", std::to_string(std::min(cells[0].find_first_not_of(' '), cells[0].size())),
         number});
    visit(record);
    has_rows = true;
  }
  if (!has_rows) {
    warnings.push_back(
        Error::located(input.name, 0, "the table has no rows, so it counts as not given"));
  }
  return has_rows;
}

void read_qos_flags(const Record& record, Qos& qos) {
  for (const std::string& flag : parse_list(lower_case(record.text("Flags")))) {
    const std::pair<std::string_view, bool*> flags[] = {
        {"denyonlimit", &qos.denies_on_limit},
        {"overpartqos", &qos.overrides_partition_qos},
        {"partitiontimelimit", &qos.overrides_max_time},
        {"partitionminnodes", &qos.overrides_min_nodes},
        {"partitionmaxnodes", &qos.overrides_max_nodes},
        {"requiresreservation", &qos.needs_reservation}};
    const auto* const known = std::ranges::find(flags, flag, [](auto& one) { return one.first; });
    if (known != std::end(flags)) {
      *known->second = true;
    } else if (flag != "nodecay" && flag != "usagefactorsafe") {
      // Those two bear only on limits that are doubts themselves.
      qos.limits.doubts.push_back(
          not_followed(record, "Flags", flag == "noreserve" ? Doubt::kOrder : Doubt::kStart));
    }
  }
}

/// Slurm allows no loop, in which jobs would preempt each other for ever.
void check_for_loops(const Input& input, const Accounting& accounting) {
  std::map<std::string_view, const Qos*> left;
  for (const Qos& qos : accounting.qos) left[qos.name] = &qos;
  const auto preempts_none_left = [&](const auto& one) {
    return std::ranges::none_of(one.second->preempts, [&](const std::string& name) {
      return name != one.first && left.contains(name);
    });
  };
  while (std::erase_if(left, preempts_none_left) > 0) {
  }
  if (left.empty()) return;
  throw Error(input.name, 0,
              "Preempt leads from the QOS " + quote_briefly(left.begin()->first) + " into a loop");
}

}  // namespace

void read_account_dump(const Input& input, Accounting& accounting) {
  const auto is_association = [](std::string_view line) {
    const std::string_view head = trim(line.substr(0, line.find('-')), " \t");
    return equal_ignoring_case(head, "User") || equal_ignoring_case(head, "Account");
  };
  check_association_count(input, count_lines(input, is_association), 0);
  accounting.lists_associations = accounting.has_dump = true;
  std::size_t parent = Accounting::kRoot;
  int number = 0;
  for (std::string_view rest = input.text; !rest.empty();) {
    const std::string_view line = trim(take_until(rest, '\n'), " \t");
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    const Record record = dump_record(input, number, line);
    const Field& head = record.head();
    const std::string name = head.is("User") ? head.value : lower_case(head.value);
    if (name.empty()) record.fail("", "it has no name");
    std::size_t index = Accounting::kRoot;
    if (head.is("Parent")) {
      const std::optional<std::size_t> found = accounting.find_account(name);
      if (!found) record.fail("", "no earlier line has the account " + quote_briefly(name));
      parent = *found;
      continue;
    }
    if (head.is("QOS")) continue;
    check_size(record, accounting, parent);
    if (head.is("Account")) {
      index = accounting.add_account(name, parent);
    } else if (head.is("User")) {
      index = accounting.add_user(name, parent, std::string(record.text("Partition")));
      record.read("DefaultAccount", accounting.default_accounts[name], lower_case);
    } else if (!head.is("Cluster")) {
      record.fail("", "expected Cluster, Parent, Account or User, not " + quote_briefly(head.key));
    }
    read_association(record, accounting.associations[index]);
  }
}

void read_qos_table(const Input& input, Accounting& accounting, Warnings& warnings) {
  accounting.lists_qos |= for_each_row(input, "priority", warnings, [&](const Record& record) {
    if (!record.has("Name")) record.fail("", "the row has no Name");
    if (accounting.qos.size() > kMaxQos) {
      record.fail("", fmt::format("there may be {} QOS", kMaxQos));
    }
    Qos& qos = accounting.qos[accounting.add_qos(lower_case(record.text("Name")))];
    record.read_count("Priority", qos.priority);
    record.read("UsageFactor", qos.usage_factor, parse_factor);
    qos.preempts = parse_list(lower_case(record.text("Preempt")));
    qos.preempt_mode = lower_case(record.text("PreemptMode"));
    read_limits(record, qos.limits);
    read_qos_flags(record, qos);
    for (const std::string_view key : {"GraceTime", "PreemptExemptTime"}) {
      if (record.has(key) && record.text(key) != "00:00:00") {
        accounting.preemption_doubts.push_back(not_followed(record, key, Doubt::kWait));
      }
    }
    read_preempt_mode(record, PreemptMode::kOff, accounting.preemption_doubts);
  });
  check_for_loops(input, accounting);
}

void read_shares(const Input& input, Accounting& accounting, Warnings& warnings) {
  const auto is_row = [](std::string_view line) { return !trim(line, " \t|-").empty(); };
  // One of them is the header.
  check_association_count(input, count_lines(input, is_row), 1);
  std::vector<std::size_t> path;
  std::map<std::size_t, double> totals;
  accounting.lists_usage |= for_each_row(input, "rawusage", warnings, [&](const Record& record) {
    if (!record.has("Account")) record.fail("", "the row has no Account");
    const std::string account = lower_case(record.text("Account"));
    const std::string user(record.text("User"));
    Amount indent = 0;
    record.read_count("Indent", indent);
    if (user.empty()) path.resize(std::min<std::size_t>(indent, path.size()));
    check_size(record, accounting, path.empty() ? Accounting::kRoot : path.back());
    std::size_t index =
        accounting.add_account(account, path.empty() ? Accounting::kRoot : path.back());
    if (user.empty()) {
      path.push_back(index);
    } else {
      index = accounting.add_user(user, index, std::string(record.text("Partition")));

      accounting.lists_associations = true;
      if (!accounting.has_dump) {
        const auto [only, is_first] = accounting.default_accounts.try_emplace(user, account);
        if (!is_first && only->second != account) only->second.clear();
      }
    }
    record.read("RawShares", accounting.associations[index].shares, parse_shares);
    double usage = 0;
    record.read("RawUsage", usage, parse_factor);
    totals[index] += usage;
  });
  // An account's figure has those below it, and also the users who have left.
  for (const auto& [index, total] : totals) {
    Association& association = accounting.associations[index];
    association.usage += total;
    if (index != Accounting::kRoot) accounting.associations[association.parent].usage -= total;
  }
  for (Association& one : accounting.associations) one.usage = std::max(one.usage, 0.0);
}

}  // namespace rq::slurm
