// Kinds in the wrong letter case, and objects that share a name.
#include "kube/catalog.hpp"
#include "t/kubernetes/session.hpp"

namespace rq::test {
namespace {

TEST(Kinds, InAnotherLetterCaseAreErrors) {
  const auto of_kind = [](Text version, Text kind) {
    return object(version, kind, "name: x", "spec: {}");
  };
  const std::string cause = "' is in the wrong letter case; ";
  expect_has(on_three(of_kind("v1", "node"), "show", {}),
             ":4: the kind 'node" + cause + "write 'Node'");
  expect_has(on_three("--- {kind: list, items: []}\n", "show", {}), "'list" + cause);
  expect_has(checked(of_kind("apps/v1", "deployment")), cause + "write 'Deployment'");
  expect_has(checked(of_kind("scheduling.x-k8s.io/v1alpha1", "Podgroup")), "write 'PodGroup'");
  expect_has(session("--pods a", "show", {of_kind("v1", "POD")}), cause + "write 'Pod'");
  expect_has(session("--objects a", "show", {of_kind("resource.k8s.io/v1", "deviceclass")}),
             "a:1: the kind 'deviceclass" + cause);
  EXPECT_EQ(on_three(of_kind("example.com/v1", "node"), "show", {}).find(cause), std::string::npos);
}

kube::Catalog catalog_declaring(Text objects) {
  kube::Catalog catalog;
  Warnings warnings;
  catalog.add_file(Input{"objects", objects}, warnings);
  return catalog;
}

TEST(StorageObjects, ThatAreDeclaredAgainKeepNothingOfTheOld) {
  const auto storage = [](Text kind, Text metadata, Text rest) {
    return object("storage.k8s.io/v1", kind, metadata, rest);
  };
  const auto storage_class = [&](Text name, Text year, Text is_default) {
    return storage("StorageClass",
                   "name: " + name + ", creationTimestamp: '" + year +
                       "', annotations: {storageclass.kubernetes.io/is-default-class: '" +
                       is_default + "'}",
                   "provisioner: p");
  };
  const auto default_of = [](Text objects) {
    return catalog_declaring(objects).storage.default_class;
  };
  const std::string both =
      storage_class("new", "2025", "true") + storage_class("old", "2024", "true");
  EXPECT_EQ(default_of(both), "new");
  const std::string demoted = both + storage_class("new", "2025", "false");
  EXPECT_EQ(default_of(demoted), "old");
  EXPECT_EQ(default_of(demoted + storage_class("old", "2024", "false")), "");

  const std::string driver = storage("CSIDriver", "name: d", "spec: {storageCapacity: true}");
  EXPECT_EQ(catalog_declaring(driver).storage.drivers_with_capacity.size(), 1U);
  EXPECT_TRUE(catalog_declaring(driver + storage("CSIDriver", "name: d", "spec: {}"))
                  .storage.drivers_with_capacity.empty());

  const std::string limited =
      storage("CSINode", "name: n", "spec: {drivers: [{name: d, allocatable: {count: 1}}]}");
  EXPECT_EQ(catalog_declaring(limited).storage.attach_limits.size(), 1U);
  EXPECT_TRUE(catalog_declaring(limited + storage("CSINode", "name: n", "spec: {drivers: []}"))
                  .storage.attach_limits.empty());
}

}  // namespace
}  // namespace rq::test
