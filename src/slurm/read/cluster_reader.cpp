// Tells each state file from its content, and lays it over the configuration.
#include <fmt/core.h>

#include <set>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "slurm/read/accounting_reader.hpp"
#include "slurm/read/config_reader.hpp"
#include "slurm/read/job_reader.hpp"

namespace rq::slurm {
namespace {

/// The state files, by kind.
struct Listings {
  /// By the key that each record begins with.
  std::map<std::string, std::vector<Record>, std::less<>> records;
  std::vector<const Input*> dumps;
  std::vector<const Input*> qos_tables;
  std::vector<const Input*> shares;
  bool lists_reservations = false;

  void add(std::vector<Record> more) {
    for (Record& record : more) {
      for (const std::string_view head : kListingHeads) {
        if (!record.head().is(head)) continue;
        records[std::string(head)].push_back(std::move(record));
        break;
      }
    }
  }
  void add(const Input& input);
};

void Listings::add(const Input& input) {
  if (trim(input.text, " \t\n").empty()) throw Error(input.name, 0, "the file is empty");
  if (is_json(input)) {
    lists_reservations |= input.text.find("\"reservations\"") != std::string::npos;
    return add(read_json_records(input));
  }
  bool says_none = false;
  for (std::string_view rest = input.text; !rest.empty();) {
    const std::string line = lower_case(trim(take_until(rest, '\n'), " \t"));
    const auto has = [&](std::string_view word) { return line.find(word) != std::string::npos; };
    if (line.starts_with('#')) continue;
    lists_reservations |= line.starts_with("reservationname=") || has("no reservations in the");
    says_none |= has("no jobs in the system") || has("no reservations in the system");
    for (const std::string_view head : kListingHeads) {
      if (line.starts_with(lower_case(head) + "=")) return add(read_scontrol_records(input, head));
    }
    if (line.starts_with("cluster -") || line.starts_with("parent -")) {
      return dumps.push_back(&input);
    }
    if (has("account") && has("rawusage")) return shares.push_back(&input);
    if (line.starts_with("name") && has("priority")) return qos_tables.push_back(&input);
  }
  if (says_none) return;
  throw Error(input.name, 0,
              "expected the output of `scontrol show` nodes, jobs, partitions or reservations, of "
              "`sacctmgr dump`, of `sacctmgr show qos` or of `sshare`");
}

/// Returns what the nodes have allocated.
Allocation update_nodes(std::span<const Record> records, Cluster& cluster) {
  Config& config = cluster.config;
  std::map<std::size_t, NodeShare> in_use;
  bool has_doubt = false;
  for (const Record& record : records) {
    const std::optional<std::size_t> n = config.find_node(record.head().value);
    if (!n) record.fail("", "the configuration has no node " + quote_briefly(record.head().value));
    Node& node = config.nodes[*n];
    const Node listed = read_node(record);
    node.is_down = listed.is_down;
    if (record.has("Weight")) node.weight = listed.weight;
    if (record.has("AvailableFeatures")) node.features = listed.features;
    if (record.has("Gres")) node.gres = listed.gres;
    const bool sleeps =
        record.lists("State", "POWERED_DOWN") || record.text("State").ends_with('~');
    const bool is_reserved = !cluster.lists_reservations &&
                             (record.lists("State", "MAINT") || record.lists("State", "RESERVED") ||
                              record.lists("State", "MAINTENANCE"));
    if ((sleeps || is_reserved) && !node.is_down && !std::exchange(has_doubt, true)) {
      config.doubts.push_back(not_followed(record, "State", Doubt::kStart));
      if (!sleeps) config.doubts.back().text += " without `scontrol show reservations`";
    }
    Time busy = 0;
    record.read("LastBusyTime", busy, parse_date);
    cluster.latest = std::max(cluster.latest, busy);

    NodeShare share{*n};
    record.read_count("CPUAlloc", share.cores);
    share.cores = divide_rounding_up(share.cores, node.threads);
    record.read_mib("AllocMem", share.memory);
    Tres used;
    record.read("AllocTRES", used, parse_tres);
    for (const Gres& gres : node.gres) {
      Amount& left = used["gres/" + gres.name];
      share.gres.push_back(std::min(left, gres.count));
      left -= share.gres.back();
    }
    record.read("GresUsed", share.gres, [&](auto text) { return read_gres_held(text, node); });
    in_use.insert_or_assign(*n, std::move(share));
  }
  Allocation all;
  for (auto& one : in_use) all.push_back(std::move(one.second));
  return all;
}

/// "alice,bob" lets those in, and "-alice,-bob" all others.
Access access_from(std::string_view text) {
  Access access;
  for (const std::string& name : parse_list(text)) {
    (name[0] == '-' ? access.denied : access.allowed)
        .push_back(name.substr(name[0] == '-' ? 1 : 0));
  }
  return access;
}

Reservation read_reservation(const Record& record, Config& config) {
  Reservation reservation{record.head().value};
  if (reservation.name.empty()) record.fail("", "ReservationName is empty");
  if (!record.has("StartTime") || !record.has("EndTime")) {
    record.fail("", "a reservation needs a StartTime and an EndTime");
  }
  record.read("StartTime", reservation.start, parse_date);
  record.read("EndTime", reservation.end, parse_date);
  reservation.nodes = nodes_in(record, "Nodes", config);
  reservation.users = access_from(record.text("Users"));
  reservation.accounts = access_from(lower_case(record.text("Accounts")));
  reservation.is_maintenance = record.lists("Flags", "MAINT");
  if (record.has("Groups")) {
    reservation.doubts.push_back(not_followed(record, "Groups", Doubt::kSubmission));
  }

  constexpr std::string_view kFollowed =
      "MAINT,IGNORE_JOBS,SPEC_NODES,ALL_NODES,PART_NODES,OVERLAP,STATIC,NO_HOLD_JOBS_AFTER_END,"
      "USER_DELETE";
  constexpr std::string_view kRecurring = "HOURLY,DAILY,WEEKLY,WEEKDAY,WEEKEND,REPLACE_DOWN";
  for (const std::string& flag : parse_list(record.text("Flags"))) {
    if (lists_word(kFollowed, flag)) continue;
    const Doubt doubt{
        lists_word(kRecurring, flag) || flag.starts_with("PURGE") ? Doubt::kWait : Doubt::kStart,
        record.located("Flags", fmt::format("Flags={} is not followed", flag))};
    (flag == "FLEX" || flag == "ANY_NODES" ? reservation.doubts : config.doubts).push_back(doubt);
  }
  // It is taken to hold its nodes whole, which can only keep a job waiting that would start.
  Amount cores = kUnbounded;
  record.read_count("CoreCnt", cores);
  for_each_node(reservation.nodes, [&](std::size_t n) { cores -= config.nodes[n].cores; });
  if (cores < 0) config.doubts.push_back(not_followed(record, "CoreCnt", Doubt::kStart));
  if (record.has("Licenses")) {
    config.doubts.push_back(not_followed(record, "Licenses", Doubt::kStart));
  }
  return reservation;
}

/// Many associations may have the same limit, each with a value of its own.
void name_once(const Doubts& doubts, Warnings& warnings) {
  std::set<std::string> named;
  for (const Doubt& doubt : doubts) {
    const std::string setting = doubt.text.substr(doubt.text.find(": ") + 1);
    const bool is_limit = setting.starts_with(" Grp") || setting.starts_with(" Max");
    if (named.insert(is_limit ? setting.substr(0, setting.find('=')) : setting).second) {
      warnings.push_back(doubt.text + "; answers that depend on it are unknown");
    }
  }
}

}  // namespace

Doubts Cluster::all_doubts() const {
  Doubts all = config.doubts;
  const auto add = [&](const Doubts& more) { all.insert(all.end(), more.begin(), more.end()); };
  for (const Partition& partition : config.partitions) add(partition.doubts);
  for (const Reservation& reservation : reservations) add(reservation.doubts);
  if (!config.enforces_limits) return all;
  for (const Qos& qos : accounting.qos) add(qos.limits.doubts);
  for (const Association& one : accounting.associations) add(one.limits.doubts);
  return all;
}

Cluster read_cluster(const Input& machine, std::span<const Input> state, Warnings& warnings) {
  std::vector<Record> listed_nodes;
  Cluster cluster{read_config(machine, listed_nodes, warnings)};
  Config& config = cluster.config;
  Listings listings;
  listings.add(std::move(listed_nodes));
  for (const Input& input : state) listings.add(input);

  cluster.lists_reservations = listings.lists_reservations;
  std::optional<Allocation> in_use;
  if (listings.records.contains("NodeName")) {
    in_use = update_nodes(listings.records["NodeName"], cluster);
  }
  for (const Record& record : listings.records["PartitionName"]) read_partition(record, {}, config);
  LabelBudget labels;
  for (const Partition& one : config.partitions) labels.spend(one.name, one.nodes.count());
  if (labels.is_overspent()) throw Error(config.source, 0, LabelBudget::refusal("partitions"));
  config.count_up();
  for (const Input* input : listings.qos_tables) {
    read_qos_table(*input, cluster.accounting, warnings);
  }
  for (const Input* input : listings.dumps) read_account_dump(*input, cluster.accounting);
  for (const Input* input : listings.shares) read_shares(*input, cluster.accounting, warnings);
  if (config.preempt_type != Config::PreemptType::kNone) {
    std::ranges::copy(cluster.accounting.preemption_doubts, std::back_inserter(config.doubts));
  }

  for (const Record& record : listings.records["ReservationName"]) {
    cluster.reservations.push_back(read_reservation(record, config));
  }
  read_jobs(listings.records["JobId"], in_use, cluster);
  name_once(cluster.all_doubts(), warnings);
  return cluster;
}

}  // namespace rq::slurm
