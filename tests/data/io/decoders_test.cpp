#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <webp/encode.h>

#include <cstdio>
#include <fstream>

#include "falconet/data/io/image.h"
#include "tests/support/data_fixtures.h"
#include "tests/support/encoders.h"
#include "tests/support/tiff_writer.h"

// jpeglib.h needs <cstdio> first.
#include <jpeglib.h>

namespace falconet {
namespace {

using namespace testing;
using namespace std::string_literals;
using RgbBytes = std::vector<std::uint8_t>;

std::vector<int> read_gray_levels(const Path& path, const DecodeOptions& options = {}) {
  const Image image = read_image(path, options);
  std::vector<int> levels;
  for (std::size_t i = 0; i < image.rgb.size(); i += 3) levels.push_back(image.rgb[i]);
  return levels;
}

std::string encode_16_bit_png(const std::vector<int>& levels) {
  std::string row;
  for (const int level : levels) row += encode_big_endian(level, 2);
  return encode_png({static_cast<int>(levels.size()), 1}, 16, kPngGray, {row});
}

/// `samples` has 3 channels, or 4 for CMYK.
std::string encode_with_libjpeg(ImageSize size, RgbBytes samples, bool is_progressive) {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_compress(&info);
  unsigned char* buffer = nullptr;
  unsigned long byte_count = 0;
  jpeg_mem_dest(&info, &buffer, &byte_count);
  info.image_width = size.width;
  info.image_height = size.height;
  info.input_components = static_cast<int>(samples.size()) / (size.width * size.height);
  info.in_color_space = info.input_components == 4 ? JCS_CMYK : JCS_RGB;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, 100, TRUE);
  if (is_progressive) jpeg_simple_progression(&info);
  jpeg_start_compress(&info, TRUE);
  for (std::size_t i = 0; i < samples.size(); i += samples.size() / size.height) {
    JSAMPROW row = &samples[i];
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owner(buffer, &std::free);
  return {buffer, buffer + byte_count};
}

std::string encode_lossless_webp(ImageSize size, const RgbBytes& rgba) {
  std::uint8_t* buffer = nullptr;
  const std::size_t byte_count =
      WebPEncodeLosslessRGBA(rgba.data(), size.width, size.height, 4 * size.width, &buffer);
  const std::unique_ptr<std::uint8_t, decltype(&WebPFree)> owner(buffer, &WebPFree);
  return {buffer, buffer + byte_count};
}

TEST_CASE("16-bit and float images are scaled by their own range") {
  const TemporaryDirectory directory;
  const auto decode_levels = [&](const std::vector<int>& levels, DecodeOptions options = {}) {
    return read_gray_levels(directory.write("a.png", encode_16_bit_png(levels)), options);
  };
  CHECK(decode_levels({200, 1100, 1700}) == std::vector{0, 153, 255});
  CHECK(decode_levels({29440, 29540, 29640}) == std::vector{0, 128, 255});
  CHECK(decode_levels({200, 1100, 1700}, {.stretch_16_bit = false}) == std::vector{0, 4, 6});
  // A hot pixel and a dead pixel do not widen the range.
  CHECK(decode_levels({9000, 9000, 65535, 9100, 9100, 0, 9500, 9500}) ==
        std::vector{0, 0, 255, 51, 51, 0, 255, 255});
  CHECK(decode_levels({40 * 257, 90 * 257}) == std::vector{40, 90});
  CHECK(decode_levels({32768, 32768}) == std::vector{128, 128});
  CHECK(read_gray_levels(write_tiff<float>(directory / "a.tif", {4, 1}, {-2, NAN, 0, 8})) ==
        std::vector{0, 0, 51, 255});
}

TEST_CASE("transparent pixels are composited over white in every format") {
  const TemporaryDirectory directory;
  const RgbBytes rgba{0, 0, 0, 0, 0, 0, 0, 255, 0, 0, 0, 128};
  const std::string black_palette = encode_png_chunk("PLTE", std::string(9, '\0'));
  for (const Path& path : {
           directory.write("a.png", encode_png({3, 1}, 8, kPngRgba, {{rgba.begin(), rgba.end()}})),
           directory.write("b.png",
                           encode_png({3, 1}, 8, kPngIndexed, {"\0\1\2"s},
                                      black_palette + encode_png_chunk("tRNS", "\0\xFF\x80"s))),
           directory.write("c.webp", encode_lossless_webp({3, 1}, rgba)),
           write_tiff(directory / "d.tif", {3, 1}, rgba,
                      {.sample_count = 4,
                       .photometric = PHOTOMETRIC_RGB,
                       .extra_samples = {EXTRASAMPLE_UNASSALPHA}}),
       }) {
    CAPTURE(path);
    CHECK(read_gray_levels(path) == std::vector{255, 0, 127});
  }
  CHECK(read_gray_levels(directory / "a.png", {.blend_alpha = false}) == std::vector{0, 0, 0});
  const std::string color_key = encode_png_chunk("tRNS", "\0\7"s);
  CHECK(read_gray_levels(directory.write(
            "e.png", encode_png({2, 1}, 8, kPngGray, {"\7\5"}, color_key))) == std::vector{255, 5});
  // An alpha channel of zeros is padding.
  CHECK(read_gray_levels(directory.write(
            "f.png", encode_png({1, 1}, 8, kPngRgba, {"\7\7\7\0"s}))) == std::vector{7});
}

TEST_CASE("TIFF layouts decode to the same RGB pixels, and stacks are rejected") {
  const TemporaryDirectory directory;
  const Path path = directory / "a.tif";
  const auto decode_samples = [&](const RgbBytes& samples, const TiffOptions& options) {
    return read_image(write_tiff(path, {1, 2}, samples, options)).rgb;
  };
  const RgbBytes expected{1, 2, 3, 4, 5, 6};
  CHECK(decode_samples(expected, {3, PHOTOMETRIC_RGB}) == expected);
  CHECK(decode_samples({1, 4, 2, 5, 3, 6}, {3, PHOTOMETRIC_RGB, COMPRESSION_NONE, true}) ==
        expected);
  CHECK(decode_samples({4, 5, 6, 1, 2, 3},
                       {.sample_count = 3, .photometric = PHOTOMETRIC_RGB, .orientation = 3}) ==
        expected);
  CHECK(decode_samples({1, 2, 3, 0, 4, 5, 6, 9}, {.sample_count = 4,
                                                  .photometric = PHOTOMETRIC_RGB,
                                                  .extra_samples = {EXTRASAMPLE_UNSPECIFIED}}) ==
        expected);
  CHECK(decode_samples({254, 253, 252, 0, 251, 250, 249, 0}, {4, PHOTOMETRIC_SEPARATED}) ==
        expected);
  CHECK(decode_samples({0, 250}, {1, PHOTOMETRIC_MINISWHITE}) == RgbBytes{255, 255, 255, 5, 5, 5});
  CHECK_ERROR(decode_samples({1, 2}, {.page_count = 2}), "a.tif: the TIFF is a stack");
  CHECK_ERROR(
      decode_samples({1, 2, 3, 4}, {.sample_count = 2, .extra_samples = {EXTRASAMPLE_UNSPECIFIED}}),
      "has 2 bands");
}

TEST_CASE("the format is recognized by content, and a truncated WebP or TIFF is rejected") {
  const TemporaryDirectory directory;
  const std::string webp = encode_lossless_webp({2, 1}, {1, 2, 3, 255, 4, 5, 6, 255});
  const std::string tiff = read_file(write_tiff(directory / "a.tif", {2, 1}, RgbBytes{1, 4}));
  for (const std::string& bytes : {webp, tiff}) {
    CHECK(read_gray_levels(directory.write("a.jpg", bytes)) == std::vector{1, 4});
    CHECK_ERROR(read_image_size(directory.write("a.jpg", bytes.substr(0, bytes.size() - 8))),
                "truncated");
  }
  for (const char* name : {"a.jfif", "a.TIF", "a.tiff", "a.webp"}) CHECK(has_image_extension(name));
}

TEST_CASE(
    "a JPEG without an end marker or Huffman tables decodes, and one without scan data does not") {
  const TemporaryDirectory directory;
  const Image noise = make_noise_image({32, 32});
  for (const bool is_progressive : {false, true}) {
    const std::string jpeg = encode_with_libjpeg(noise.size, noise.rgb, is_progressive);
    const auto decode_bytes = [&](const std::string& bytes) {
      return read_image(directory.write("a.jpg", bytes)).rgb;
    };
    CHECK(decode_bytes(jpeg.substr(0, jpeg.size() - 2)) == decode_bytes(jpeg));
    CHECK_ERROR(read_image_size(directory.write("a.jpg", jpeg.substr(0, jpeg.size() - 20))),
                "truncated");
    CHECK_ERROR(decode_bytes(jpeg.substr(0, jpeg.size() - 200) + "\xFF\xD9"),
                "a.jpg: the JPEG data is corrupt");
    const std::size_t last_table = jpeg.rfind("\xFF\xC4");
    if (is_progressive) {
      CHECK_ERROR(decode_bytes(jpeg.substr(0, last_table)), "truncated");
    } else {
      CHECK(decode_bytes(jpeg.substr(0, jpeg.find("\xFF\xC4")) +
                         jpeg.substr(jpeg.find("\xFF\xDA"))) == decode_bytes(jpeg));
    }
  }
  const std::string cmyk = encode_with_libjpeg({1, 1}, {255, 0, 51, 200}, false);
  CHECK(read_image(directory.write("a.jpg", cmyk)).rgb == RgbBytes{200, 0, 40});
}

TEST_CASE("corrupt PNG pixel data is an error that names the file") {
  const TemporaryDirectory directory;
  std::string png = encode_png({3, 1}, 8, kPngGray, {"abc"});
  png.replace(png.find("IDAT") + 4, 4, 4, '\0');
  CHECK(read_image_size(directory.write("a.png", png)) == ImageSize{3, 1});
  CHECK_ERROR(read_image(directory / "a.png"), "a.png: the image data is corrupt");
}

// AddressSanitizer's allocator aborts instead of failing.
#ifndef __SANITIZE_ADDRESS__
TEST_CASE("running out of memory in a decoder is not reported as a corrupt image") {
  const TemporaryDirectory directory;
  // Both headers declare 15000 x 15000 pixels, so the decoder's first large allocation fails.
  std::string jpeg = encode_with_libjpeg({8, 8}, make_gray_image({8, 8}).rgb, true);
  jpeg.replace(jpeg.find("\xFF\xC2") + 5, 4, encode_big_endian(15000 << 16 | 15000));
  for (const std::string& bytes : {jpeg, encode_png({15000, 15000}, 8, kPngRgb, {"abc"})}) {
    const Path path = directory.write("a.jpg", bytes);
    const pid_t child = fork();
    if (child == 0) {
      rlim_t page_count = 0;
      std::ifstream("/proc/self/statm") >> page_count;
      const rlim_t byte_limit = page_count * getpagesize() + (32 << 20);
      const rlimit limit{byte_limit, byte_limit};
      setrlimit(RLIMIT_AS, &limit);
      try {
        read_image(path);
      } catch (const std::bad_alloc&) {
        _exit(0);
      } catch (const Error&) {
        _exit(1);
      }
      _exit(2);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  }
}
#endif

}  // namespace
}  // namespace falconet
