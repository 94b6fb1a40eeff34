#include "service/extender.hpp"

#include <fmt/core.h>

#include "io/document_builder.hpp"
#include "io/json_writer.hpp"
#include "kube/object.hpp"

namespace rq::service {
namespace {

Document parse_call(const Input& body) {
  if (!starts_like_json(body.text)) throw Error(body.name, 0, "expected a JSON object");
  return read_json(body, std::numeric_limits<std::size_t>::max());
}

}  // namespace

FilterCall::FilterCall(const Input& body) : document(parse_call(body)) {
  const kube::Field call = kube::root_of(document);
  pod = read_pod(call.required("Pod"));
  has_whole_nodes = !call["NodeNames"];
  if (has_whole_nodes) {
    if (!call["Nodes"]) call->fail("expected 'NodeNames' or 'Nodes'");
    call["Nodes"]["items"].for_each_item([&](const kube::Field& node) {
      offered.push_back(node.required("metadata").required("name").text());
    });
  } else {
    offered.reserve(call["NodeNames"]->items().size());
    for (const Value name : call["NodeNames"]->items()) offered.push_back(name.text());
  }
  std::erase(offered, "");
}

std::string FilterCall::error_reply(std::string_view cause) {
  std::string text;
  JsonWriter(text)
      .begin_object()
      .member("Error", fmt::format("{}{}", kRefusalMark, cause))
      .end_object();
  return text + '\n';
}

std::string FilterCall::reply(const Verdict& verdict) const {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  if (has_whole_nodes) {
    json.key("Nodes").begin_object().key("items").begin_array();
    if (!verdict.node.empty()) {
      json.begin_object().key("metadata").begin_object().member("name", verdict.node);
      json.end_object().end_object();
    }
    json.end_array().end_object();
  } else {
    json.key("NodeNames").begin_array();
    if (!verdict.node.empty()) json.value(verdict.node);
    json.end_array();
  }
  // Evicting pods for one member would not make room for a gang.
  json.key("FailedAndUnresolvableNodes").begin_object();
  if (verdict.node.empty()) {
    std::string reason;
    JsonWriter(reason).value(verdict.refusal);
    for (const std::string_view node : offered) json.key(node).raw(reason);
  }
  // After a plain refusal the scheduler looks for victims on the other nodes. After an error it
  // does not.
  json.end_object().member("Error", verdict.evicts_unasked ? verdict.refusal : "").end_object();
  return text + '\n';
}

PreemptCall::PreemptCall(const Input& body) {
  const Document document = parse_call(body);
  const kube::Field call = kube::root_of(document);
  pod = read_pod(call.required("Pod"));
  const kube::Field by_uid = call["NodeNameToMetaVictims"];
  const kube::Field nodes = by_uid.otherwise(call["NodeNameToVictims"]);
  if (!nodes) call->fail("expected 'NodeNameToMetaVictims' or 'NodeNameToVictims'");
  for (const Member node : nodes->members()) {
    const kube::Field victims = node.value;
    Candidate candidate{std::string(node.key.text())};
    victims["Pods"].for_each_item([&](const kube::Field& victim) {
      candidate.victims.insert(by_uid ? std::string(victim.required("UID").text())
                                      : read_uid(victim));
    });
    candidate.budget_violations = victims["NumPDBViolations"].count(0);
    candidates.push_back(std::move(candidate));
  }
}

std::string PreemptCall::reply(std::span<const Candidate> allowed) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("NodeNameToMetaVictims").begin_object();
  for (const Candidate& candidate : allowed) {
    json.key(candidate.node).begin_object().key("Pods").begin_array();
    for (const std::string& uid : candidate.victims) {
      json.begin_object().member("UID", uid).end_object();
    }
    json.end_array().member("NumPDBViolations", candidate.budget_violations).end_object();
  }
  json.end_object().end_object();
  return text + '\n';
}

}  // namespace rq::service
