#include "shell/grug2dot.hpp"

#include <boost/program_options.hpp>
#include <filesystem>

#include "base/version.hpp"
#include "flux/grug.hpp"
#include "io/output_file.hpp"

namespace rq {
namespace {

namespace po = boost::program_options;

/// A recipe with more text than this could not be drawn.
constexpr std::size_t kMaxRecipeBytes = std::size_t{64} << 20;

constexpr std::string_view kGrug2dotUsage =
    "Usage: grug2dot [-m] [-o OUTPUT] FILE\n"
    "\n"
    "Draws a GRUG recipe for Graphviz. DIR/NAME.graphml gives NAME.dot in the current\n"
    "folder, which `dot -Tsvg NAME.dot -o NAME.svg` turns into a picture. If FILE is\n"
    "-, the recipe is read from standard input and drawn on standard output.\n"
    "\n";

std::string dot_file_name(const std::string& recipe_path) {
  std::filesystem::path name = std::filesystem::path(recipe_path).filename();
  if (name.extension() == ".gz") name = name.stem();
  return name.stem().string() + ".dot";
}

void save(const std::string& dot, std::filesystem::path output, const std::string& recipe_path) {
  std::error_code absent;
  if (std::filesystem::is_directory(output, absent)) output /= dot_file_name(recipe_path);
  OutputFile file(output);
  file.out().write(dot);
  file.commit();
}

void run(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err) {
  bool detailed = false;
  std::string output;
  std::vector<std::string> files;
  po::options_description shown("Options");
  auto add = shown.add_options();
  add("more,m", po::bool_switch(&detailed), "also show sizes, subsystems, methods and scales");
  add("output,o", po::value(&output)->value_name("OUTPUT"),
      "write to this file or folder; - is standard output");
  add("help,h", "print this help");
  add("version", "print the version");
  po::options_description all;
  all.add(shown).add_options()("file", po::value(&files));

  po::variables_map given;
  po::store(po::command_line_parser(arguments)
                .options(all)
                .positional(po::positional_options_description().add("file", -1))
                .run(),
            given);
  po::notify(given);
  if (given.count("help") != 0) {
    out << kGrug2dotUsage << shown;
    return;
  }
  if (given.count("version") != 0) {
    out << "grug2dot " << kVersion << '\n';
    return;
  }
  if (files.size() != 1) {
    throw po::error("expected one GRUG file, got " + std::to_string(files.size()));
  }

  const std::string& path = files.front();
  Warnings warnings;
  const Recipe recipe = read_recipe(read_input(path, kMaxRecipeBytes), warnings);
  check_recipe(recipe, warnings);
  for (const std::string& warning : warnings) err << "grug2dot: warning: " << warning << '\n';

  const std::string dot = recipe_to_dot(recipe, detailed);
  if (output.empty()) output = path == "-" ? path : dot_file_name(path);
  if (output == "-") {
    out << dot;
  } else {
    save(dot, output, path);
  }
}

}  // namespace

int run_grug2dot(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err) {
  try {
    run(arguments, out, err);
    if (!out.flush()) throw Error("cannot write to standard output");
    return 0;
  } catch (const po::error& error) {
    err << "grug2dot: " << error.what() << "; see grug2dot --help\n";
  } catch (const std::exception& error) {
    err << "grug2dot: " << error.what() << '\n';
  }
  return 1;
}

}  // namespace rq
