// A session inside another program: commands come as words, and answers go back as text. The C API
// and Python both stand on it, so that they have every command of the prompt.
#pragma once

#include "commands/session.hpp"
#include "io/given_files.hpp"

namespace rq {

class Embedded {
 public:
  struct Order {
    /// The command's name, and its arguments. None is split or unquoted.
    std::vector<std::string> words;
    bool as_json = true;
    GivenFiles::Texts files = {};
    Extras extras = {};
  };
  struct Reply {
    std::string output;
    Warnings warnings;
    /// The exit status that the program would have if it ended here.
    int verdict_status;
  };

  /// As Site::open.
  Embedded(SiteOptions options, const Input* machine, Warnings& warnings);

  Site& site() { return session_.site(); }
  /// Throws if the command fails.
  Reply run(Order order);
  /// Stops the long command that is under way, where its state is whole. For any thread.
  void interrupt() { interrupted_ = true; }

 private:
  Output out_;
  std::atomic<bool> interrupted_ = false;
  Extras extras_;
  Session session_;
};

}  // namespace rq
