#include "falconet/data/io/image.h"

#include <stb_image_write.h>

#include "tests/support/data_fixtures.h"
#include "tests/support/encoders.h"

namespace falconet {
namespace {

using namespace testing;
using namespace std::string_literals;

std::string get_red_channel(const Image& image) {
  std::string red;
  for (std::size_t i = 0; i < image.rgb.size(); i += 3) red += static_cast<char>(image.rgb[i]);
  return red;
}

/// Writes a 21 x 14 noise image in the format of the path's extension, and returns the file's
/// bytes.
std::string write_noise_image(const Path& path) {
  const Image image = make_noise_image({21, 14});
  if (path.extension() == ".bmp") {
    REQUIRE(stbi_write_bmp(path.c_str(), 21, 14, 3, image.rgb.data()) != 0);
  } else {
    write_image(path, image);
  }
  return read_file(path);
}

TEST_CASE("grayscale, RGB, RGBA, 16-bit and indexed PNGs decode to the same RGB pixels") {
  const TemporaryDirectory directory;
  for (const std::string& bytes : {
           encode_png({3, 1}, 8, kPngGray, {"\0\x80\xFF"s}),
           encode_png({3, 1}, 8, kPngRgb, {"\0\0\0\x80\x80\x80\xFF\xFF\xFF"s}),
           encode_png({3, 1}, 8, kPngRgba, {"\0\0\0\xFF\x80\x80\x80\xFF\xFF\xFF\xFF\xFF"s}),
           encode_png({3, 1}, 16, kPngGray, {"\0\0\x80\x80\xFF\xFF"s}),
           encode_png({3, 1}, 8, kPngIndexed, {"\2\0\1"s},
                      encode_png_chunk("PLTE", "\x80\x80\x80\xFF\xFF\xFF\0\0\0"s)),
       }) {
    CHECK(read_image(directory.write("a.png", bytes)).rgb ==
          std::vector<std::uint8_t>{0, 0, 0, 128, 128, 128, 255, 255, 255});
  }
}

TEST_CASE("read_image applies each of the 8 EXIF orientations") {
  const TemporaryDirectory directory;
  const std::array expected{"abcdef", "cbafed", "fedcba", "defabc",
                            "adbecf", "daebfc", "fcebda", "cfbead"};
  for (int code = 1; code <= 8; ++code) {
    const std::string exif_chunk = encode_png_chunk("eXIf", encode_exif(code));
    const Path path =
        directory.write("a.png", encode_png({3, 2}, 8, kPngGray, {"abc", "def"}, exif_chunk));
    const Image image = read_image(path);
    CHECK(get_red_channel(image) == expected[code - 1]);
    CHECK(image.size == (code <= 4 ? ImageSize{3, 2} : ImageSize{2, 3}));
    CHECK(read_image_size(path) == image.size);
  }
}

TEST_CASE("a JPEG with trailing data is decoded with its EXIF orientation") {
  const TemporaryDirectory directory;
  const std::string jpeg = write_noise_image(directory / "stored.jpg");
  const Image image =
      read_image(directory.write("phone.JPG", insert_exif(jpeg, encode_exif(6)) + "a video"));
  REQUIRE(image.size == ImageSize{14, 21});
  CHECK(get_red_channel(image)[13] == get_red_channel(read_image(directory / "stored.jpg"))[0]);
}

TEST_CASE("PNG and BMP round-trip losslessly, and JPEG preserves a constant color") {
  const TemporaryDirectory directory;
  for (const char* name : {"a.png", "a.bmp"}) {
    write_noise_image(directory / name);
    CHECK(read_image(directory / name).rgb == make_noise_image({21, 14}).rgb);
  }
  write_image(directory / "a.JPG", make_gray_image({9, 5}));
  CHECK(read_image(directory / "a.JPG").rgb == make_gray_image({9, 5}).rgb);
  CHECK_ERROR(write_image(directory / "a.gif", make_gray_image({1, 1})),
              "must end in .jpg or .png");
  CHECK_ERROR(write_image(directory / "b.png", {{2, 2}, {1}}), "1 bytes are not a 2 x 2 image");
}

TEST_CASE("truncated, empty, unsupported and oversized images are rejected with the file name") {
  const TemporaryDirectory directory;
  for (const std::string name : {"a.jpg", "a.png", "a.bmp"}) {
    const std::string bytes = write_noise_image(directory / name);
    for (const std::size_t size : {bytes.size() / 2, bytes.size() - 5}) {
      CHECK_ERROR(read_image(directory.write(name, bytes.substr(0, size))),
                  name + ": the file is truncated");
    }
  }
  const std::string jpeg = write_noise_image(directory / "a.jpg");
  const std::string with_thumbnail = insert_exif(jpeg, encode_exif(1) + jpeg);
  CHECK_ERROR(read_image(directory.write("a.jpg", with_thumbnail.substr(0, 2 * jpeg.size()))),
              "truncated");
  CHECK_ERROR(read_image(directory.write("b.jpg", "")), "b.jpg: the file is empty");
  CHECK_ERROR(read_image(directory.write("c.jpg", "<html>")), "c.jpg: not a JPEG, PNG, TIFF");
  CHECK_ERROR(read_image(directory / "d.jpg"), "d.jpg: cannot read");
  CHECK_ERROR(read_image(directory.write("e.png", encode_png({20000, 20000}, 8, kPngGray, {}))),
              "20000 x 20000 exceeds the limit");
}

TEST_CASE("a mutated image header yields a size or an error with the file name") {
  const TemporaryDirectory directory;
  Random random(1);
  for (const char* name : {"a.jpg", "a.png", "a.bmp"}) {
    const std::string bytes = write_noise_image(directory / name);
    for (int trial = 0; trial < 50; ++trial) {
      const Path path = directory.write(
          name, mutate_bytes(bytes.substr(0, 40), "\0\x7F\xFF"s, random) + bytes.substr(40));
      ImageSize size;
      const std::string message = get_error_message([&] { size = read_image_size(path); });
      CHECK((size.width > 0 || message.contains(name)));
    }
  }
}

TEST_CASE("list_images is recursive and case-insensitive, and skips hidden files") {
  const TemporaryDirectory directory;
  for (const char* name : {"z é.JPG", "a/b.png", "c.Jpeg", ".DS_Store", "._c.jpg", ".git/d.png",
                           "notes.txt", "e.jpg/f.bmp"}) {
    directory.write(name, "x");
  }
  CHECK(list_images(directory.path()) == std::vector{directory / "a/b.png", directory / "c.Jpeg",
                                                     directory / "e.jpg/f.bmp",
                                                     directory / "z é.JPG"});
  CHECK_ERROR(list_images(directory / "missing"), "missing: cannot list");
}

}  // namespace
}  // namespace falconet
