#include <cstdint>
#include <cstdlib>

#include "io/input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const rq::Input input = rq::decode_input("fuzz", std::string(data, data + size), 1 << 20);
    if (input.text.find('\r') != std::string::npos) std::abort();
    if (input.text.capacity() < input.text.size() + rq::kInputPadding) std::abort();
    for (const std::size_t offset : {std::size_t{0}, size / 2, size}) {
      input.error_at(offset, "here");
    }
  } catch (const rq::Error&) {
    // Refusing bad input is right.
  }
  return 0;
}
