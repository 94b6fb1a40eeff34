#include "shell/answers.hpp"

namespace rq {
namespace {

void close_block(Session& session, const TimedAnswer& answer) {
  if (session.options().shows_times) {
    session.out().print(
        "INFO: ELAPSE={:.9f}\nINFO: PREORDER VISIT COUNT={}\nINFO: POSTORDER VISIT COUNT={}\n",
        answer.seconds, answer.preorder_visits, answer.postorder_visits);
  }
  session.results().write(kRule);
}

}  // namespace

void print_placed(Session& session, const TimedAnswer& answer) {
  const Time start = answer.booking->window.start;
  const bool is_now = start <= session.engine().now();
  const std::string_view state = !answer.is_booked ? "MATCHED" : is_now ? "ALLOCATED" : "RESERVED";
  session.results().write(session.instance().text());
  session.results().print("{}INFO: JOBID={}\nINFO: RESOURCES={}\nINFO: SCHEDULED AT={}\n", kRule,
                          answer.id, state, is_now ? "Now" : std::to_string(start));
  close_block(session, answer);
}

void print_not_placed(Session& session, const TimedAnswer& answer) {
  session.results().print("{}INFO: No matching resources found\n{}INFO: JOBID={}\n", kRule,
                          answer.is_unsatisfiable ? "INFO: Unsatisfiable request\n" : "",
                          answer.id);
  close_block(session, answer);
}

void print_satisfiability(Session& session, const TimedAnswer& answer) {
  session.results().print("{}INFO: {} request\n", kRule,
                          answer.is_unsatisfiable ? "Unsatisfiable" : "Satisfiable");
  close_block(session, answer);
}

}  // namespace rq
