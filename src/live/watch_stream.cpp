#include "live/watch_stream.hpp"

#include <fmt/core.h>

#include "io/document_builder.hpp"
#include "live/http.hpp"

namespace rq::service {

Document WatchStream::parse(std::string text) const {
  const Input input{std::string(name_of(resource_)), std::move(text)};
  try {
    if (starts_like_json(input.text)) return read_json(input, kMaxBytes);
  } catch (const NotJson&) {
    // Its message would show the text, and a pod's environment may hold secrets.
  }
  throw Error("the API server's answer is not JSON");
}

std::string WatchStream::read_page(std::string text) {
  const Document document = parse(std::move(text));
  const kube::Field list = document.roots().items()[0];
  version_ = list.required("metadata").required("resourceVersion").text();
  list["items"].for_each_item([&](const kube::Field& item) { mirror_.update(resource_, item); });
  return std::string(list["metadata"]["continue"].text());
}

void WatchStream::read_events(std::string_view bytes) {
  for (std::size_t end = 0; (end = bytes.find('\n')) != bytes.npos; bytes.remove_prefix(end + 1)) {
    partial_line_ += bytes.substr(0, end);
    if (!partial_line_.empty()) read_event(std::exchange(partial_line_, {}));
  }
  partial_line_ += bytes;
  if (partial_line_.size() > kMaxBytes) throw Error("an event is too long");
}

void WatchStream::end_events() {
  if (!partial_line_.empty()) throw Error("the watch ended within an event");
}

void WatchStream::read_event(std::string line) {
  const Document document = parse(std::move(line));
  const kube::Field event = document.roots().items()[0];
  const kube::Field object = event.required("object");
  const std::string_view type =
      event.required("type").choice({"ERROR", "ADDED", "MODIFIED", "DELETED", "BOOKMARK"});
  if (type == "ERROR") {
    const Amount code = object["code"].count(0);
    if (code == kGone) throw VersionExpired();
    throw Error(fmt::format("the API server ended the watch with the code {}", code));
  }
  const std::string_view version = object.required("metadata").required("resourceVersion").text();
  if (type == "DELETED") {
    mirror_.remove(resource_, object);
  } else if (type != "BOOKMARK") {
    mirror_.update(resource_, object);
  }
  version_ = version;
}

}  // namespace rq::service
