#include <set>

#include "falconet/data/synthetic/stick_figures.h"
#include "falconet/data/transforms/labels/box_transform.h"
#include "falconet/data/transforms/labels/keypoint_transform.h"
#include "tests/support/transform_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

constexpr Keypoint kUnlabeledKeypoint{{}, Visibility::unlabeled};

/// One instance with a visible, an occluded and an unlabeled keypoint.
Dataset make_keypoint_dataset(const std::vector<std::string>& keypoint_names) {
  Dataset dataset = make_gray_dataset(1, {64, 64});
  dataset.categories = {{1, "cat", {.names = keypoint_names}}};
  dataset.images[0].annotations[0].pose = {
      {{0, 8}}, {{20, 30}, Visibility::occluded}, {{5, 5}, Visibility::unlabeled}};
  return dataset;
}

Object load_first_object(const Dataset& dataset, const LoaderOptions& options) {
  return Loader(dataset, options).batch(0).samples[0].objects.at(0);
}

TEST_CASE("a flip swaps left and right keypoints") {
  const Dataset dataset = make_keypoint_dataset({"nose", "left_eye", "right_eye"});
  const Object flipped = load_first_object(dataset, {{.image_size = 32}, {.flip = 1}});
  CHECK(flipped.pose == Pose{{{32, 4}}, kUnlabeledKeypoint, {{22, 15}, Visibility::occluded}});
  CHECK(flipped.area == 32 * 32);
  // Flipping both axes is a rotation by 180 degrees, which swaps nothing.
  CHECK(load_first_object(dataset, {{.image_size = 32}, {.flip = 1, .vertical_flip = 1}}).pose ==
        Pose{{{32, 28}}, {{22, 17}, Visibility::occluded}, kUnlabeledKeypoint});
}

TEST_CASE("flips are disabled if the loaded keypoints have no left-right pairs") {
  Dataset dataset = make_keypoint_dataset({"a", "b", "c"});
  dataset.images[0].annotations[0].box = {0, 0, 20, 30};
  LoaderOptions options{{.image_size = 64}, {.flip = 1, .vertical_flip = 1}};
  CHECK(load_first_object(dataset, options).pose[1].at == Point{20, 30});
  options.poses = false;
  CHECK(load_first_object(dataset, options).box == Box{44, 34, 64, 64});
  CHECK(load_first_object(dataset, options).pose.empty());
}

TEST_CASE("keypoints outside the visible region become unlabeled") {
  const Dataset dataset = make_keypoint_dataset({});
  const ImageTransform shifted{{.translation = {-4, 0}}, {0, 0, 64, 64}};
  const TransformedObjects instances = apply_label_transforms(
      dataset.images[0], shifted, BoxTransform(dataset, 0), KeypointTransform(dataset.categories));
  CHECK(instances.at(0).value().pose ==
        Pose{kUnlabeledKeypoint, {{16, 30}, Visibility::occluded}, kUnlabeledKeypoint});
}

TEST_CASE("augmentation keeps keypoints on the stick figures and preserves handedness") {
  const Dataset figures = generate_figures(30, 128, 3);
  std::set<std::size_t> figure_counts;
  Dataset single_figures{.categories = figures.categories};
  for (const ImageRecord& image : figures.images) {
    figure_counts.insert(image.annotations.size());
    if (image.annotations.size() == 1) single_figures.images.push_back(image);
    for (const Annotation& figure : image.annotations) {
      CHECK(clip(figure.box, image.size) == figure.box);
      for (const Keypoint& keypoint : figure.pose)
        CHECK(expand_to_include(figure.box, keypoint.at) == figure.box);
    }
  }
  CHECK(figure_counts == std::set<std::size_t>{1, 2, 3});

  Loader loader(single_figures,
                {{.image_size = 128},
                 {.max_scale = 1.5, .stretch = 0.2, .vertical_flip = 0.5, .rotation = 180},
                 1});
  int checked_count = 0;
  for (Index step = 0; step < 60; ++step) {
    const Batch batch = loader.batch(step);
    if (batch.samples[0].objects.empty()) continue;
    const Pose& pose = batch.samples[0].objects[0].pose;
    if (!std::ranges::all_of(pose, &Keypoint::is_labeled)) continue;
    for (const Keypoint& keypoint : pose) {
      for (int c = 0; c < 3; ++c) {
        CHECK(std::abs(get_pixel_value(batch, keypoint.at, c) -
                       get_pixel_value(batch, pose[0].at, c)) < 40);
      }
    }
    // The head, left shoulder and right shoulder are in clockwise order on screen.
    const auto [head, left, right] = std::array{pose[0].at, pose[1].at, pose[2].at};
    CHECK((left.x - head.x) * (right.y - head.y) > (left.y - head.y) * (right.x - head.x));
    ++checked_count;
  }
  CHECK(checked_count > 15);
}

}  // namespace
}  // namespace falconet
