#include <png.h>

#include <cmath>

#include "absl/strings/str_cat.h"
#include "client/lib/arrays/array_files.h"
#include "client/lib/arrays/outliers.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

template <typename Number>
arrays::Array ArrayOf(const char* type, std::vector<uint64_t> shape, std::vector<Number> numbers) {
  return {arrays::NumberType::Named(type).value(), std::move(shape),
          std::string(reinterpret_cast<char*>(numbers.data()), numbers.size() * sizeof(Number))};
}

using Arrays = Sandbox;

TEST_F(Arrays, SummaryHasTheRangeOfTheFiniteAndThePlacesOfTheRest) {
  const arrays::Array array =
      ArrayOf<float>("float32", {2, 3}, {0, -2, INFINITY, 8, NAN, -INFINITY});
  const arrays::Summary summary = arrays::Summarize(array);
  EXPECT_EQ(
      absl::StrCat(summary.least, " ", summary.greatest, " ", summary.mean, " ", summary.zeros),
      "-2 8 2 1");
  EXPECT_THAT(summary.infinities.positions, ElementsAre(2, 5));
  EXPECT_EQ(array.IndexOf(summary.nans.positions.at(0)), "[1, 1]");
}

TEST_F(Arrays, ReadsHalvesAndSignedNumbers) {
  const arrays::Array halves = ArrayOf<uint16_t>("float16", {4}, {0xc100, 0x0001, 0x7c00, 0x7e00});
  EXPECT_EQ(halves[0], -2.5);
  EXPECT_EQ(halves[1], std::ldexp(1, -24));
  EXPECT_TRUE(std::isinf(halves[2]) && std::isnan(halves[3]));
  EXPECT_EQ(ArrayOf<int16_t>("int16", {1}, {-7})[0], -7);
  EXPECT_EQ(ArrayOf<int16_t>("uint16", {1}, {-1})[0], 65535);
}

TEST_F(Arrays, NpyHasAnAlignedHeaderAndTheBytes) {
  const arrays::Array array = ArrayOf<int16_t>("int16", {2, 1}, {1, 2});
  ASSERT_OK(arrays::Save(array, At("a.npy")));
  std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 1,)}";
  header.resize(117, ' ');
  EXPECT_EQ(Read("a.npy"),
            std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + "\n" + array.bytes);
  EXPECT_THAT(Message(arrays::Save(array, At("a.txt"))), HasSubstr(".npy or .png"));
}

TEST_F(Arrays, PngIsScaledAndMarksWhatIsNotFinite) {
  ASSERT_OK(arrays::Save(ArrayOf<double>("float64", {2, 2}, {-1, 3, NAN, INFINITY}), At("a.png")));
  png_image image{.version = PNG_IMAGE_VERSION};
  ASSERT_NE(png_image_begin_read_from_file(&image, At("a.png").c_str()), 0);
  image.format = PNG_FORMAT_RGB;
  std::vector<uint8_t> pixels(12);
  ASSERT_NE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr), 0);
  EXPECT_EQ(pixels, (std::vector<uint8_t>{0, 0, 0, 255, 255, 255, 255, 0, 255, 255, 0, 0}));
  EXPECT_THAT(Message(arrays::Save(ArrayOf<uint8_t>("uint8", {1}, {1}), At("b.png"))),
              HasSubstr("rows and columns"));
}

std::string Marks(const std::vector<std::string>& texts) {
  std::vector<arrays::Sample> samples;
  samples.reserve(texts.size());
  for (const std::string& text : texts) samples.push_back({std::ssize(samples), text});
  std::string marks;
  for (const bool is_outlier : arrays::FindOutliers(samples)) marks += is_outlier ? '!' : '.';
  return marks;
}

TEST(Outliers, StandOutFromWhatTheRestHaveInCommon) {
  EXPECT_EQ(Marks({"true", "true", "false", "true"}), "..!.");
  EXPECT_EQ(Marks({"0x100", "0x104", "0x108", "0x110", "0x110", "0x114"}), "...!..");
  EXPECT_EQ(Marks({"0.100000001", "0.200000003", "0.300000012", "0.400000006"}), "....");
  EXPECT_EQ(Marks({"3", "1", "4", "nan(0x400000)", "5", "9", "2", "6000"}), "...!...!");
  EXPECT_EQ(Marks({"0", "1", "0", "1", "0", "1", "0"}), ".......");
  EXPECT_EQ(Marks({"{x = 1}", "{x = 2}"}), "..");
  EXPECT_EQ(Marks({}), "");
}

}  // namespace
}  // namespace jdbg::test
