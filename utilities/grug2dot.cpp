#include "shell/grug2dot.hpp"

#include <iostream>

int main(int argc, char** argv) {
  return rq::run_grug2dot({argv + 1, argv + argc}, std::cout, std::cerr);
}
