#include "slurm/sbatch.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/spelling.hpp"
#include "base/split.hpp"

namespace rq::slurm {
namespace {

using Text = std::string_view;

struct SbatchOption {
  enum Takes { kNothing, kValue, kMaybe };

  Text name;
  char letter;
  Takes takes;
  /// Null if it has no bearing on where or when the job runs.
  void (*set)(JobOptions& options, Text value) = nullptr;
};

/// Thrown by an option that bears on scheduling, and is not followed.
struct NotFollowed {};

void unfollowed(JobOptions& /*options*/, Text /*value*/) { throw NotFollowed(); }

template <Amount JobShape::*kMember, Amount kMost = kMaxCpusOfNode>
void set_count(JobOptions& options, Text value) {
  options.shape.*kMember = parse_count(value, 1, kMost);
}

template <bool JobShape::*kMember>
void set_flag(JobOptions& options, Text /*value*/) {
  options.shape.*kMember = true;
}

template <Memory::Per kPer>
void set_memory(JobOptions& options, Text value) {
  Memory& memory = options.shape.memory;
  const Amount mib = parse_mib(value);
  if (memory.per != Memory::kUnset && memory.per != kPer) {
    throw Error("--mem, --mem-per-cpu and --mem-per-gpu exclude each other");
  }
  memory = {mib == 0 ? Memory::kNode : kPer, mib};
}

void set_nodes(JobOptions& options, Text value) {
  if (value.find_first_of(",:") != Text::npos) throw NotFollowed();
  const bool is_range = value.find('-') != Text::npos;
  const auto count = [](Text text) { return std::min(parse_limit_count(text), kMaxCount); };
  JobShape& shape = options.shape;
  shape.min_nodes = shape.max_nodes = count(take_until(value, '-'));
  if (is_range) shape.max_nodes = count(value);
  if (shape.max_nodes < shape.min_nodes) throw Error("the range of nodes runs backwards");
  if (shape.max_nodes == 0) throw NotFollowed();
}

/// "[TYPE:]COUNT"
Gres gpus_in(Text value) {
  if (value.find(',') != Text::npos) throw NotFollowed();
  const std::size_t colon = value.rfind(':');
  return {"gpu", std::string(colon == Text::npos ? "" : value.substr(0, colon)),
          parse_count(value.substr(colon + 1), 0, kMaxCount / 2)};
}

template <Amount JobShape::*kMember>
void set_gpus(JobOptions& options, Text value) {
  const Gres gpus = gpus_in(value);
  options.shape.*kMember = gpus.count;
  if (!gpus.type.empty()) options.shape.gpu_type = gpus.type;
}

void set_gpus_per_node(JobOptions& options, Text value) {
  std::vector<Gres>& list = options.shape.gres_per_node;
  std::erase_if(list, [](const Gres& gres) { return gres.name == "gpu"; });
  for (const Text item : split(value, ",")) list.push_back(gpus_in(item));
}

void set_hint(JobOptions& options, Text value) {
  constexpr Text kHints[] = {"nomultithread", "multithread", "compute_bound", "memory_bound"};
  const std::size_t hint = check_choice("hint", lower_case(value), kHints);
  options.shape.threads_per_core = hint == 0 ? 1 : 0;
  if (hint > 1) throw NotFollowed();
}

void set_exclusive(JobOptions& options, Text value) {
  constexpr Text kKinds[] = {"user", "mcs", "topo"};
  if (value.empty()) return set_flag<&JobShape::is_exclusive>(options, value);
  check_choice("kind", value, kKinds);
  throw NotFollowed();
}

Time time_limit_in(Text value) {
  const Time limit = parse_minutes(value);
  return limit == 0 ? kForever : limit;
}

/// A text that is checked now, and read again when the job is submitted.
template <auto kCheck>
std::string checked(Text value) {
  kCheck(value);
  return std::string(value);
}

using enum SbatchOption::Takes;

constexpr SbatchOption kSbatchOptions[] = {
    {"account", 'A', kValue, [](JobOptions& o, Text v) { o.account = lower_case(v); }},
    {"array", 'a', kValue, [](JobOptions& o, Text v) { o.array = checked<parse_array>(v); }},
    {"begin", 'b', kValue,
     [](JobOptions& o, Text v) {
       parse_begin(v, 0);
       o.begin = v;
     }},
    {"constraint", 'C', kValue, [](JobOptions& o, Text v) { o.shape.constraint = v; }},
    {"contiguous", 0, kNothing, set_flag<&JobShape::is_contiguous>},
    {"cpus-per-gpu", 0, kValue, set_count<&JobShape::cpus_per_gpu>},
    {"cpus-per-task", 'c', kValue, set_count<&JobShape::cpus_per_task>},
    {"dependency", 'd', kValue,
     [](JobOptions& o, Text v) { o.dependency = checked<parse_dependency>(v); }},
    {"distribution", 'm', kValue,
     [](JobOptions&, Text v) {
       if (v.starts_with("arbitrary") || v.starts_with("plane")) throw NotFollowed();
     }},
    {"exclude", 'x', kValue,
     [](JobOptions& o, Text v) { o.shape.exclude = checked<expand_hosts>(v); }},
    {"exclusive", 0, kMaybe, set_exclusive},
    {"gpus", 'G', kValue, set_gpus<&JobShape::gpus>},
    {"gpus-per-node", 0, kValue, set_gpus_per_node},
    {"gpus-per-task", 0, kValue, set_gpus<&JobShape::gpus_per_task>},
    {"gres", 0, kValue,
     [](JobOptions& o, Text v) {
       const std::vector<Gres> earlier = std::exchange(o.shape.gres_per_node, parse_gres(v));
       if (std::ranges::count(o.shape.gres_per_node, "gpu", &Gres::name) > 0) return;
       std::ranges::copy_if(earlier, std::back_inserter(o.shape.gres_per_node),
                            [](const Gres& gres) { return gres.name == "gpu"; });
     }},
    {"gres-flags", 0, kValue,
     [](JobOptions&, Text v) {
       if (v != "disable-binding") throw NotFollowed();
     }},
    {"hint", 0, kValue, set_hint},
    {"hold", 'H', kNothing, [](JobOptions& o, Text) { o.is_held = true; }},
    {"job-name", 'J', kValue, [](JobOptions& o, Text v) { o.name = v; }},
    {"licenses", 'L', kValue,
     [](JobOptions& o, Text v) {
       if (v.find_first_of("@|") != Text::npos) throw NotFollowed();
       o.licenses = parse_licenses(v);
     }},
    {"mem", 0, kValue, set_memory<Memory::kNode>},
    {"mem-per-cpu", 0, kValue, set_memory<Memory::kCpu>},
    {"mem-per-gpu", 0, kValue, set_memory<Memory::kGpu>},
    {"mincpus", 0, kValue, set_count<&JobShape::min_cpus_per_node>},
    {"nice", 0, kMaybe,
     [](JobOptions& o, Text v) {
       o.nice = v.empty() ? 100 : parse_count(v, -kMaxCount / 2, kMaxCount / 2);
     }},
    {"no-requeue", 0, kNothing, [](JobOptions& o, Text) { o.requeues = false; }},
    {"nodelist", 'w', kValue,
     [](JobOptions& o, Text v) {
       if (v.find('/') != Text::npos) throw NotFollowed();
       o.shape.nodelist = checked<expand_hosts>(v);
     }},
    {"nodes", 'N', kValue, set_nodes},
    {"ntasks", 'n', kValue, set_count<&JobShape::tasks, kMaxCount / 2>},
    {"ntasks-per-core", 0, kValue, set_count<&JobShape::tasks_per_core>},
    {"ntasks-per-gpu", 0, kValue, set_count<&JobShape::tasks_per_gpu>},
    {"ntasks-per-node", 0, kValue, set_count<&JobShape::tasks_per_node>},
    {"ntasks-per-tres", 0, kValue, set_count<&JobShape::tasks_per_gpu>},
    {"overcommit", 'O', kNothing, set_flag<&JobShape::overcommits>},
    {"oversubscribe", 's', kNothing, [](JobOptions& o, Text) { o.oversubscribes = true; }},
    {"partition", 'p', kValue, [](JobOptions& o, Text v) { o.partitions = parse_list(v); }},
    {"prefer", 0, kValue, [](JobOptions& o, Text v) { o.shape.prefer = v; }},
    {"qos", 'q', kValue,
     [](JobOptions& o, Text v) {
       if (v.find(',') != Text::npos) throw NotFollowed();
       o.qos = lower_case(v);
     }},
    {"requeue", 0, kNothing, [](JobOptions& o, Text) { o.requeues = true; }},
    {"reservation", 0, kValue,
     [](JobOptions& o, Text v) {
       if (v.find(',') != Text::npos) throw NotFollowed();
       o.reservation = v;
     }},
    {"spread-job", 0, kNothing, set_flag<&JobShape::spreads>},
    {"tasks-per-node", 0, kValue, set_count<&JobShape::tasks_per_node>},
    {"threads-per-core", 0, kValue, set_count<&JobShape::threads_per_core>},
    {"time", 't', kValue, [](JobOptions& o, Text v) { o.limit = time_limit_in(v); }},
    {"time-min", 0, kValue, [](JobOptions& o, Text v) { o.min_limit = time_limit_in(v); }},
    {"tmp", 0, kValue, [](JobOptions& o, Text v) { o.shape.tmp_disk = parse_mib(v); }},
    {"use-min-nodes", 0, kNothing, set_flag<&JobShape::uses_min_nodes>},

    {"batch", 0, kValue, unfollowed},
    {"bb", 0, kValue, unfollowed},
    {"bbf", 0, kValue, unfollowed},
    {"cluster", 0, kValue, unfollowed},
    {"cluster-constraint", 0, kValue, unfollowed},
    {"clusters", 'M', kValue, unfollowed},
    {"core-spec", 'S', kValue, unfollowed},
    {"cores-per-socket", 0, kValue, unfollowed},
    {"deadline", 0, kValue, unfollowed},
    {"extra-node-info", 'B', kValue, unfollowed},
    {"gid", 0, kValue, unfollowed},
    {"gpus-per-socket", 0, kValue, unfollowed},
    {"mcs-label", 0, kValue, unfollowed},
    {"nodefile", 'F', kValue, unfollowed},
    {"ntasks-per-socket", 0, kValue, unfollowed},
    {"priority", 0, kValue, unfollowed},
    {"reboot", 0, kNothing, unfollowed},
    {"segment", 0, kValue, unfollowed},
    {"sockets-per-node", 0, kValue, unfollowed},
    {"switches", 0, kValue, unfollowed},
    {"thread-spec", 0, kValue, unfollowed},
    {"tres-per-task", 0, kValue, unfollowed},
    {"uid", 0, kValue, unfollowed},

    {"acctg-freq", 0, kValue},
    {"chdir", 'D', kValue},
    {"comment", 0, kValue},
    {"container", 0, kValue},
    {"container-id", 0, kValue},
    {"cpu-freq", 0, kValue},
    {"delay-boot", 0, kValue},
    {"error", 'e', kValue},
    {"export", 0, kValue},
    {"export-file", 0, kValue},
    {"extra", 0, kValue},
    {"get-user-env", 0, kMaybe},
    {"gpu-bind", 0, kValue},
    {"gpu-freq", 0, kValue},
    {"ignore-pbs", 0, kNothing},
    {"input", 'i', kValue},
    {"kill-on-invalid-dep", 0, kValue},
    {"mail-type", 0, kValue},
    {"mail-user", 0, kValue},
    {"mem-bind", 0, kValue},
    {"network", 0, kValue},
    {"no-kill", 'k', kMaybe},
    {"oom-kill-step", 0, kMaybe},
    {"open-mode", 0, kValue},
    {"output", 'o', kValue},
    {"parsable", 0, kNothing},
    {"power", 0, kValue},
    {"profile", 0, kValue},
    {"propagate", 0, kMaybe},
    {"quiet", 'Q', kNothing},
    {"resv-ports", 0, kMaybe},
    {"signal", 0, kValue},
    {"stepmgr", 0, kNothing},
    {"test-only", 0, kNothing},
    {"tres-bind", 0, kValue},
    {"verbose", 'v', kNothing},
    {"wait", 'W', kNothing},
    {"wait-all-nodes", 0, kValue},
    {"wckey", 0, kValue},
    {"wrap", 0, kValue},
};

/// A name may be cut short for as long as it is the start of only one.
const SbatchOption& option_named(Text name) {
  std::vector<Text> known;
  std::vector<const SbatchOption*> longer;
  std::vector<Text> longer_names;
  for (const SbatchOption& option : kSbatchOptions) {
    if (option.name == name) return option;
    known.push_back(option.name);
    if (!option.name.starts_with(name)) continue;
    longer.push_back(&option);
    longer_names.push_back(option.name);
  }
  if (longer.size() == 1) return *longer.front();
  const std::string typed = quote_briefly("--" + std::string(name));
  if (longer.empty()) throw Error("sbatch has no option " + typed + did_you_mean(name, known));
  throw Error(fmt::format("{} could be --{}", typed, fmt::join(longer_names, " or --")));
}

/// As sbatch cuts a line: quotes and backslashes keep spaces, and '#' begins a comment.
std::vector<std::string> words_of(Text line) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < line.size() && (quote != 0 || line[at] != '#'); ++at) {
    const char c = line[at];
    if (quote == 0 && (c == ' ' || c == '\t')) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (c == '\\' && at + 1 < line.size()) {
      words.back() += line[++at];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw Error("a quote is not closed");
  return words;
}

class OptionReader {
 public:
  explicit OptionReader(JobOptions& options) : options_(options) {}

  void read(Text text, const std::string& file, int line) {
    place_ = Error::located(file, line, "");
    try {
      words_ = words_of(text);
      for (next_ = 0; next_ < words_.size() && !is_heterogeneous_;) read_word(words_[next_++]);
    } catch (const Error& error) {
      throw Error(place_ + error.what());
    }
  }

 private:
  void read_word(Text word) {
    if (word == "hetjob" || word == "packjob" || word == ":") {
      is_heterogeneous_ = true;
      options_.doubts.push_back({Doubt::kStart, place_ + "heterogeneous jobs are not followed"});
    } else if (word.starts_with("--") && word.size() > 2) {
      const std::size_t equals = word.find('=');
      apply(option_named(word.substr(2, equals - 2)),
            equals == Text::npos ? std::nullopt : std::optional(word.substr(equals + 1)));
    } else if (word.starts_with('-') && word.size() > 1) {
      read_letters(word.substr(1));
    } else {
      throw Error("expected an option, not " + quote_briefly(word));
    }
  }

  void read_letters(Text letters) {
    while (!letters.empty()) {
      const auto* const option =
          std::ranges::find(kSbatchOptions, letters[0], &SbatchOption::letter);
      if (option == std::end(kSbatchOptions) || letters[0] == 0) {
        throw Error("sbatch has no option " + quote_briefly(std::string{'-', letters[0]}));
      }
      letters.remove_prefix(1);
      const bool has_value = option->takes != kNothing && !letters.empty();
      apply(*option, has_value ? std::optional(std::exchange(letters, "")) : std::nullopt);
    }
  }

  void apply(const SbatchOption& option, std::optional<Text> value) {
    if (option.takes == kValue && !value && next_ < words_.size()) value = words_[next_++];
    if (option.takes != kMaybe && value.has_value() != (option.takes == kValue)) {
      throw Error(fmt::format("--{} {} value", option.name, value ? "takes no" : "needs a"));
    }
    try {
      if (option.set != nullptr) option.set(options_, value.value_or(""));
    } catch (const Error& error) {
      throw Error(fmt::format("--{}: {}", option.name, error.what()));
    } catch (const NotFollowed&) {
      options_.doubts.push_back(
          {Doubt::kEverything, fmt::format("{}--{}{}{} is not followed", place_, option.name,
                                           value ? "=" : "", value.value_or("").substr(0, 60))});
    }
  }

  JobOptions& options_;
  std::string place_;
  std::vector<std::string> words_;
  std::size_t next_ = 0;
  bool is_heterogeneous_ = false;
};

void read_directives(const Input& script, JobOptions& options) {
  if (!script.text.starts_with("#!")) {
    throw Error(script.name, 1, "sbatch needs #! and an interpreter on a script's first line");
  }
  OptionReader reader(options);
  int number = 0;
  for (Text rest = script.text; !rest.empty();) {
    const Text line = take_until(rest, '\n');
    const Text text = trim(line, " \t");
    ++number;
    if (!text.empty() && !text.starts_with('#')) return;
    if (line.starts_with("#SBATCH")) reader.read(line.substr(7), script.name, number);
    if ((line.starts_with("#PBS ") || line.starts_with("#BSUB ")) && options.doubts.empty()) {
      options.doubts.push_back(
          {Doubt::kEverything,
           Error::located(script.name, number,
                          "the directives of other schedulers are not followed")});
    }
  }
}

}  // namespace

bool is_batch_script(std::string_view text) {
  if (text.starts_with("#!") || text.starts_with("#SBATCH")) return true;
  return text.find_first_of("#\n ") == 0 && text.find("\n#SBATCH") != Text::npos;
}

JobOptions read_job_options(const Input* script, std::string_view typed) {
  JobOptions options{script != nullptr ? script->name : "--sbatch"};
  options.name = script != nullptr ? script->name.substr(script->name.rfind('/') + 1) : "sbatch";
  if (script != nullptr) read_directives(*script, options);
  // What is typed replaces the script's memory, of whichever kind.
  const Memory written = std::exchange(options.shape.memory, {});
  OptionReader(options).read(typed, "--sbatch", 0);
  if (options.shape.memory.per == Memory::kUnset) options.shape.memory = written;
  std::erase_if(options.shape.gres_per_node, [](const Gres& gres) { return gres.count == 0; });
  return options;
}

}  // namespace rq::slurm
