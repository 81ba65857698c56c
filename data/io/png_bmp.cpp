#include "falconet/data/io/png_bmp.h"

#include <stb_image.h>

#include <cerrno>
#include <memory>
#include <string>

#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

std::string_view slice_bytes(std::string_view bytes, Index offset, Index count) {
  require_not_truncated(offset + count <= std::ssize(bytes), bytes);
  return bytes.substr(offset, count);
}

Index read_big_endian(std::string_view bytes, Index offset, Index count) {
  Index value = 0;
  for (const unsigned char byte : slice_bytes(bytes, offset, count)) value = value << 8 | byte;
  return value;
}

Index read_little_endian(std::string_view bytes, Index offset, Index count) {
  const std::string_view field = slice_bytes(bytes, offset, count);
  return read_big_endian(std::string(field.rbegin(), field.rend()), 0, count);
}

/// Validates a PNG's structure and returns the data of the chunk of `type`. A PNG is a sequence of
/// chunks (length, type, data, checksum) that ends with IEND.
std::string_view find_png_chunk(std::string_view bytes, std::string_view type) {
  std::string_view chunk = bytes.substr(0, 0);
  for (Index offset = 8; slice_bytes(bytes, offset + 4, 4) != "IEND";) {
    const std::string_view data = slice_bytes(bytes, offset + 8, read_big_endian(bytes, offset, 4));
    if (slice_bytes(bytes, offset + 4, 4) == type) chunk = data;
    offset += 12 + std::ssize(data);
  }
  return chunk;
}

const stbi_uc* get_stb_data(std::string_view bytes) {
  return reinterpret_cast<const stbi_uc*>(bytes.data());
}

/// `load` is stb_image's loader for 8 or 16 bits. An `output_channel_count` of 0 keeps the file's.
template <class Sample>
Raster load_with_stb(Sample* (*load)(const stbi_uc*, int, int*, int*, int*, int),
                     std::string_view bytes, ImageSize expected_size, int output_channel_count) {
  Raster raster;
  errno = 0;
  const std::unique_ptr<Sample, decltype(&stbi_image_free)> samples(
      load(get_stb_data(bytes), static_cast<int>(bytes.size()), &raster.size.width,
           &raster.size.height, &raster.channel_count, output_channel_count),
      &stbi_image_free);
  if (!samples) throw_if_out_of_memory();
  require(samples && raster.size == expected_size,
          "the image data is corrupt and cannot be decoded");
  if (output_channel_count != 0) raster.channel_count = output_channel_count;
  raster.samples =
      std::vector(samples.get(), samples.get() + raster.pixel_count() * raster.channel_count);
  return raster;
}

/// stb_image returns only colors, and two indices may have the same color. So this decodes a copy
/// of the file in which palette entry i is gray level i.
Raster decode_indexed_png(std::string png, ImageSize size) {
  constexpr std::size_t kPaletteSize = 256;
  std::vector<Rgb> palette(kPaletteSize);
  const std::string_view entries = find_png_chunk(png, "PLTE").substr(0, 3 * kPaletteSize);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    palette[i / 3][i % 3] = entries[i];
    png[entries.data() - png.data() + i] = static_cast<char>(i / 3);
  }
  const bool has_alpha = !find_png_chunk(png, "tRNS").empty();
  Raster raster = load_with_stb(stbi_load_from_memory, png, size, has_alpha ? 2 : 1);
  raster.palette = std::move(palette);
  return raster;
}

}  // namespace

ImageHeader parse_png_header(std::string_view bytes) {
  const Orientation orientation = Orientation::from_exif(find_png_chunk(bytes, "eXIf"));
  return {ImageFormat::png,
          validate_image_size(read_big_endian(bytes, 16, 4), read_big_endian(bytes, 20, 4)),
          orientation};
}

ImageHeader parse_bmp_header(std::string_view bytes) {
  int width = 0;
  int height = 0;  // Negative in a top-down file.
  require(stbi_info_from_memory(get_stb_data(bytes), static_cast<int>(bytes.size()), &width,
                                &height, nullptr) != 0,
          "the image header is corrupt, or its encoding is not supported");
  const ImageSize size = validate_image_size(width, std::abs(Index{height}));
  // The rows start at an offset given in the header, and each is padded to 4 bytes.
  const bool has_core_header = read_little_endian(bytes, 14, 4) == 12;
  const Index row_bits = size.width * read_little_endian(bytes, has_core_header ? 24 : 28, 2);
  slice_bytes(bytes, read_little_endian(bytes, 10, 4), 4 * ceil_div(row_bits, 32) * size.height);
  return {ImageFormat::bmp, size};
}

Raster decode_png_or_bmp(std::string_view bytes, const ImageHeader& header) {
  constexpr Index kIndexedColorType = 3;
  const bool is_png = header.format == ImageFormat::png;
  if (is_png && read_big_endian(bytes, 25, 1) == kIndexedColorType) {
    return decode_indexed_png(std::string(bytes), header.stored_size);
  }
  const bool is_16_bit = is_png && read_big_endian(bytes, 24, 1) == 16;
  return is_16_bit ? load_with_stb(stbi_load_16_from_memory, bytes, header.stored_size, 0)
                   : load_with_stb(stbi_load_from_memory, bytes, header.stored_size, 0);
}

}  // namespace falconet
