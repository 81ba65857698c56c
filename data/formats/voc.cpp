// Pascal VOC: one XML file per image, either in Annotations/ next to JPEGImages/, or in any
// directory.
#include <algorithm>
#include <cmath>
#include <pugixml.hpp>
#include <ranges>

#include "falconet/data/formats/annotations.h"
#include "falconet/data/formats/formats.h"
#include "falconet/data/formats/image_sets.h"
#include "falconet/data/formats/labeled_image.h"
#include "falconet/data/io/limits.h"
#include "falconet/data/masks/instances.h"

namespace falconet {
namespace {

/// The parts of the path ROOT/Annotations/NAME.xml, or of ROOT/NAME.xml.
struct VocPath {
  Path root;
  std::string name;
};

/// What is known about a label file besides its LabeledImage.
struct VocFile {
  Path root;
  std::optional<Path> mask_file;
  bool is_zero_based = false;  ///< True if one of its boxes cannot be in VOC's own convention.
};

using XmlFilesByName = std::map<std::string, Path>;

VocPath parse_voc_path(const Source& source, const Path& xml_file) {
  Path root = source.directory;
  for (const Path& component : source.get_relative_path(xml_file).parent_path()) {
    if (to_lower(component.native()) == "annotations") {
      const Path annotation_directory = (root / component).lexically_normal();
      return {root, strip_extension(xml_file.lexically_relative(annotation_directory))};
    }
    root /= component;
  }
  return {source.directory, strip_extension(source.get_relative_path(xml_file))};
}

double read_xml_coordinate(const pugi::xml_node& parent, const char* tag) {
  require(!parent.child(tag).empty(), "an <object> has no <{}> in its <bndbox>", tag);
  return validate_coordinate(parse_number(parent.child_value(tag), tag), tag);
}

/// Converts VOC's 1-based inclusive pixel ranges to continuous coordinates, by subtracting 1 from
/// each lower bound. A bound of 0 stays at the image border.
void convert_one_based_box(Annotation& annotation) {
  const auto convert_range = [](double& first, double& second) {
    double& lower = first <= second ? first : second;
    lower = lower >= 0 ? std::max(lower - 1, 0.0) : lower - 1;
  };
  convert_range(annotation.box.x1, annotation.box.x2);
  convert_range(annotation.box.y1, annotation.box.y2);
  annotation.area = std::abs(annotation.box.area());
}

/// CVAT writes the box before its rotation, and the angle as an <attribute>.
double read_voc_rotation(const pugi::xml_node& object) {
  for (const pugi::xml_node& attribute : object.child("attributes").children("attribute")) {
    if (std::string_view(attribute.child_value("name")) != "rotation") continue;
    const double degrees = parse_number_or_nan(attribute.child_value("value"));
    if (std::isfinite(degrees)) return degrees;  // Otherwise the attribute is user-defined.
  }
  return 0;
}

Annotation read_voc_object(const pugi::xml_node& object, VocFile& file) {
  const pugi::xml_node bndbox = object.child("bndbox");
  const Box box{read_xml_coordinate(bndbox, "xmin"), read_xml_coordinate(bndbox, "ymin"),
                read_xml_coordinate(bndbox, "xmax"), read_xml_coordinate(bndbox, "ymax")};
  const auto is_pixel_number = [](double value) {
    return value >= 1 && value == std::floor(value);
  };
  const bool is_from_cvat = !object.child("attributes").child("attribute").empty();
  if (is_from_cvat ||
      !std::ranges::all_of(std::array{box.x1, box.y1, box.x2, box.y2}, is_pixel_number)) {
    file.is_zero_based = true;
  }
  Annotation annotation = from_rotated_box(box, read_voc_rotation(object));
  annotation.difficult = object.child("difficult").text().as_bool();
  return annotation;
}

/// Returns 0 x 0 if the width or height is missing or 0, as some tools write them.
ImageSize read_voc_size(const pugi::xml_node& size) {
  const auto read_dimension = [&](const char* tag) {
    return size.child(tag).text().empty() ? 0 : std::lround(read_xml_coordinate(size, tag));
  };
  if (read_dimension("width") == 0 || read_dimension("height") == 0) return {};
  return validate_image_size(read_dimension("width"), read_dimension("height"));
}

/// Reads the size and the annotations into `image`. Returns <filename>.
std::string read_voc_file(LabeledImage& image, VocFile& file) {
  const std::string text = read_input(image.label_file);
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_trim_pcdata);
  if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
  require(result, "not valid XML: {} at byte {}", result.description(), result.offset);
  const pugi::xml_node root = document.child("annotation");
  require(!root.empty(), "not a VOC file: the root element is not <annotation>");

