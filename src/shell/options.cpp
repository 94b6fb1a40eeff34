#include "shell/options.hpp"

#include <fmt/format.h>

#include <boost/program_options.hpp>
#include <sstream>

#include "base/spelling.hpp"
#include "base/units.hpp"
#include "base/version.hpp"
#include "commands/installation.hpp"
#include "report/graph_output.hpp"

namespace rq {
namespace {

namespace po = boost::program_options;
using Words = std::vector<std::string>;

constexpr std::string_view kUsage =
    "Usage: resource-query [OPTION]...\n"
    "\n"
    "Loads a description of a cluster, and answers where jobs would go. Commands come\n"
    "from the prompt, from standard input or from -e; `help` lists them.\n"
    "\n"
    "  resource-query -G data/kube-high-lod.graphml -e 'fill data/pod.yaml; stat'\n";

template <typename Check>
void check(std::string_view option, Check check_value) {
  try {
    check_value();
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", option, error.what()));
  }
}

/// As in Fluxion, an option that is given twice takes its last value.
po::typed_value<Words>* text(std::string& target, const char* name) {
  return po::value<Words>()->value_name(name)->notifier(
      [&target](const Words& values) { target = values.back(); });
}

po::typed_value<Words>* number(std::size_t& target, const char* option, std::int64_t most) {
  return po::value<Words>()->value_name("N")->notifier(
      [&target, option, most](const Words& values) {
        check(fmt::format("--{}", option), [&] { target = parse_limit(values.back(), most); });
      });
}

/// May be given any number of times.
po::typed_value<Words>* flag(bool& target, bool value) {
  return po::value<Words>()->zero_tokens()->notifier([&target, value](auto&) { target = value; });
}

void add_site_options(SiteOption::Topic topic, SiteOptions& target,
                      po::options_description& group) {
  for (const SiteOption& option : site_options()) {
    if (option.topic != topic) continue;
    const auto set = [&target, &option](Words values) {
      if (option.repeats == SiteOption::kLastCounts) values = {values.back()};
      if (option.repeats == SiteOption::kListsJoin) {
        values = {fmt::format("{}", fmt::join(values, ","))};
      }
      const std::string letter = option.letter.empty() ? "" : fmt::format(" (-{})", option.letter);
      check(fmt::format("--{}{}", option.name, letter), [&] {
        for (const std::string& value : values) option.apply(target, value);
      });
    };
    group.add_options()(
        fmt::format("{}{}{}", option.name, option.letter.empty() ? "" : ",", option.letter).c_str(),
        po::value<Words>()->value_name(std::string(option.value_name))->notifier(set),
        option.help.c_str());
  }
}

po::options_description describe_service(service::Options& options) {
  constexpr std::int64_t kMostBodyBytes = 1 << 30;
  constexpr std::int64_t kMostSeconds = 86'400;
  po::options_description all("Reading a cluster, and serving over HTTP", 80, 46);
  auto add = all.add_options();
  add("serve", text(options.address, "[ADDRESS:]PORT"), "take requests there, and no commands");
  add("kubeconfig", text(options.kubeconfig, "FILE"),
      "read that cluster; with --serve, follow it and extend its scheduler");
  add("context", text(options.context, "NAME"), "use this context of the kubeconfig");
  add("in-cluster", flag(options.is_in_cluster, true), "follow it with a pod's own credentials");
  add("schedule", text(options.scheduler_name, "NAME"), "bind the pods of that schedulerName");
  add("dry-run", flag(options.is_dry_run, true), "only log what --schedule would write");
  add("lease-namespace", text(options.lease_namespace, "NAME"),
      fmt::format("where its Lease is ({})", options.lease_namespace).c_str());
  add("lease-duration", number(options.lease_seconds, "lease-duration", kMostSeconds),
      fmt::format("seconds until another replica leads ({})", options.lease_seconds).c_str());
  add("booking-timeout", number(options.booking_seconds, "booking-timeout", kMostSeconds),
      fmt::format("seconds to keep room for unbound pods ({})", options.booking_seconds).c_str());
  add("max-body-size", number(options.max_body_bytes, "max-body-size", kMostBodyBytes),
      fmt::format("refuse a request of more bytes ({} MiB)", options.max_body_bytes >> 20).c_str());
  add("request-timeout", number(options.request_seconds, "request-timeout", kMostSeconds),
      fmt::format("seconds for a request to arrive ({})", options.request_seconds).c_str());
  add("health", text(options.health_address, "[ADDRESS:]PORT"),
      "also offer health and metrics alone there");
  add("keep", text(options.keep_folder, "FOLDER"), "keep the bookings there across restarts");
  add("read-only", flag(options.is_read_only, true), "let no client change anything");
  add("writer", po::value<Words>(&options.writers)->value_name("NAME"),
      "let only clients certified by such a name change things");
  add("tls-cert", text(options.tls_certificate, "FILE"), "serve HTTPS with this certificate");
  add("tls-key", text(options.tls_key, "FILE"), "and this key");
  add("tls-client-ca", text(options.tls_client_authority, "FILE"),
      "admit only clients that this authority certified");
  return all;
}

/// Refuses the options that would have no effect.
void check_service(const service::Options& options, const po::variables_map& given) {
  const auto refuse = [&](std::initializer_list<const char*> names, std::string_view cause) {
    for (const char* const name : names) {
      if (given.count(name) != 0) throw Error(fmt::format("--{} {}", name, cause));
    }
  };
  if (options.kubeconfig.empty()) refuse({"kubeconfig"}, "needs a file");
  if (options.kubeconfig.empty()) refuse({"context"}, "needs --kubeconfig");
  if (options.address.empty()) {
    refuse({"serve"}, "needs a port");
    refuse({"in-cluster", "booking-timeout", "max-body-size", "tls-cert", "tls-key",
            "tls-client-ca", "request-timeout", "health", "read-only", "writer", "schedule",
            "dry-run", "lease-namespace", "lease-duration", "keep"},
           "needs --serve");
    if (options.follows_a_cluster()) {
      refuse({"grug", "load-file", "load-format", "pods"}, "does not go with --kubeconfig");
    }
    return;
  }
  refuse({"execute", "json", "test-output", "graph-output"}, "does not go with --serve");
  if (options.tls_certificate.empty()) refuse({"tls-cert"}, "needs a file");
  if (options.tls_client_authority.empty()) refuse({"tls-client-ca"}, "needs a file");
  if (options.tls_client_authority.empty()) refuse({"writer"}, "needs --tls-client-ca");
  if (options.is_read_only) refuse({"writer"}, "does not go with --read-only");
  if (options.keep_folder.empty()) refuse({"keep"}, "needs a folder");
  if (options.health_address.empty()) refuse({"health"}, "needs a port");
  if (options.lease_namespace.empty()) refuse({"lease-namespace"}, "needs a name");
  if (options.scheduler_name.empty()) {
    refuse({"schedule"}, "needs a name");
    refuse({"dry-run", "lease-namespace", "lease-duration"}, "needs --schedule");
  }
  if (options.is_in_cluster) refuse({"kubeconfig"}, "does not go with --in-cluster");
  if (options.follows_a_cluster()) {
    refuse({"grug", "load-file", "load-format", "pods", "queues", "resume", "keep"},
           "does not go with a cluster that is followed");
  } else {
    refuse({"booking-timeout", "schedule"}, "needs --kubeconfig or --in-cluster");
  }
}

po::options_description describe(Options& options, std::string& grug) {
  po::options_description machine("The machine", 80, 46);
  machine.add_options()("grug,G", text(grug, "FILE"), "load a GRUG recipe");
  machine.add_options()("load-file,L", text(options.site.load_file, "FILE"),
                        "load a machine, or a folder of Kubernetes objects; - is standard input");
  add_site_options(SiteOption::kMachine, options.site, machine);
  po::options_description kubernetes("Kubernetes, with -L NODES", 80, 46);
  add_site_options(SiteOption::kKubernetes, options.site, kubernetes);
  po::options_description slurm("Slurm, with -L slurm.conf", 80, 46);
  add_site_options(SiteOption::kSlurm, options.site, slurm);
  po::options_description matching("Matching", 80, 46);
  add_site_options(SiteOption::kMatching, options.site, matching);

  po::options_description running("Input and output", 80, 46);
  auto add_running = running.add_options();
  add_running("execute", po::value(&options.scripts)->value_name("SCRIPT"),
              "or -e SCRIPT: run a file of commands, or commands joined by ;");
  add_running("elapse-time,e", flag(options.shows_times, true), "print times and visit counts");
  add_running("json", flag(options.json, true), "answer each command with one line of JSON");
  add_running("test-output,t", text(options.test_output, "FILE"), "write results to this file");
  add_running("graph-output,o", text(options.graph_output, "BASE"),
              "on exit, write the graph to BASE.FORMAT");
  add_running("graph-format,g", text(options.graph_format, "FORMAT"),
              fmt::format("{}; by default dot", fmt::join(graph_format_names(), ", ")).c_str());
  add_running("disable-prompt,d", flag(options.has_prompt, false), "print no prompt");
  add_running("help,h", "print this help");
  add_running("version", "print the version");

  po::options_description all;
  all.add(machine)
      .add(kubernetes)
      .add(slurm)
      .add(matching)
      .add(running)
      .add(describe_service(options.service));
  return all;
}

/// Settles the two meanings of -e, and lets `--option=` give an empty value.
Words disambiguate(const Words& arguments) {
  Words plain;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    const bool value_follows = i + 1 < arguments.size() && !arguments[i + 1].starts_with('-');
    if ((word == "-e" || word == "-de") && value_follows) {
      if (word == "-de") plain.emplace_back("-d");
      plain.emplace_back("--execute");
    } else if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      plain.push_back(word.substr(0, word.size() - 1));
      plain.emplace_back();
    } else {
      plain.push_back(word);
    }
  }
  return plain;
}

