// No two pods on a node may have the same host port.
#include <fmt/core.h>

#include <algorithm>

#include "kube/filter/rule.hpp"

namespace rq::kube {

void read_host_ports(const Field& spec, Pod& pod) {
  const bool has_host_network = spec["hostNetwork"].is_true();
  const auto read = [&](const Field& container) {
    container["ports"].for_each_item([&](const Field& port) {
      Amount number = port["hostPort"].count(0);
      if (number == 0 && has_host_network) number = port["containerPort"].count(0);
      if (number == 0) return;
      const std::string_view address = port["hostIP"].text();
      pod.ports.push_back({number, std::string(port["protocol"].choice({"TCP", "UDP", "SCTP"})),
                           std::string(address == "0.0.0.0" ? "" : address)});
    });
  };
  spec["initContainers"].for_each_item([&](const Field& container) {
    if (container["restartPolicy"].text() == "Always") read(container);
  });
  spec["containers"].for_each_item(read);
}

bool ports_clash(std::span<const HostPort> some, std::span<const HostPort> others) {
  const auto clash = [](const HostPort& a, const HostPort& b) {
    return a.number == b.number && a.protocol == b.protocol &&
           (a.address == b.address || a.address.empty() || b.address.empty());
  };
  return std::ranges::find_first_of(some, others, clash) != some.end();
}

void prepare_host_ports(Scene& scene) {
  for (const HostPort& port : scene.pod.ports) {
    const auto make = [&] {
      const auto has_it = [port](const Pod& other) { return ports_clash({&port, 1}, other.ports); };
      return Tally{has_it, scene.index.each_node()};
    };
    const std::string name = fmt::format("port {}/{}", port.number, port.protocol);
    scene.keep_from(scene.index.tally(name + port.address, "", make),
                    fmt::format("with the host {} in use", name));
  }
}

}  // namespace rq::kube