  image.record.size = read_voc_size(root.child("size"));
  for (const pugi::xml_node& object : root.children("object")) {
    const std::string_view class_name = object.child_value("name");
    require(!class_name.empty(), "an <object> has no <name>");
    image.add_annotation(class_name, read_voc_object(object, file));
  }
  return root.child_value("filename");
}

/// A missing image gets its conventional path, since scoring a prediction file needs only its name.
void locate_voc_image(LabeledImage& image, const std::string& declared_name, const Path& root,
                      const ImageFinder& finder) {
  const Path jpeg_directory = (root / "JPEGImages").lexically_normal();
  ImageRecord& record = image.record;
  if (std::optional<Path> path = finder.locate(image.label_file, declared_name)) {
    record.path = std::move(*path);
  } else {
    const Path extension = Path(normalize_slashes(declared_name)).extension();
    record.path =
        (is_directory_path(jpeg_directory) ? jpeg_directory : image.label_file.parent_path()) /
        image.label_file.filename().replace_extension(extension.empty() ? ".jpg" : extension);
  }
  if (record.path.native().starts_with((jpeg_directory / "").native())) {
    record.file_name = record.path.lexically_relative(jpeg_directory);
  }
}

/// Greedily assigns each instance of `mask_file` to the unassigned annotation with the highest IoU.
void assign_voc_masks(LabeledImage& image, const Path& mask_file) {
  const std::string png = read_input(mask_file);
  for (Rle& mask : with_error_context(mask_file.string(), [&] { return decode_instances(png); })) {
    const Box box = get_bounding_box(mask);
    const auto get_iou = [&](const Annotation& a) { return a.segmentation ? 0 : iou(a.box, box); };
    const auto best = std::ranges::max_element(image.record.annotations, {}, get_iou);
    constexpr double kMinIou = 0.3;
    if (best == image.record.annotations.end() || get_iou(*best) < kMinIou) {
      image.add_warning("an instance of the SegmentationObject mask matches no box; dropped");
      continue;
    }
    best->area = static_cast<double>(area(mask));
    best->segmentation = std::move(mask);
  }
}

/// Appends the `xml_files` of one VOC root directory, and those that its split lists name, to the
/// parallel vectors `images` and `files`.
void list_voc_root(const Source& source, const Path& root, XmlFilesByName xml_files,
                   std::vector<LabeledImage>& images, std::vector<VocFile>& files) {
  const Path xml_directory = is_directory_path(root / "Annotations") ? root / "Annotations" : root;
  const Path mask_directory = root / "SegmentationObject";
  const bool read_masks = source.task == Task::masks && is_directory_path(mask_directory);
  const Path image_sets = root / "ImageSets";
  const bool use_mask_lists = read_masks && is_directory_path(image_sets / "Segmentation");
  const SplitLists lists =
      read_image_sets(image_sets / (use_mask_lists ? "Segmentation" : "Main"),
                      xml_files | std::views::keys | std::ranges::to<std::set>());
  for (const auto& [split, names] : lists.names) {
    for (const std::string& name : names) xml_files.emplace(name, xml_directory / (name + ".xml"));
  }

  for (const auto& [name, xml_file] : xml_files) {
    if (read_masks && !is_file(mask_directory / (name + ".png"))) continue;
    images.push_back({.label_file = xml_file});
    if (!lists.names.empty()) {
      images.back().splits = lists.find_splits(name, source.get_directory_split(xml_file));
    }
    files.push_back({root});
    if (read_masks) files.back().mask_file = mask_directory / (name + ".png");
  }
}

}  // namespace

SplitData read_voc(const Source& source) {
  std::map<Path, XmlFilesByName> files_by_root;
  for (const Path& xml_file : source.filter_files({".xml"})) {
    const auto [root, name] = parse_voc_path(source, xml_file);
    files_by_root[root].emplace(name, xml_file);
  }
  if (files_by_root.empty()) return {};
  const ImageFinder finder(source, source.images);
  std::vector<LabeledImage> images;
  std::vector<VocFile> files;
  for (auto& [root, xml_files] : files_by_root) {
    list_voc_root(source, root, std::move(xml_files), images, files);
  }
  read_in_parallel(images, [&](Index i) {
    locate_voc_image(images[i], read_voc_file(images[i], files[i]), files[i].root, finder);
  });

  // One tool wrote all the files, so one 0-based file decides for the dataset.
  const bool is_one_based = source.voc_origin == "auto"
                                ? std::ranges::none_of(files, &VocFile::is_zero_based)
                                : source.voc_origin == "1";
  read_in_parallel(images, [&](Index i) {
    if (is_one_based) std::ranges::for_each(images[i].record.annotations, convert_one_based_box);
    if (const std::optional<Path>& mask_file = files[i].mask_file) {
      assign_voc_masks(images[i], *mask_file);
    }
  });
  SplitData data = build_splits(source, std::move(images));
  warn_unlabeled_images(data, source.images);
  return data;
}

}  // namespace falconet