[[noreturn]] void reject_unknown(const std::string& option, const po::options_description& all) {
  Words names;
  for (const auto& known : all.options()) names.push_back("--" + known->long_name());
  const std::vector<std::string_view> views(names.begin(), names.end());
  const std::string typed = option.substr(0, option.find('='));
  const std::string hint = typed.size() > 2 ? did_you_mean(typed, views) : "";
  throw Error(fmt::format("unknown option '{}'{}", typed, hint.empty() ? "; see --help" : hint));
}

}  // namespace

Options parse_options(const Words& arguments) {
  Options options;
  std::string grug;
  const po::options_description all = describe(options, grug);
  po::variables_map given;
  try {
    const po::parsed_options parsed =
        po::command_line_parser(disambiguate(arguments)).options(all).run();
    for (const po::option& option : parsed.options) {
      if (option.position_key < 0) continue;
      throw Error(fmt::format("unexpected argument '{}'; a machine is loaded with -L FILE",
                              option.value.front()));
    }
    po::store(parsed, given);
    po::notify(given);
  } catch (const po::unknown_option& error) {
    reject_unknown(error.get_option_name(), all);
  } catch (const po::error& error) {
    throw Error(fmt::format("{}; see --help", error.what()));
  }

  if (given.count("help") != 0) {
    std::ostringstream help;
    help << kUsage << note_on_examples() << all;
    options.information = help.str();
  } else if (given.count("version") != 0) {
    options.information = fmt::format("resource-query {}\n", kVersion);
  }
  if (given.count("grug") != 0) {
    if (given.count("load-file") != 0) throw Error("-G and -L each load a machine; give only one");
    if (!options.site.load_format.empty() && options.site.load_format != "grug") {
      throw Error(fmt::format("-G loads GRUG, not {}; use -L", options.site.load_format));
    }
    options.site.load_file = grug;
    options.site.load_format = "grug";
  }
  if (options.site.load_file.empty() && given.count("grug") + given.count("load-file") != 0) {
    throw Error("the name of the machine's file is empty");
  }
  check("--graph-format (-g)",
        [&] { check_choice("format", options.graph_format, graph_format_names()); });
  check_service(options.service, given);
  return options;
}

}  // namespace rq
