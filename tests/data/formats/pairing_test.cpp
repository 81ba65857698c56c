// The rule that pairs names and label files with images.
#include <sys/fsuid.h>
#include <unistd.h>

#include "falconet/data/formats/source.h"
#include "tests/support/dataset_files.h"

namespace falconet {
namespace {

using namespace testing;

struct PairingFixture : TemporaryDirectory {
  /// Pairing does not open images, so the files are empty.
  void add_files(const Strings& names) const {
    for (const std::string& name : names) write(name, "");
  }

  /// The image of each name, relative to the fixture, or "" if it has none. Sets `warnings`.
  Strings locate_names(const Path& annotation_file, const Strings& names, const Path& data = "") {
    write(annotation_file, "");
    std::vector<ImageRecord> images;
    for (const std::string& name : names) images.push_back({.file_name = name});
    warnings.problems = locate_images(Source(*this / data), *this / annotation_file, images);
    Strings paths;
    for (const ImageRecord& image : images) {
      paths.push_back(is_file(image.path) ? image.path.lexically_relative(path()) : "");
    }
    return paths;
  }

  std::string locate_label(const Path& label_file, std::string_view declared_name = "") const {
    const Source source(path());
    const auto image = ImageFinder(source, source.images).locate(*this / label_file, declared_name);
    return image ? image->lexically_relative(path()) : "";
  }

  Dataset warnings;
};

TEST_CASE_FIXTURE(PairingFixture, "a name matches the image with the longest path suffix") {
  add_files({"photos/north/a.png", "photos/south/a.png", "photos/south/b c.PNG", "x/north/d.png",
             "y/north/d.png"});
  CHECK(
      locate_names("result.json", {"upload/7/south/a.png", "C:/data/north/a.png",
                                   "https://host/b%20c.png?size=1", "/old/y/north/d.png"}) ==
      Strings{"photos/south/a.png", "photos/north/a.png", "photos/south/b c.PNG", "y/north/d.png"});
  CHECK(warnings.problems.empty());
  CHECK(locate_names("result.json", {"/data/upload/7/0a1b2c3d-b%20c.PNG"}) ==
        Strings{"photos/south/b c.PNG"});
}

TEST_CASE_FIXTURE(PairingFixture, "an ambiguous name is reported and matches no image") {
  add_files({"north/a.png", "south/a.png", "north/b.png", "south/c.png", "images/d.png"});
  CHECK(locate_names("all.json", {"a.png", "b.png", "c.png"}) ==
        Strings{"", "north/b.png", "south/c.png"});
  CHECK(count_warnings(warnings, "all.json", "a.png is ambiguous") == 1);
  CHECK(locate_names("all.json", {"east/d.png", "west/d.png"}) == Strings{"", ""});
  CHECK(count_warnings(warnings, "all.json", "another name also matches") == 1);
  CHECK_ERROR(locate_label("labels/a.xml"), "matches several images");
  CHECK(locate_label("labels/a.xml", "D:\\south\\a.png") == "south/a.png");
}

TEST_CASE_FIXTURE(PairingFixture, "a missing image is not replaced from another split or subset") {
  add_files({"train/1.png", "test/1.png", "test/2.png", "day/images/3.png", "night/images/3.png",
             "night/images/4.png", "masks/5.png"});
  CHECK(locate_names("train.json", {"1.png", "2.png"}) == Strings{"train/1.png", ""});
  CHECK(count_warnings(warnings, "train.json", "belongs to another split") == 1);
  CHECK(locate_names("day/all.json", {"3.png", "4.png"}) == Strings{"day/images/3.png", ""});
  CHECK(locate_names("all.json", {"server/day/4.png", "5.png"}) == Strings{"", ""});
  CHECK(locate_label("labels/train/2.xml").empty());
  CHECK(locate_label("day/labels/4.xml").empty());
  CHECK(locate_label("night/labels/3.xml") == "night/images/3.png");
}

TEST_CASE_FIXTURE(PairingFixture, "an annotation file's images may be next to its directory") {
  add_files({"data/a.png", "other_project/b.png", "test/c.png"});
  CHECK(locate_names("coco/x.json", {"a.png"}, "coco/x.json") == Strings{"data/a.png"});
  CHECK(locate_names("coco/x.json", {"b.png"}, "coco/x.json") == Strings{""});
  CHECK(locate_names("annotations/x.json", {"b.png"}, "annotations") ==
        Strings{"other_project/b.png"});
  CHECK(locate_names("train/x.json", {"c.png"}, "train/x.json") == Strings{""});
}

TEST_CASE_FIXTURE(PairingFixture, "the extension selects among images with a label file's stem") {
  add_files({"a.png", "a.jpg"});
  CHECK_ERROR(locate_label("a.json"), "is ambiguous");
  CHECK(locate_label("a.json", "a.png") == "a.png");
  CHECK(locate_label("a.jpg.json") == "a.jpg");
}

TEST_CASE_FIXTURE(PairingFixture, "visualizations and depth maps are not images of a source") {
  add_files(
      {"a.jpg", "a.pred.jpg", "out/001-a.sample.jpg", "a_depth.png", "a.tiff", "b_depth.png"});
  CHECK(Source(path()).images == std::vector{*this / "a.jpg", *this / "b_depth.png"});
}

TEST_CASE_FIXTURE(PairingFixture, "a name that ends in test is a split only with a counterpart") {
  add_files({"flow_test/a.png", "syringe/a.png"});
  const auto get_split = [&] { return Source(path()).get_directory_split(*this / "flow_test/a"); };
  CHECK(get_split() == Split::none);
  CHECK(Source(path()).warnings.at(0).message.contains("rename it to test"));
  add_files({"flow_train/a.png"});
  CHECK(get_split() == Split::test);
  CHECK(Source(path()).warnings.empty());
}

TEST_CASE_FIXTURE(PairingFixture, "unreadable directories are named") {
  add_files({"a.png", "locked/b.png"});
  std::filesystem::create_directory_symlink("unmounted", *this / "linked");
  std::filesystem::permissions(path(), std::filesystem::perms(0755));
  std::filesystem::permissions(*this / "locked", std::filesystem::perms::none);
  setfsuid(65534);  // Permissions do not apply to root. For other users this has no effect.
  warnings.problems = Source(path()).warnings;
  setfsuid(geteuid());
  std::filesystem::permissions(*this / "locked", std::filesystem::perms::owner_all);
  CHECK(count_warnings(warnings, "locked", "Permission denied") == 1);
  CHECK(count_warnings(warnings, "linked", "cannot list the directory") == 1);
  CHECK_ERROR(list_files(path()), "linked: cannot list the directory");
}

}  // namespace
}  // namespace falconet
