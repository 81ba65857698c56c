#include "falconet/data/formats/coco/coco_writer.h"

#include <ranges>

#include "falconet/data/datasets/categories.h"
#include "falconet/data/datasets/tasks/keypoints.h"
#include "falconet/data/io/input.h"
#include "falconet/data/io/json/json.h"

namespace falconet {
namespace {

/// Builds the contents of a JSON array of objects, with one object per line.
class JsonArrayWriter {
 public:
  void add_row(std::string_view fields) {
    contents_ += fmt::format("{}\n{{{}}}", row_count_++ > 0 ? "," : "", fields);
  }
  Index row_count() const { return row_count_; }
  std::string_view contents() const { return contents_; }

 private:
  std::string contents_;
  Index row_count_ = 0;
};

std::string format_category(const Category& category) {
  std::string fields = fmt::format(R"("id":{},"name":{})", category.id, quote_json(category.name));
  if (!category.skeleton.empty()) fields += ',' + format_coco_skeleton(category.skeleton);
  return fields;
}

std::string format_image(const ImageRecord& image, std::optional<Split> split,
                         const Path& output_directory) {
  const auto format_path = [&](const Path& file) {
    // Only the directory is resolved, so a file that is a symbolic link keeps its name.
    const Path directory = std::filesystem::absolute(file).parent_path();
    const Path path = std::filesystem::proximate(directory, output_directory) / file.filename();
    require(is_utf8(path.native()), "{}: the path is not UTF-8, which JSON requires",
            file.string());
    return quote_json(path.lexically_normal().native());
  };
  std::string extension = R"("path":)" + format_path(image.path);
  if (split) extension += fmt::format(R"(,"split":"{}")", get_name(*split));
  if (image.depth_path) extension += R"(,"depth":)" + format_path(*image.depth_path);
  if (image.cloud_path) extension += R"(,"cloud":)" + format_path(*image.cloud_path);
  if (image.object_id) extension += R"(,"object":)" + quote_json(*image.object_id);
  return fmt::format(R"("id":{},"file_name":{},"width":{},"height":{},"falconet":{{{}}})", image.id,
                     quote_json(image.file_name), image.size.width, image.size.height, extension);
}

void require_new_file(const Path& file) {
  require(!is_file(file), "{}: already exists and is not overwritten; choose another path",
          file.string());
}

Path get_split_file(Path file, Split split) {
  if (has_extension(file, {".json"})) file.replace_extension();
  return file += fmt::format(".{}.json", split == Split::none ? "unassigned" : get_name(split));
}

}  // namespace

void write_coco(const Path& file, SplitData data) {
  require_new_file(file);
  const Path output_directory = std::filesystem::absolute(file).parent_path();
  create_folder(output_directory);

  const bool has_splits = data.size() > 1 || !data.contains(Split::train);
  Dataset merged;
  std::vector<std::optional<Split>> image_splits;
  for (auto& [split, dataset] : data) {
    append_dataset(merged, std::move(dataset));
    image_splits.resize(merged.images.size(), has_splits ? std::optional(split) : std::nullopt);
  }

  JsonArrayWriter categories, images, annotations;
  for (const Category& category : merged.categories) categories.add_row(format_category(category));
  for (const auto [image, split] : std::views::zip(merged.images, image_splits)) {
    images.add_row(format_image(image, split, output_directory));
    for (const TaskHandler* handler : get_task_handlers()) {
      for (const auto& [label, fields] : handler->format_coco_rows(image)) {
        annotations.add_row(fmt::format(R"("id":{},"image_id":{},"category_id":{},{})",
                                        annotations.row_count() + 1, image.id,
                                        merged.categories[label].id, fields));
      }
    }
  }
  write_file(file, std::vector<std::string_view>{R"({"info":{},"categories":[)",
                                                 categories.contents(), "\n],\"images\":[",
                                                 images.contents(), "\n],\"annotations\":[",
                                                 annotations.contents(), "\n]}\n"});
}

std::vector<Path> write_coco_splits(const Path& file, SplitData data) {
  std::erase_if(data, [](const auto& entry) { return entry.second.images.empty(); });
  if (data.size() == 1 && data.contains(Split::train)) {
    write_coco(file, std::move(data));
    return {file};
  }
  std::vector<Path> files;
  for (const auto& [split, dataset] : data) {
    require_new_file(files.emplace_back(get_split_file(file, split)));
  }
  for (auto& [split, dataset] : data) {
    SplitData one_split;
    one_split[split] = std::move(dataset);
    write_coco(get_split_file(file, split), std::move(one_split));
  }
  return files;
}

}  // namespace falconet
