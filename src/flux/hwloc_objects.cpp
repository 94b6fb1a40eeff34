// Runs libhwloc in a child process. It trusts its XML, so an inconsistent file can end in a failed
// assertion or a null pointer; it also prints its complaints itself, and takes its settings from
// the environment. The child sends back a list of fields, each ended by a NUL: what libhwloc
// printed, then those of every object. kComplete follows them.
#include <fcntl.h>
#include <hwloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/split.hpp"
#include "flux/hwloc.hpp"

namespace rq {
namespace {

constexpr std::size_t kFieldsPerObject = 6;
constexpr std::string_view kComplete = "complete";
constexpr unsigned kMaxSeconds = 20;

const char* type_of(hwloc_obj_t object) {
  if (object->type == HWLOC_OBJ_OS_DEVICE) {
    if (object->attr->osdev.type == HWLOC_OBJ_OSDEV_BLOCK) return "Block";
    if (object->attr->osdev.type == HWLOC_OBJ_OSDEV_GPU) return "GPU";
    if (object->attr->osdev.type == HWLOC_OBJ_OSDEV_COPROC) return "CoProc";
  }
  return hwloc_obj_type_string(object->type);
}

void append_subtree(hwloc_topology_t topology, hwloc_obj_t object, int depth, std::string& out) {
  const auto add = [&](const char* field) { out.append(field ? field : "").push_back('\0'); };
  const auto info = [&](const char* key) { return hwloc_obj_get_info_by_name(object, key); };
  add(std::to_string(depth).c_str());
  add(type_of(object));
  add(std::to_string(object->logical_index).c_str());
  add(object->type == HWLOC_OBJ_MACHINE ? info("HostName") : object->name);
  add(hwloc_obj_type_is_cache(object->type) ? std::to_string(object->attr->cache.size).c_str()
                                            : info("Size"));
  add(info("LinuxDeviceID"));
  for (hwloc_obj_t child = nullptr; (child = hwloc_get_next_child(topology, object, child));) {
    append_subtree(topology, child, depth + 1, out);
  }
}

/// Those of a program that embeds us would take a crash here for its own, or hold off the alarm.
void forget_signal_handlers() {
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

[[noreturn]] void run_child(const std::string& xml, int pipe) noexcept {
  dup2(pipe, STDERR_FILENO);
  const rlimit no_core_file = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  forget_signal_handlers();
  alarm(kMaxSeconds);
  // The plugins probe hardware, which we never do, and take longer to load than a file to read.
  setenv("HWLOC_PLUGINS_PATH", "", 1);
  setenv("HWLOC_LIBXML", "0", 1);
  setenv("HWLOC_THISSYSTEM", "0", 1);
  setenv("HWLOC_XML_VERBOSE", "1", 1);

  // Without a buffer that it has accepted, hwloc_topology_load would describe this machine.
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0 ||
      hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT) != 0 ||
      hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_STRUCTURE) != 0 ||
      hwloc_topology_set_icache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE) != 0 ||
      hwloc_topology_set_xmlbuffer(topology, xml.c_str(), static_cast<int>(xml.size() + 1)) != 0 ||
      hwloc_topology_load(topology) != 0) {
    _exit(1);
  }
  std::string reply(1, '\0');
  append_subtree(topology, hwloc_get_root_obj(topology), 0, reply);
  reply += kComplete;
  for (std::string_view rest = reply; !rest.empty();) {
    const ssize_t written = write(pipe, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) break;
    if (written > 0) rest.remove_prefix(written);
  }
  _exit(0);
}

/// All that the child sent, which is cut short if it died.
std::string ask_child(const std::string& xml, const std::string& file) {
  const auto cannot_start = [&](int fault) {
    return Error(file, 0, std::string("cannot start libhwloc: ") + std::strerror(fault));
  };
  std::array<int, 2> ends = {};
  // A program that another thread starts meanwhile must not keep the pipe open.
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw cannot_start(errno);
  const pid_t child = fork();
  const int fault = errno;
  if (child == 0) run_child(xml, ends[1]);
  close(ends[1]);

  std::string reply;
  std::array<char, 16384> buffer;
  for (ssize_t got = 0; (got = read(ends[0], buffer.data(), buffer.size())) != 0;) {
    if (got < 0 && errno != EINTR) break;
    if (got > 0) reply.append(buffer.data(), got);
  }
  close(ends[0]);
  if (child < 0) throw cannot_start(fault);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return reply;
}

/// The first line that says something of the file, without libhwloc's frame and prefixes.
std::string first_complaint(std::string_view printed) {
  while (!printed.empty()) {
    std::string_view line = take_until(printed, '\n');
    line.remove_prefix(std::min(line.size(), line.find_first_not_of("* ")));
    for (const std::string_view prefix : {"xmlbuffer: ", "hwloc/xml: ", "hwloc: "}) {
      if (line.starts_with(prefix)) line.remove_prefix(prefix.size());
    }
    if (line.find("Assertion") != std::string_view::npos) break;
    if (!line.empty() && !line.starts_with("ignoring unknown")) return std::string(line);
  }
  return "";
}

}  // namespace

std::vector<HwlocObject> read_hwloc_objects(const Input& input, Warnings& warnings) {
  const std::string xml = plain_hwloc_xml(input);
  if (xml.size() >= std::numeric_limits<int>::max()) {
    throw Error(input.name, 0, "the file is too large for libhwloc");
  }
  const std::string reply = ask_child(xml, input.name);
  std::string_view rest = reply;
  const auto field = [&] { return std::string(take_until(rest, '\0')); };
  const std::string complaint = first_complaint(field());
  if (std::ranges::count(rest, '\0') % kFieldsPerObject != 0 || !rest.ends_with(kComplete)) {
    throw Error(input.name, 0,
                "libhwloc cannot read this topology: " +
                    (complaint.empty() ? "its objects are incomplete or inconsistent" : complaint));
  }
  if (!complaint.empty()) {
    warnings.push_back(Error::located(input.name, 0, "libhwloc: " + complaint));
  }

  std::vector<HwlocObject> objects;
  while (rest.find('\0') != std::string_view::npos) {
    objects.push_back({.depth = parse_as<std::size_t>(field()).value(),
                       .type = field(),
                       .logical_index = parse_integer(field()).value(),
                       .name = field(),
                       .size = field(),
                       .device_id = field()});
  }
  return objects;
}

}  // namespace rq
