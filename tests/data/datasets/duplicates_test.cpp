// Copies of one photo stay on one side of a holdout or a fold.
#include "tests/support/dataset_files.h"

namespace falconet {
namespace {

using namespace testing;

struct CopiesFixture : DatasetFixture {
  /// Adds an image whose class is named after `photo`, the photo that it is a copy of.
  void add_copy(const std::string& stem, int photo, int gray_level) const {
    write_gray_image(*this / (stem + ".png"), kDefaultSize, gray_level);
    write(stem + ".xml", make_minimal_voc_xml(std::to_string(photo), 20, 20));
  }

  static bool has_leak(const Splits& splits) {
    const auto get_photo = [](const ImageRecord& image) { return image.annotations.at(0).label; };
    return std::ranges::any_of(splits.val.images, [&](const ImageRecord& image) {
      return std::ranges::contains(splits.train.images, get_photo(image), get_photo);
    });
  }
};

TEST_CASE_FIXTURE(CopiesFixture, "identical files and Roboflow siblings stay in one split") {
  for (int photo = 0; photo < 10; ++photo) {
    // The third image is linked to the first only through the second.
    add_copy(fmt::format("{}_jpg.rf.0a", photo), photo, photo);
    add_copy(fmt::format("{}_jpg.rf.1b", photo), photo, 100 + photo);
    add_copy(fmt::format("copy {}", photo), photo, 100 + photo);
  }
  const Splits holdout = read_train_val();
  CHECK((holdout.val.images.size() == 6 && !has_leak(holdout)));
  for (int index = 0; index < 5; ++index) {
    const Splits splits = fold(read_dataset(), index, 5, SplitBy::image);
    CHECK((splits.val.images.size() == 6 && !has_leak(splits)));
  }
}

TEST_CASE_FIXTURE(CopiesFixture, "a large set of copies does not become the holdout") {
  for (int i = 0; i < 20; ++i) add_copy(fmt::format("blank{}", i), 0, 0);
  CHECK(count_warnings(read_train_val().train, "", "copies of only 1 photo") == 1);
  for (int i = 1; i <= 10; ++i) add_copy(fmt::format("photo{}", i), i, i);
  const Splits holdout = read_train_val();
  CHECK((holdout.val.images.size() == 6 && !has_leak(holdout)));
}

TEST_CASE_FIXTURE(CopiesFixture,
                  "without copies, the holdout is the 20% of names with the lowest hashes") {
  for (int i = 0; i < 15; ++i) add_copy(std::to_string(i), 0, i);
  CHECK(get_image_stems(read_train_val().val) == Strings{"11", "2", "3"});
}

}  // namespace
}  // namespace falconet
