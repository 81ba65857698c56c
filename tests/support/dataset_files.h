// Fixtures that write annotation files, and assertions on the datasets that are read from them.
#pragma once

#include <ranges>
#include <set>

#include "falconet/core/base/text.h"
#include "falconet/data/datasets/read.h"
#include "falconet/data/formats/coco/coco_writer.h"
#include "tests/support/data_fixtures.h"

namespace falconet::testing {

using Strings = std::vector<std::string>;

struct DatasetFixture : TemporaryDirectory {
  static constexpr ImageSize kDefaultSize{80, 40};

  /// Each image has another gray level, so that none is reported as a duplicate.
  void add_image(const Path& name, ImageSize size = kDefaultSize) {
    write_gray_image(*this / name, size, gray += 7);
  }

  Dataset read_dataset(const ReadOptions& options = {}) const { return read_all(path(), options); }
  Splits read_train_val() const { return read_splits(path(), {}, {}); }

  std::uint8_t gray = 0;
};

/// A directory with the 100 x 100 image a.png.
struct CocoFixture : TemporaryDirectory {
  static constexpr std::string_view kImageRow =
      R"({"id":1,"file_name":"a.png","width":100,"height":100})";
  static constexpr std::string_view kCategoryRow = R"({"id":1,"name":"cat"})";
  static inline const std::string kBbox = R"("bbox":[10,20,30,40])";

  CocoFixture() { write_gray_image(*this / "a.png"); }

  /// Each of `annotations` holds the fields of one row. image_id and category_id default to 1.
  static std::string make_json(const Strings& annotations, std::string_view images = kImageRow,
                               std::string_view categories = kCategoryRow) {
    std::string rows;
    for (const std::string& fields : annotations) {
      rows += rows.empty() ? "{" : ",{";
      if (!fields.contains("image_id")) rows += R"("image_id":1,)";
      if (!fields.contains("category_id")) rows += R"("category_id":1,)";
      rows += fields + "}";
    }
    return fmt::format(R"({{"images":[{}],"annotations":[{}],"categories":[{}]}})", images, rows,
                       categories);
  }

  /// The rows have ids from 1 and no sizes.
  static std::string make_image_rows(const Strings& file_names) {
    Strings rows;
    for (const auto [index, name] : std::views::enumerate(file_names)) {
      rows.push_back(fmt::format(R"({{"id":{},"file_name":"{}"}})", index + 1, name));
    }
    return join_strings(rows, ",");
  }

  Dataset read_json(const std::string& json, const ReadOptions& options = {}) const {
    return read_evaluation_set(write("data.json", json), options);
  }
};

inline std::string make_voc_object(std::string_view class_name, std::string_view xmin,
                                   std::string_view ymin, int xmax, int ymax, int difficult = 0) {
  return fmt::format(
      "<object><name>{}</name><difficult>{}</difficult><bndbox><xmin>{}</xmin><ymin>{}</ymin>"
      "<xmax>{}</xmax><ymax>{}</ymax></bndbox></object>\r\n",
      class_name, difficult, xmin, ymin, xmax, ymax);
}

/// A VOC file for a 100 x 100 image, with a stale <filename>.
inline std::string make_voc_xml(const std::string& objects = make_voc_object("cat", "1", "1", 10,
                                                                             10)) {
  return "<annotation><filename>C:\\Users\\x\\old.jpg</filename>"
         "<size><width>100</width><height>100</height></size>" +
         objects + "</annotation>";
}

/// A VOC file without <size> or <filename>, and with one box at the origin.
inline std::string make_minimal_voc_xml(std::string_view class_name, int xmax, int ymax) {
  return "<annotation>" + make_voc_object(class_name, "1", "1", xmax, ymax) + "</annotation>";
}

struct CornellFixture : TemporaryDirectory {
  static constexpr ImageSize kSceneSize{40, 30};
  static inline const std::string kRectangle = "10 10\n30 10\n30 20\n10 20\n";

