#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "t/support/program.hpp"

// The tests of this folder run the real program in the scratch folder, where data/ is a link.

namespace rq::test {

/// Makes that link, unless it exists.
void link_data();

/// Runs a line of sh there.
Outcome run_there(const std::string& line, std::string_view input = {});

/// What the program prints, on both streams, for these options and piped commands.
std::string transcript(const std::string& options, std::string_view commands = {});

/// The same with each answer on one line: what it holds exclusively, its id, and what became of it
/// unless it was allocated. For example "core0 memory0[24] #1 RESERVED at 100", or "none #2".
/// Errors lose their place in the commands.
std::string answers(const std::string& options, std::string_view commands);

/// Writes the jobspec `name`, whose resources and system attributes are in YAML's flow style.
void write_job(std::string_view name, std::string_view resources,
               std::string_view system = "duration: 100");
/// `count` may go on with more keys: "1, exclusive: true".
std::string entry(std::string_view type, std::string_view count, std::string_view with = {});
std::string slot(std::string_view count, std::string_view with);

/// An edge of a recipe, with the vertex that it leads to. The root is "cluster".
struct Level {
  std::string_view parent;
  std::string_view type;
  long count;
  long size = 1;
  std::string_view unit = {};
};
std::string recipe_of(std::initializer_list<Level> levels);

std::string repeated(std::string_view piece, std::size_t times);
std::size_t occurrences(std::string_view text, std::string_view piece);
/// Whether `text` is as `pattern` says: a line "..." stands for any lines, and " ... " within a
/// line for any text. So does " ..." at its end, and "... " at its start.
bool fits(std::string_view pattern, std::string_view text);

}  // namespace rq::test

#define EXPECT_FITS(text, pattern)                                              \
  do {                                                                          \
    const std::string& seen = (text);                                           \
    EXPECT_TRUE(rq::test::fits((pattern), seen)) << "expected:\n"               \
                                                 << (pattern) << "\nbut got:\n" \
                                                 << seen;                       \
  } while (false)
