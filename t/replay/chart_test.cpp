#include "report/chart.hpp"

#include <gtest/gtest.h>
#include <png.h>

#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>

namespace rq::test {
namespace {

TEST(Chart, APictureDecodesToItsColours) {
  namespace iterators = boost::archive::iterators;
  using Bytes = iterators::transform_width<iterators::binary_from_base64<const char*>, 8, 6>;
  constexpr std::string_view kPrefix = "data:image/png;base64,";
  const std::string palette[] = {"#000000", "#ff8001", "#0a0b0c"};
  const std::vector<png_byte> colours[] = {{0, 0, 0, 0}, {255, 128, 1, 255}, {10, 11, 12, 255}};
  for (std::uint32_t width = 1; width < 20; ++width) {
    std::vector<std::uint8_t> pixels;
    std::vector<png_byte> expected;
    for (std::uint32_t i = 0; i < 2 * width; ++i) {
      const std::vector<png_byte>& colour = colours[pixels.emplace_back(i % 3)];
      expected.insert(expected.end(), colour.begin(), colour.end());
    }
    const std::string address = png_address(pixels, width, palette);
    ASSERT_TRUE(address.starts_with(kPrefix));
    EXPECT_EQ((address.size() - kPrefix.size()) % 4, 0U);
    const std::string png{Bytes(&address[kPrefix.size()]), Bytes(&address[address.size()])};

    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    ASSERT_TRUE(png_image_begin_read_from_memory(&image, png.data(), png.size())) << image.message;
    image.format = PNG_FORMAT_RGBA;
    std::vector<png_byte> rgba(PNG_IMAGE_SIZE(image));
    ASSERT_TRUE(png_image_finish_read(&image, nullptr, rgba.data(), 0, nullptr)) << image.message;
    EXPECT_EQ(image.width, width);
    EXPECT_EQ(rgba, expected);
  }
}

}  // namespace
}  // namespace rq::test