  void add_scene(const std::string& name, const std::string& grasps = kRectangle) const {
    // Identical images would be kept in one split.
    create_folder((*this / name).parent_path());
    write_image(*this / (name + "r.png"),
                make_noise_image(kSceneSize, std::hash<std::string>()(name)));
    write(name + "cpos.txt", grasps);
  }
};

inline std::set<std::string> get_file_names(const Dataset& dataset) {
  std::set<std::string> names;
  for (const ImageRecord& image : dataset.images) names.insert(image.file_name);
  return names;
}

inline Strings get_image_stems(const Dataset& dataset) {
  Strings stems;
  for (const ImageRecord& image : dataset.images) stems.push_back(image.path.stem());
  return stems;
}

inline Strings get_category_names(const Dataset& dataset) {
  Strings names;
  for (const Category& category : dataset.categories) names.push_back(category.name);
  return names;
}

inline std::vector<Box> get_annotation_boxes(const ImageRecord& image) {
  std::vector<Box> boxes;
  boxes.reserve(image.annotations.size());
  for (const Annotation& annotation : image.annotations) boxes.push_back(annotation.box);
  return boxes;
}

inline Rle get_annotation_mask(const Annotation& annotation) {
  return to_rle(annotation.segmentation.value(), DatasetFixture::kDefaultSize);
}

/// The number of warnings whose path contains `file` and whose message contains `text`.
inline int count_warnings(const Dataset& dataset, std::string_view file, std::string_view text) {
  return std::ranges::count_if(dataset.problems, [&](const Problem& warning) {
    return warning.file.string().contains(file) && warning.message.contains(text);
  });
}

inline bool has_object_in_both_splits(const Splits& splits) {
  return std::ranges::any_of(splits.val.images, [&](const ImageRecord& image) {
    return std::ranges::contains(splits.train.images, image.object_id, &ImageRecord::object_id);
  });
}

inline void check_box_close(const Box& actual, const Box& expected) {
  check_close({actual.x1, actual.y1, actual.x2, actual.y2},
              {expected.x1, expected.y1, expected.x2, expected.y2}, 1e-9);
}

inline bool has_same_ground_truth(const ImageRecord& first, const ImageRecord& second) {
  const auto is_same_annotation = [](const Annotation& a, const Annotation& b) {
    const double box_error =
        std::max({std::abs(a.box.x1 - b.box.x1), std::abs(a.box.y1 - b.box.y1),
                  std::abs(a.box.x2 - b.box.x2), std::abs(a.box.y2 - b.box.y2)});
    return box_error < 1e-9 && a.label == b.label && a.crowd == b.crowd &&
           a.difficult == b.difficult && a.area == b.area && a.segmentation == b.segmentation &&
           a.pose == b.pose;
  };
  const auto is_same_grasp = [](const Grasp& a, const Grasp& b) {
    return a.x == b.x && a.y == b.y && a.w == b.w && a.h == b.h &&
           compute_angle_difference(a, b) < 1e-9;
  };
  return std::ranges::equal(first.annotations, second.annotations, is_same_annotation) &&
         std::ranges::equal(first.grasps, second.grasps, is_same_grasp);
}

/// Checks that the dataset at `path` is unchanged after it is written as COCO and read back.
inline void check_coco_round_trip(const Path& path) {
  CAPTURE(path.string());
  const auto is_same_file = [](const std::optional<Path>& a, const std::optional<Path>& b) {
    return a && b ? std::filesystem::equivalent(*a, *b) : a == b;
  };
  const auto is_same_image = [&](const ImageRecord& a, const ImageRecord& b) {
    return a.file_name == b.file_name && a.size == b.size && a.object_id == b.object_id &&
           is_same_file(a.path, b.path) && is_same_file(a.depth_path, b.depth_path) &&
           is_same_file(a.cloud_path, b.cloud_path) && has_same_ground_truth(a, b);
  };
  const TemporaryDirectory output_directory;
  const Path coco_file = output_directory / "nested/test.json";
  const SplitData expected = read_every_split(path, {});
  write_coco(coco_file, expected);
  SplitData actual = read_every_split(coco_file, {});
  CHECK(actual.size() == expected.size());
  for (const auto& [split, dataset] : expected) {
    CHECK(actual[split].categories == dataset.categories);
    CHECK(std::ranges::equal(actual[split].images, dataset.images, is_same_image));
  }
  CHECK_ERROR(write_coco(coco_file, expected), "already exists");
}

}  // namespace falconet::testing
