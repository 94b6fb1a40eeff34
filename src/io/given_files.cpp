#include "io/given_files.hpp"

#include <utility>

namespace rq {
namespace {

thread_local const GivenFiles::Texts* given_texts = nullptr;

}  // namespace

GivenFiles::GivenFiles(const Texts& texts) : outer_(std::exchange(given_texts, &texts)) {}

GivenFiles::~GivenFiles() { given_texts = outer_; }

const Input* GivenFiles::find(const std::string& path) {
  if (given_texts == nullptr) return nullptr;
  if (const auto found = given_texts->find(path); found != given_texts->end())
    return &found->second;
  if (path == "-") throw UnreadableFile(path, 0, "no input was given");
  return nullptr;
}

}  // namespace rq
