// Reads a custom annotation format, a CSV file with one row per box, into a Dataset for the
// trainer. Then saves the dataset as COCO JSON, which the `falconet` program reads.
// Usage: custom_data OUTPUT_DIRECTORY
#include <falconet/falconet.h>

using namespace falconet;

/// The columns are: image, class, x1, y1, x2, y2.
Dataset read_box_csv(const Path& file) {
  Dataset data{.source = file};
  std::map<std::string, ImageRecord> images;
  std::map<std::string, int> labels;
  for (const CsvRow& row : parse_csv(read_input(file), ',')) {
    const std::string location = fmt::format("{}, line {}", file.string(), row.line);
    require(row.cells.size() == 6, "{}: expected 6 cells, but got {}", location, row.cells.size());
    const auto parse_cell = [&](int cell) { return parse_number(row.cells[cell], location); };

    const auto [entry, is_new] = labels.emplace(row.cells[1], labels.size());
    if (is_new) data.categories.push_back({.id = std::ssize(labels), .name = row.cells[1]});
    Annotation object = from_box({parse_cell(2), parse_cell(3), parse_cell(4), parse_cell(5)});
    object.label = entry->second;
    images[row.cells[0]].annotations.push_back(object);
  }
  for (auto& [name, image] : images) {
    image.id = std::ssize(data.images) + 1;
    image.file_name = name;
    image.path = file.parent_path() / name;
    data.images.push_back(std::move(image));
  }

  // The built-in formats' validation: it repairs or drops invalid annotations, with warnings.
  check_images(data);
  clean_annotations(data);
  require_usable(data);
  return data;
}

/// Simulates an annotation tool's export. The last row names an image that does not exist.
void write_box_csv(const Dataset& shapes, const Path& file) {
  create_folder(file.parent_path());
  std::string csv;
  for (const ImageRecord& image : shapes.images) {
    write_image(file.parent_path() / image.file_name, load_image(image));
    for (const Annotation& object : image.annotations) {
      const auto [x1, y1, x2, y2] = object.box;
      csv += fmt::format("{},{},{},{},{},{}\n", image.file_name,
                         shapes.categories[object.label].name, x1, y1, x2, y2);
    }
  }
  write_file(file, csv + "missing.png,circle,1,1,9,9\n");
}

int main(int argc, char** argv) try {
  require(argc == 2, "usage: custom_data OUTPUT_DIRECTORY");
  const Path output_directory = argv[1];
  const Dataset shapes = generate_shapes(300, 64, 1);
  write_box_csv(shapes, output_directory / "boxes.csv");

  const Dataset data = read_box_csv(output_directory / "boxes.csv");
  for (const auto& [file, message] : data.problems) fmt::print("{}: {}\n", file.string(), message);
  require(data.images.size() == 300 && data.problems.size() == 1,
          "expected 300 images and one warning");
  require(data.images[0].annotations[0].box == shapes.images[0].annotations[0].box,
          "the first box differs from the one that was written");

  const Plan plan({{"model", "yolo"},
                   {"input.size", "64"},
                   {"train.weights", "none"},
                   {"train.steps", "3"},
                   {"train.evaluations", "0"}});
  require(train(plan, hold_out(data), output_directory / "run").steps == 3, "expected 3 steps");

  const Path path = output_directory / "shapes.json";
  write_coco(path, {{Split::train, data}});

  // The built-in reader, loader and cross-validation split now apply.
  const Splits splits = read_splits(path, std::nullopt, {});
  Loader loader(splits.train, {.augmentation = {.max_scale = 1.4}, .batch_size = 4});
  const Batch batch = loader.batch(0);  // pixels [4, H, W, 3], and each image's objects

  const Dataset all = read_all(path, {});
  const Splits third_fold = fold(all, 2, 5, SplitBy::image);  // or SplitBy::object, for grasps

  fmt::print("{}: {} training images, in batches of {}; {} images in a fold\n", path.string(),
             splits.train.images.size(), batch.pixels.shape(), third_fold.val.images.size());
  require(splits.train.images.size() == 240 && third_fold.val.images.size() == 60,
          "expected 240 training images and 60 images in a fold");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
