#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "site/load.hpp"
#include "t/support/refusal.hpp"

namespace rq {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// An object on a line of its own, whose processors are the bits of one hexadecimal digit.
std::string object(const std::string& type, char cpus, const std::string& attributes,
                   const std::string& content = "") {
  const std::string set = std::string("'0x") + cpus + "'";
  return "\n<object cpuset=" + set + " complete_cpuset=" + set +
         " nodeset='0x1' complete_nodeset='0x1' type='" + type + "' " + attributes + ">" + content +
         "</object>";
}

std::string info(const std::string& name, const std::string& value) {
  return "<info name='" + name + "' value='" + value + "'/>";
}

std::string device(int type, const std::string& name, const std::string& content = "") {
  return "<object type='OSDev' name='" + name + "' osdev_type='" + std::to_string(type) + "'>" +
         content + "</object>";
}
constexpr int kBlock = 0, kDisplay = 1, kNetwork = 2, kCoprocessor = 5;

std::string card(int bus, const std::string& devices) {
  return "<object type='PCIDev' pci_busid='0000:0" + std::to_string(bus) +
         ":00.0' pci_type='0302 [10de:0001] [10de:0001] a1'>" + devices + "</object>";
}

/// One socket with two caches of two cores each.
std::string machine(const std::string& host, const std::string& devices = "") {
  const auto core = [](char cpus, int index) {
    const std::string number = "os_index='" + std::to_string(index) + "'";
    return object("Core", cpus, number, object("PU", cpus, number));
  };
  const std::string cache = "cache_size='2097152' depth='2' cache_type='0'";
  const std::string socket = object("NUMANode", 'f', "os_index='0' local_memory='4096'") +
                             object("L2Cache", '3', cache, core('1', 0) + core('2', 1)) +
                             object("L2Cache", 'c', cache, core('4', 2) + core('8', 3)) + devices;
  return "<?xml version='1.0'?><!-- a <graphml> it is not --><topology version='2.0'>" +
         object("Machine", 'f', "allowed_cpuset='0xf' allowed_nodeset='0x1'",
                (host.empty() ? "" : info("HostName", host)) + object("Package", 'f', "", socket)) +
         "</topology>";
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

class Hwloc : public testing::Test {
 protected:
  void load(const std::string& text) { graph = load_graph({"n.xml", text}, "", options, warnings); }

  std::string error(const std::string& text) {
    return refusal([&] { load(text); });
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (VertexId v = 0; v < graph.size(); ++v) all.push_back(graph.name(v));
    return all;
  }

  LoadOptions options;
  Warnings warnings;
  Graph graph;
};

TEST_F(Hwloc, MakesAVertexForEachObjectParentsFirst) {
  load(machine("elm7"));
  EXPECT_THAT(names(),
              ElementsAre("cluster0", "elm7", "socket0", "L2cache0", "core0", "pu0", "core1", "pu1",
                          "L2cache1", "core2", "pu2", "core3", "pu3", "numanode0"));
  EXPECT_EQ(graph.path(kContainment, 10), "/cluster0/elm7/socket0/L2cache1/core2/pu2");
  EXPECT_EQ(graph.type_name(graph.type(3)), "cache");
  EXPECT_EQ(graph.kind(3).size, 2048);
  EXPECT_EQ(graph.rank(1), 0);
  EXPECT_EQ(graph.rank(4), -1);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Hwloc, TheHostNameGivesBasenameAndId) {
  const auto node = [&](const std::string& host) {
    load(machine(host));
    return graph.name(1) + " " + graph.kind(1).basename + " " + std::to_string(graph.id(1));
  };
  EXPECT_EQ(node("elm007"), "elm007 elm 7");
  EXPECT_EQ(node("r1n2"), "r1n2 r1n 2");
  EXPECT_EQ(node("elm1.example"), "elm1.example elm1.example -1");
  EXPECT_EQ(node("a&amp;&quot;>b"), "a&\">b a&\">b -1");
  EXPECT_EQ(node("n99999999999999999999"), "n99999999999999999999 n99999999999999999999 -1");
}

TEST_F(Hwloc, WithoutAHostNameThereIsNoNode) {
  load(machine(""));
  EXPECT_EQ(graph.path(kContainment, 1), "/cluster0/socket0");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("no HostName")));
}

TEST_F(Hwloc, TheAllowlistMovesChildrenUp) {
  options.allowlist = {"node", "core"};
  load(machine("elm7"));
  EXPECT_THAT(names(), ElementsAre("cluster0", "elm7", "core0", "core1", "core2", "core3"));
  EXPECT_EQ(graph.path(kContainment, 5), "/cluster0/elm7/core3");
  for (const char* name : {"cache", "L2cache"}) {
    options.allowlist = {name};
    load(machine("elm7"));
    EXPECT_THAT(names(), ElementsAre("cluster0", "L2cache0", "L2cache1"));
  }
}

