#include "shell/shell.hpp"

int main(int argc, char** argv) { return rq::run_resource_query({argv + 1, argv + argc}); }
