// Minimal PNG and TIFF encoders, so that no decoder is tested against its own library's encoder.
#pragma once

#include <bit>
#include <string>
#include <vector>

#include "falconet/data/rgbd/depth.h"

namespace falconet::testing {

inline std::string encode_big_endian(std::uint32_t value, int byte_count = 4) {
  std::string bytes;
  while (byte_count-- > 0) bytes += static_cast<char>(value >> (8 * byte_count));
  return bytes;
}

inline std::string encode_png_chunk(const std::string& type, const std::string& data) {
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : type + data) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xEDB88320;
  }
  return encode_big_endian(data.size()) + type + data + encode_big_endian(~crc);
}

/// EXIF data: a TIFF directory whose only entry is the orientation.
inline std::string encode_exif(int orientation) {
  using namespace std::string_literals;
  return "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01"s + encode_big_endian(orientation, 2) +
         std::string(6, '\0');
}

inline std::string insert_exif(const std::string& jpeg, const std::string& exif) {
  return jpeg.substr(0, 2) + "\xFF\xE1" + encode_big_endian(exif.size() + 8, 2) +
         std::string("Exif\0\0", 6) + exif + jpeg.substr(2);
}

enum PngColorType : char { kPngGray = 0, kPngRgb = 2, kPngIndexed = 3, kPngRgba = 6 };

/// An uncompressed PNG of under 256 bytes of pixel data. `extra_chunks` precede the IDAT chunk.
inline std::string encode_png(ImageSize size, char bit_depth, PngColorType color_type,
                              const std::vector<std::string>& rows,
                              const std::string& extra_chunks = "") {
  std::string data;
  for (const std::string& row : rows) data += '\0' + row;
  std::uint32_t adler_low = 1;
  std::uint32_t adler_high = 0;
  for (const unsigned char byte : data) adler_high += adler_low += byte;
  const auto length = static_cast<char>(data.size());
  const std::string zlib = std::string{0x78, 1, 1, length, 0, static_cast<char>(~length), '\xFF'} +
                           data + encode_big_endian(adler_high << 16 | adler_low);
  const std::string header = encode_big_endian(size.width) + encode_big_endian(size.height) +
                             std::string{bit_depth, color_type, 0, 0, 0};
  return "\x89PNG\r\n\x1A\n" + encode_png_chunk("IHDR", header) + extra_chunks +
         encode_png_chunk("IDAT", zlib) + encode_png_chunk("IEND", "");
}

/// An uncompressed big-endian float32 TIFF: square tiles if `tile_size` is set, else one strip.
inline std::string encode_tiff(const ScalarImage& image, int tile_size = 0) {
  const auto [width, height] = image.size;
  const bool is_tiled = tile_size > 0;
  const ImageSize block_size = is_tiled ? ImageSize{tile_size, tile_size} : image.size;
  std::string data, offsets, byte_counts;
  for (int top = 0; top < height; top += block_size.height) {
    for (int left = 0; left < width; left += block_size.width) {
      offsets += encode_big_endian(8 + data.size());
      byte_counts += encode_big_endian(4 * block_size.width * block_size.height);
      for (int y = top; y < top + block_size.height; ++y) {
        for (int x = left; x < left + block_size.width; ++x) {
          const float value = x < width && y < height ? image.at(x, y) : 0;
          data += encode_big_endian(std::bit_cast<std::uint32_t>(value));
        }
      }
    }
  }
  // A directory entry is a tag, the type LONG, a count, and one value or the offset of several.
  std::string entries;
  const auto add_entry = [&](int tag, const std::string& values) {
    entries += encode_big_endian(tag, 2) + encode_big_endian(4, 2) +
               encode_big_endian(values.size() / 4) +
               (values.size() == 4 ? values : encode_big_endian(8 + data.size()));
    if (values.size() > 4) data += values;
  };
  add_entry(256, encode_big_endian(width));   // ImageWidth
  add_entry(257, encode_big_endian(height));  // ImageLength
  add_entry(258, encode_big_endian(32));      // BitsPerSample
  add_entry(262, encode_big_endian(1));       // PhotometricInterpretation
  if (is_tiled) {
    add_entry(322, encode_big_endian(tile_size));  // TileWidth
    add_entry(323, encode_big_endian(tile_size));  // TileLength
  }
  add_entry(is_tiled ? 324 : 273, offsets);
  add_entry(is_tiled ? 325 : 279, byte_counts);
  add_entry(339, encode_big_endian(3));  // SampleFormat
  return "MM" + encode_big_endian(42, 2) + encode_big_endian(8 + data.size()) + data +
         encode_big_endian(entries.size() / 12, 2) + entries + encode_big_endian(0);
}

}  // namespace falconet::testing