TEST_F(Hwloc, GpusTakeTheirRuntimesNumbers) {
  options.allowlist = {"socket", "gpu"};
  load(machine("elm7", card(1, device(kCoprocessor, "cuda3") + device(kDisplay, "nvml3")) +
                           card(2, device(kCoprocessor, "opencl1d5")) +
                           card(3, device(kDisplay, "rsmi2")) +
                           card(4, device(kCoprocessor, "ve9"))));
  EXPECT_THAT(names(), ElementsAre("cluster0", "socket0", "gpu3", "gpu5", "gpu2", "gpu4"));
  EXPECT_EQ(graph.path(kContainment, 2), "/cluster0/socket0/gpu3");
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Hwloc, ACardCountsOnceHoweverManyRuntimesListIt) {
  options.allowlist = {"gpu"};
  const auto gpus = [&](const std::string& devices) {
    load(machine("elm7", devices));
    std::string text;
    for (VertexId v = 1; v < graph.size(); ++v) text += graph.name(v) + " ";
    return text;
  };
  const auto coprocessor = [](const char* name) { return device(kCoprocessor, name); };
  const auto display = [](const char* name) { return device(kDisplay, name); };

  EXPECT_EQ(gpus(card(1, display("nvml7") + coprocessor("opencl0d5") + coprocessor("cuda1")) +
                 card(2, coprocessor("cuda0") + coprocessor("opencl0d4"))),
            "gpu1 gpu0 ");
  EXPECT_EQ(gpus(card(1, coprocessor("opencl0d0") + display("rsmi2"))), "gpu2 ");
  EXPECT_EQ(gpus(card(1, coprocessor("opencl0d3") + coprocessor("opencl1d3"))), "gpu3 ");
  EXPECT_EQ(gpus(card(1, display("card0") + display("nvml6")) + card(2, display("card1"))),
            "gpu6 ");
  EXPECT_EQ(
      gpus(card(1, coprocessor("opencl0d1") +
                       device(kCoprocessor, "ze1", coprocessor("ze1.0") + coprocessor("ze1.1")))),
      "gpu1 ");
  // Partitions count, though the first runtime sees the card whole.
  EXPECT_EQ(gpus(card(1, coprocessor("opencl0d0") + display("rsmi0") + display("rsmi1")) +
                 card(2, display("rsmi2") + coprocessor("opencl0d2") + display("rsmi3") +
                             coprocessor("opencl0d3"))),
            "gpu0 gpu1 gpu2 gpu3 ");
  EXPECT_THAT(warnings, IsEmpty());

  EXPECT_EQ(gpus(coprocessor("cuda0") + coprocessor("cuda1") + display("nvml0")), "gpu0 gpu1 ");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("only those named 'cuda' count")));
  warnings.clear();
  EXPECT_EQ(gpus(card(1, coprocessor("cuda0")) + card(2, display("rsmi0"))), "gpu0 gpu0 ");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'cuda0' and 'rsmi0' are two gpus with one id"),
                                    HasSubstr("the path /cluster0/gpu0")));
}

TEST_F(Hwloc, BlockDevicesAreStorage) {
  options.allowlist = {"storage"};
  load(machine("elm7",
               device(kNetwork, "eth0") +
                   device(kBlock, "sda", info("Size", "500107608") + info("LinuxDeviceID", "8:0")) +
                   device(kBlock, "sr0")));
  ASSERT_THAT(names(), ElementsAre("cluster0", "storage1"));
  EXPECT_EQ(graph.kind(1).size, 500);
  EXPECT_EQ(graph.properties(1), (Properties{{"LinuxDeviceID", "8:0"}}));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'sr0' has no Size")));
  EXPECT_THAT(error(machine("elm7", device(kBlock, "sda", info("Size", "big")))),
              HasSubstr("'sda' has the size 'big'"));
}

TEST_F(Hwloc, ProcessorsThatAreNotAllowedAreLeftOut) {
  options.allowlist = {"core"};
  load(replaced(machine("elm7"), "allowed_cpuset='0xf'", "allowed_cpuset='0xc'"));
  EXPECT_THAT(names(), ElementsAre("cluster0", "core0", "core1"));
}

TEST_F(Hwloc, BadXmlNamesItsLine) {
  const std::string good = machine("elm7");
  EXPECT_THAT(error(replaced(good, "'Package'", "'Package")), HasSubstr("bad XML"));
  EXPECT_EQ(error(replaced(good, "'Package'", "'Parcel'")),
            "n.xml:3: unknown object type 'Parcel'");
  EXPECT_EQ(error(replaced(good, " cpuset='0x3'", "")), "n.xml:5: L2Cache object has no 'cpuset'");
  EXPECT_THAT(error(replaced(good, "'0x3'", "'three'")), HasSubstr(":5: cpuset 'three' is not a"));
  EXPECT_EQ(error("<topology/>"), "n.xml:1: <topology> has no <object>");

  std::string deep;
  for (int i = 0; i < 1000; ++i) deep = "<object type='Misc'>" + deep.append("</object>");
  EXPECT_THAT(error(machine("elm7", deep)), HasSubstr("nested more than"));
}

TEST_F(Hwloc, WhatLibhwlocRefusesOrDiesOfIsAnError) {
  const std::string good = machine("elm7");
  const auto cannot_read = HasSubstr("n.xml: libhwloc cannot read this topology: ");
  EXPECT_THAT(error(replaced(good, "version='2.0'", "version='9.0'")), cannot_read);
  EXPECT_THAT(error(replaced(good, "complete_cpuset='0x1'", "")), cannot_read);
  EXPECT_THAT(error("<topology version='2.0'><object type='Machine' cpuset='0x1' nodeset='0x1'/>"
                    "</topology>"),
              cannot_read);
}

TEST_F(Hwloc, TheLimitOnVerticesHolds) {
  options.max_vertices = 13;
  EXPECT_THAT(error(machine("elm7")), HasSubstr("--max-vertices"));
}

}  // namespace
}  // namespace rq
