// A picture as a data: address, so that a report stays one file.

#include <png.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "base/error.hpp"
#include "report/chart.hpp"

namespace rq {

std::string png_address(std::span<const std::uint8_t> pixels, std::uint32_t width,
                        std::span<const std::string> palette) {
  std::vector<png_byte> rgba;
  for (const std::string& colour : palette) {
    const bool is_transparent = rgba.empty();
    for (const int at : {1, 3, 5}) rgba.push_back(std::stoi(colour.substr(at, 2), nullptr, 16));
    rgba.push_back(is_transparent ? 0 : 255);
  }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = pixels.size() / width;
  image.format = PNG_FORMAT_RGBA_COLORMAP;
  image.colormap_entries = palette.size();
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string png(size, '\0');
  if (!png_image_write_to_memory(&image, png.data(), &size, 0, pixels.data(), 0, rgba.data())) {
    throw Error(std::string("cannot draw a chart: ") + image.message);
  }
  namespace iterators = boost::archive::iterators;
  using Base64 = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  return "data:image/png;base64," + std::string(Base64(png.data()), Base64(png.data() + size)) +
         std::string((3 - size % 3) % 3, '=');
}

}  // namespace rq
