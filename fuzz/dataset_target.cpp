#include "dataset_target.h"

#include <unistd.h>

#include <fstream>

#include "falconet/data/datasets/read.h"

namespace falconet::fuzz {
namespace {

constexpr ImageSize kImageSize{32, 24};

struct DatasetDirectory {
  DatasetDirectory() {
    create_folder(path / "images");
    const std::vector<std::uint8_t> pixels(Index{3} * kImageSize.width * kImageSize.height);
    write_image(path / "images/a.png", {kImageSize, pixels});
  }
  ~DatasetDirectory() { std::filesystem::remove_all(path); }

  Path path = std::filesystem::temp_directory_path() / fmt::format("falconet-fuzz-{}", getpid());
};

}  // namespace

void fuzz_dataset(std::string_view format, std::initializer_list<DatasetFile> files) {
  static const DatasetDirectory kDirectory;
  for (const auto& [path, contents] : files) {
    create_folder((kDirectory.path / path).parent_path());
    std::ofstream(kDirectory.path / path, std::ios::binary) << contents;
  }
  for (const auto& [split, dataset] :
       read_every_split(kDirectory.path, {.format = std::string(format)})) {
    for (const ImageRecord& image : dataset.images) {
      for (const Annotation& annotation : image.annotations) {
        check_invariant(annotation.label >= 0 && annotation.label < std::ssize(dataset.categories));
        check_invariant(clip(annotation.box, image.size) == annotation.box);
      }
    }
  }
}

}  // namespace falconet::fuzz
