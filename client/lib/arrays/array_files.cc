#include "client/lib/arrays/array_files.h"

#include <png.h>

#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace jdbg::arrays {
namespace {

using Pixel = std::array<uint8_t, 4>;

std::string ToNpy(const Array& array) {
  return NpyHeader(absl::StrCat("'<", std::string(1, array.type.kind), array.type.bytes, "'"),
                   array.shape) +
         array.bytes;
}

std::vector<Pixel> ToPixels(const Array& array, size_t channels) {
  Summary range = {.greatest = UINT8_MAX};
  if (array.type.name() != "uint8") range = Summarize(array);
  // Halved, since the whole span may overflow.
  const double half_span = range.greatest / 2 - range.least / 2;
  const auto pixel_at = [&](size_t first) -> Pixel {
    Pixel pixel = {0, 0, 0, UINT8_MAX};
    for (size_t channel = 0; channel < std::max<size_t>(channels, 3); ++channel) {
      const size_t own = array.is_bgr && channel < 3 ? 2 - channel : channel;
      const double value = array[first + (channels == 1 ? 0 : own)];
      if (std::isnan(value)) return {UINT8_MAX, 0, UINT8_MAX, UINT8_MAX};
      if (std::isinf(value)) return {UINT8_MAX, 0, 0, UINT8_MAX};
      const double share = half_span == 0 ? 0 : (value / 2 - range.least / 2) / half_span;
      pixel[channel] = std::lround(UINT8_MAX * share);
    }
    return pixel;
  };
  std::vector<Pixel> pixels(array.count() / channels);
  for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = pixel_at(i * channels);
  return pixels;
}

absl::StatusOr<std::string> ToPng(const Array& array) {
  const std::vector<uint64_t>& shape = array.shape;
  const uint64_t channels = shape.size() == 3 ? shape[2] : 1;
  if (shape.size() < 2 || shape.size() > 3 || channels == 2 || channels > 4) {
    return absl::InvalidArgumentError(
        "A picture has rows and columns, and 1, 3 or 4 channels. Give those sizes, or save it as "
        ".npy.");
  }
  const std::vector<Pixel> pixels = ToPixels(array, channels);
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<uint32_t>(shape[1]),
                  .height = static_cast<uint32_t>(shape[0]),
                  .format = PNG_FORMAT_RGBA};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("That makes no picture: ", image.message, ". Save it as .npy."));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace

std::string NpyHeader(const std::string& type, const std::vector<uint64_t>& shape) {
  constexpr absl::string_view kStart("\x93NUMPY\x01\x00", 8);
  constexpr size_t kAlignment = 64;
  std::string header = absl::StrCat("{'descr': ", type, ", 'fortran_order': False, 'shape': (",
                                    absl::StrJoin(shape, ", "), ",)}");
  header.append(kAlignment - 1 - (kStart.size() + 2 + header.size()) % kAlignment, ' ') += '\n';
  const std::string length = {static_cast<char>(header.size()),
                              static_cast<char>(header.size() >> 8)};
  return absl::StrCat(kStart, length, header);
}

absl::Status CheckFileName(const Path& file) {
  if (file.extension() == ".npy" || file.extension() == ".png") return absl::OkStatus();
  return absl::InvalidArgumentError(file.string() + " must end with .npy or .png.");
}

absl::Status Save(const Array& array, const Path& file) {
  RETURN_IF_ERROR(CheckFileName(file));
  ASSIGN_OR_RETURN(const std::string bytes,
                   file.extension() == ".png" ? ToPng(array) : ToNpy(array));
  return ReplaceFile(file, bytes);
}

}  // namespace jdbg::arrays
