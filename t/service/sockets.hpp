// What the tests over sockets share.
#pragma once

#include <gtest/gtest.h>

#include "live/log.hpp"
#include "t/service/http_library.hpp"
#include "t/support/program.hpp"

namespace rq::test {

using namespace service;
using namespace std::chrono_literals;

inline constexpr const char* kHost = "127.0.0.1";
inline constexpr const char* kJson = "application/json";

template <class Holds>
bool eventually(Holds holds) {
  for (const auto deadline = Clock::now() + 60s; Clock::now() < deadline;) {
    if (holds()) return true;
    std::this_thread::sleep_for(2ms);
  }
  return false;
}

/// The authority "ca" signed "server", "client" and "elsewhere". "stranger" signed itself.
inline std::string pem(const std::string& name) {
  static const Outcome made = run_shell("cd " + scratch_path("") + R"(
    make() { name=$1; shift; openssl req -x509 -newkey ed25519 -nodes -subj /CN=$name \
      -keyout $name.key -out $name.pem "$@"; }
    here='-addext subjectAltName=IP:127.0.0.1'; signed='-CA ca.pem -CAkey ca.key'
    make ca && make stranger $here && make server $here $signed && make client $signed &&
      make elsewhere -addext subjectAltName=DNS:elsewhere.invalid $signed)");
  EXPECT_EQ(made.status, 0) << made.err;
  return scratch_path(name);
}

}  // namespace rq::test
