#include "falconet/data/datasets/categories.h"

#include "tests/support/dataset_files.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE_FIXTURE(CocoFixture, "categories are matched by name and keep their original ids") {
  const Path train =
      write("train.json",
            make_json({kBbox + R"(,"category_id":90)"}, kImageRow,
                      R"({"id":90,"name":"emu"},{"id":1,"name":"cat"},{"id":7,"name":"dog"})"));
  const Path val =
      write("val.json",
            make_json({kBbox, kBbox + R"(,"category_id":2)"}, kImageRow,
                      R"({"id":3,"name":"cat"},{"id":2,"name":"yak"},{"id":1,"name":"emu"})"));
  Splits splits = read_splits(train, val, {});
  CHECK_FALSE(splits.held_out);
  CHECK(splits.train.images[0].annotations[0].label == 2);
  CHECK(splits.val.categories ==
        std::vector<Category>{{1, "cat"}, {7, "dog"}, {90, "emu"}, {2, "yak"}});
  CHECK(splits.val.images[0].annotations[0].label == 2);
  CHECK(splits.val.images[0].annotations[1].label == 3);
  CHECK(count_warnings(splits.val, "val.json", "yak") == 1);
  CHECK_ERROR(match_categories(splits.train, {{1, "ant"}}),
              "(cat, dog, emu) matches one of the model's");
}

TEST_CASE_FIXTURE(CocoFixture,
                  "keypoints are matched by name, with the model's OKS sigmas by default") {
  const std::string json = make_json({kBbox + R"(,"keypoints":[1,1,2,2,2,2,3,3,2])"}, kImageRow,
                                     R"({"id":1,"name":"cat","keypoints":["nose","tail","paw"]})");
  const std::vector<Category> model_categories{
      {5, "cat", {{"tail", "ear", "nose"}, {}, {0.1, 0.2, 0.3}}}};
  Dataset dataset = read_json(json);
  match_categories(dataset, model_categories);
  CHECK(dataset.categories == model_categories);
  CHECK(dataset.images[0].annotations[0].pose ==
        Pose{{{2, 2}}, {{}, Visibility::unlabeled}, {{1, 1}}});
  CHECK(count_warnings(dataset, "data.json", "not evaluated: paw") == 1);

  dataset = read_json(json, {.oks_sigmas = {1, 2, 3}});
  match_categories(dataset, model_categories);
  CHECK(dataset.categories[0].skeleton.oks_sigmas == std::vector<double>{2, 0.2, 1});
}

TEST_CASE_FIXTURE(CocoFixture, "Unicode-equivalent class names are one class") {
  Strings category_rows, annotation_rows;
  for (const char* name :
       {"red caf\u00E9", "Cat", "red\u00A0cafe\u0301", "\uFF23at\u200B", "cat"}) {
    const std::size_t id = category_rows.size() + 1;
    category_rows.push_back(fmt::format(R"({{"id":{},"name":"{}"}})", id, name));
    annotation_rows.push_back(fmt::format(R"({},"category_id":{})", kBbox, id));
  }
  Dataset dataset =
      read_json(make_json(annotation_rows, kImageRow, join_strings(category_rows, ",")));
  const auto get_labels = [&] {
    return dataset.images[0].annotations | std::views::transform(&Annotation::label) |
           std::ranges::to<std::vector>();
  };
  CHECK(dataset.categories == std::vector<Category>{{1, "red caf\u00E9"}, {2, "Cat"}, {5, "cat"}});
  CHECK(get_labels() == std::vector{0, 1, 0, 1, 2});
  CHECK(count_warnings(dataset, "data.json", "Unicode form; merged") == 2);

  match_categories(dataset, {{1, "cat"}, {2, "Cat"}, {3, "red cafe\u0301"}});
  CHECK(get_labels() == std::vector{2, 1, 2, 1, 0});
}

}  // namespace
}  // namespace falconet
