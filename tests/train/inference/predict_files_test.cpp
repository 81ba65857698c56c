#include "falconet/train/inference/predict_files.h"

#include <tiffio.h>

#include <set>

#include "falconet/data/io/sidecars.h"
#include "tests/support/cli_fixture.h"
#include "tests/support/data_fixtures.h"
#include "tests/support/perturbed_model.h"

namespace falconet {
namespace {

using namespace testing;

struct PredictFixture : CliFixture {
  static constexpr const char* kCommand = "predict model.safetensors images --out p --min-score 0";

  PredictFixture() {
    make_perturbed_model("yolo", {{"detect.max_detections", "5"}, {"detect.min_score", "0"}})
        .save(*this / "model.safetensors");
    create_folder(*this / "images");
  }

  void write_images(int count) const {
    const std::string bytes = encode_image(make_noise_image({64, 64}), std::nullopt);
    for (int i = 0; i < count; ++i) {
      std::ofstream(*this / fmt::format("images/{:04}.png", i)) << bytes;
    }
  }

  /// Checks that predictions.json is valid and has all five rows of each image in it.
  Index count_saved_images() const {
    std::map<std::string, int> row_counts;
    for (const Json& row : read_json("p/predictions.json")) ++row_counts[row["file_name"]];
    for (const auto& entry : row_counts) CHECK(entry.second == 5);
    return std::ssize(row_counts);
  }

  void write_color_tiff(const Path& name) const {
    const std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(TIFFOpen((*this / name).c_str(), "w"),
                                                           &TIFFClose);
    TIFFSetField(tiff.get(), TIFFTAG_IMAGEWIDTH, 1);
    TIFFSetField(tiff.get(), TIFFTAG_IMAGELENGTH, 1);
    TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(tiff.get(), TIFFTAG_SAMPLESPERPIXEL, 3);
    TIFFSetField(tiff.get(), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB);
    std::array<std::uint8_t, 3> pixel{1, 2, 3};
    REQUIRE(TIFFWriteScanline(tiff.get(), pixel.data(), 0, 0) == 1);
  }
};

TEST_CASE_FIXTURE(PredictFixture, "predict shows its progress, and names the detection limit") {
  write_images(3);
  const std::string messages = run_successfully(kCommand).err;
  CHECK(messages.contains("3 of 3 images  0:00 left"));
  CHECK(messages.contains("0000.png: reached the limit of 5 detections"));
  CHECK(messages.contains("Images at the limit: 3"));
  CHECK(count_saved_images() == 3);

  const std::string command = std::string(kCommand) + " --no-pictures --max-detections ";
  run_successfully(command + "120");
  CHECK(read_json("p/predictions.json").size() == 360);
  CHECK_FALSE(run_successfully(command + "9000").err.contains("limit"));
}

TEST_CASE_FIXTURE(PredictFixture, "predict keeps the finished results after SIGINT") {
  constexpr int kImageCount = 5000;
  write_images(kImageCount);
  Process process = start(kCommand);
  REQUIRE(
      process.wait_until([&] { return std::filesystem::exists(*this / "p/predictions.json"); }));
  process.signal(SIGINT);
  const CommandResult result = wait_for(process);
  CHECK(result.status == 1);
  const Index saved_count = count_saved_images();
  CHECK((saved_count > 0 && saved_count < kImageCount));
  CHECK(result.err.contains(fmt::format("Interrupted after {} of 5000 images", saved_count)));
}

TEST_CASE_FIXTURE(PredictFixture, "predict keeps the finished results when a write fails") {
  write_images(20);
  // A file size limit fails a write midway, as a full disk does.
  const CommandResult result = run(std::string(kCommand) + " --no-pictures",
                                   "env --ignore-signal=XFSZ prlimit --fsize=4000");
  CHECK(result.status == 1);
  CHECK(result.err.contains("predictions.json: cannot write: File too large"));
  const Index saved_count = count_saved_images();
  CHECK((saved_count > 0 && saved_count < 20));
  CHECK(result.err.contains(fmt::format("results are saved: {}\n", saved_count)));
}

TEST_CASE_FIXTURE(PredictFixture, "predict shortens the name of a visualization that is too long") {
  write_images(3);
  std::string stem = "a";
  while (stem.size() < 249) stem += "é";
  std::filesystem::rename(*this / "images/0000.png", *this / "images" / (stem + "0.png"));
  std::filesystem::rename(*this / "images/0001.png", *this / "images" / (stem + "1.png"));
  run_successfully(kCommand);
  CHECK(count_saved_images() == 3);
  CHECK(std::filesystem::exists(*this / "p" / (stem.substr(0, 227) + ".pred.jpg")));
  CHECK(std::filesystem::exists(*this / "p" / (stem.substr(0, 227) + "-2.pred.jpg")));
}

TEST_CASE_FIXTURE(PredictFixture,
                  "predict continues after a failed input or output, and exits with 1") {
  write_images(3);
  std::string expected;
  SUBCASE("an unreadable image") {
    write("images/0001a.png", "text");
    expected = "0001a.png";
  }
  SUBCASE("an unreadable directory") {
    std::filesystem::create_directory_symlink("unmounted", *this / "images/linked");
    expected = "linked: cannot read the directory";
  }
  SUBCASE("a visualization that cannot be written") {
    create_folder(*this / "p/0001.pred.jpg");
    expected = "0001.png: no visualization";
  }
  const CommandResult result = run(kCommand);
  CHECK(result.status == 1);
  CHECK(result.err.contains(expected));
  CHECK(count_saved_images() == 3);
  CHECK(std::filesystem::exists(*this / "p/0002.pred.jpg"));
}

TEST_CASE_FIXTURE(PredictFixture,
                  "only a grasp model omits sidecars, and only PNG and gray TIFF files") {
  for (const char* name : {"face.jpg", "face_mask.jpg", "face_depth.jpg", "cup.png", "cup_mask.png",
                           "cup_depth.png", "cup.pred.jpg", "001-cup.sample.jpg"}) {
    write_gray_image(*this / "images" / name);
  }
  write("images/notes.txt", "");
  CHECK(run_successfully(kCommand).err.contains(
      "Files omitted: 2 (visualizations), 1 (not images)\n"));
  CHECK(count_saved_images() == 6);

  write("images/cup.tiff", encode_tiff(make_constant_depth({100, 100})));
  write_color_tiff("images/face.tiff");
  const InputImages inputs = find_images({*this / "images"}, Task::grasps);
  std::set<std::string> names;
  for (const ImageRecord& record : inputs.records) names.insert(record.file_name);
  CHECK(names == std::set<std::string>{"cup.png", "face.jpg", "face.tiff", "face_depth.jpg",
                                       "face_mask.jpg"});
  CHECK(inputs.sidecar_count == 3);
  CHECK_FALSE(find_depth_sidecar(*this / "images/face.jpg").has_value());
  CHECK_FALSE(
      find_depth_sidecar(write("scan.tiff", encode_tiff(make_constant_depth({2, 2})))).has_value());
}

}  // namespace
}  // namespace falconet
