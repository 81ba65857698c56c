// Runs the falconet executable in a child process.
#pragma once

#include <fstream>
#include <nlohmann/json.hpp>

#include "falconet/data/synthetic/shapes.h"
#include "tests/support/common.h"
#include "tests/support/encoders.h"
#include "tests/support/process.h"

namespace falconet::testing {

using Json = nlohmann::json;

struct CommandResult {
  int status;
  std::string out, err;
};

/// A working directory for the program, with an empty weights cache and downloads disabled.
struct CliFixture : TemporaryDirectory {
  /// `launcher` is a command prefix, such as mpirun.
  Process start(const std::string& arguments, const std::string& launcher = "") const {
    return Process(fmt::format(
        "cd '{}' && exec env HF_HUB_OFFLINE=1 HF_HOME=hf HF_HUB_CACHE=hf {} '{}' {} >out 2>err",
        path().string(), launcher, FALCONET_PROGRAM, arguments));
  }

  CommandResult wait_for(Process& process) const {
    const int status = process.wait();
    return {status, read_file(*this / "out"), read_file(*this / "err")};
  }

  CommandResult run(const std::string& arguments, const std::string& launcher = "") const {
    Process process = start(arguments, launcher);
    return wait_for(process);
  }

  CommandResult run_successfully(const std::string& arguments,
                                 const std::string& launcher = "") const {
    CommandResult result = run(arguments, launcher);
    REQUIRE_MESSAGE(result.status == 0, arguments, ": ", result.err);
    return result;
  }

  /// Checks the exit status, and that the error is one line that contains `expected_message`.
  void check_fails(const std::string& arguments, int status,
                   const std::string& expected_message) const {
    const CommandResult result = run(arguments);
    INFO(arguments, ": ", result.err);
    CHECK(result.status == status);
    const std::string message =
        result.err.substr(std::min(result.err.find("falconet: "), result.err.size()));
    CHECK(message.contains(expected_message));
    CHECK(std::ranges::count(message, '\n') == 1);
  }

  Json read_json(const Path& name) const { return Json::parse(read_file(*this / name)); }

  /// The current row count of the run's metrics.jsonl.
  Index count_metric_rows(const Path& run) const {
    std::ifstream file(*this / run / "metrics.jsonl");
    return std::count(std::istreambuf_iterator<char>(file), {}, '\n');
  }

  bool are_files_equal(const Path& a, const Path& b) const {
    return read_file(*this / a) == read_file(*this / b);
  }

  void write_coco_shapes() const {
    create_folder(*this / "images");
    Json file{{"categories", {{{"id", 7}, {"name", "shape"}}}}};
    for (const ImageRecord& image : generate_shapes(6, 64, 1).images) {
      const std::string name = fmt::format("images/{}.png", image.id);
      write_image(*this / name, load_image(image));
      file["images"].push_back(
          {{"id", image.id}, {"file_name", name}, {"width", 64}, {"height", 64}});
      for (const Annotation& object : image.annotations) {
        const Json mask{{"size", {64, 64}},
                        {"counts", to_string(to_rle(*object.segmentation, image.size))}};
        file["annotations"].push_back(
            {{"image_id", image.id}, {"category_id", 7}, {"segmentation", mask}});
      }
    }
    write("shapes.json", file.dump());
  }

  /// Writes six 8 x 8 RGB-D images of three objects, at a depth of 0.512 m.
  void write_cornell() const {
    create_folder(*this / "cornell");
    std::string row;
    for (int x = 0; x < 8; ++x) row += encode_big_endian(512, 2);
    std::string objects;
    for (int i = 0; i < 6; ++i) {
      const std::string stem = fmt::format("cornell/pcd010{}", i);
      write_image(*this / (stem + "r.png"), Image{{8, 8}, std::vector<std::uint8_t>(192, 40 * i)});
      write(stem + "d.png", encode_png({8, 8}, 16, kPngGray, std::vector(8, row)));
      write(stem + "cpos.txt", "1 3\n7 3\n7 5\n1 5\n");
      objects += fmt::format("010{} {} thing\n", i, i / 2);
    }
    write("cornell/z.txt", objects);
  }
};

inline const std::string kTinyOptions =
    " --weights none --image-size 64 --batch-size 2 --set backbone.width=0.25 ";

}  // namespace falconet::testing
