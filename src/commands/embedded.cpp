#include "commands/embedded.hpp"

#include <utility>

#include "commands/commands.hpp"

namespace rq {

Embedded::Embedded(SiteOptions options, const Input* machine, Warnings& warnings)
    : session_({std::move(options)}, out_, out_, interrupted_, &extras_, machine) {
  warnings = std::move(extras_.warnings);
}

Embedded::Reply Embedded::run(Order order) {
  if (order.words.empty()) throw Error("no command was given");
  const GivenFiles given(order.files);
  // A command that failed may have left some.
  out_.take();
  extras_ = std::move(order.extras);
  interrupted_ = false;
  session_.has_quit = false;
  session_.note_input();
  run_command(session_, std::move(order.words), order.as_json);
  return {out_.take(), std::exchange(extras_, {}).warnings, session_.verdict_status};
}

}  // namespace rq
