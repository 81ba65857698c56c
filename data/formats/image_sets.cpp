#include "falconet/data/formats/image_sets.h"

namespace falconet {

SplitLists read_image_sets(const Path& directory, const std::set<std::string>& known_names) {
  SplitLists lists;
  if (!is_directory_path(directory)) return lists;
  std::set<std::string> trainval;
  for (const Path& file : list_files(directory, {".txt"})) {
    const std::string list_name = to_lower(file.stem().native());
    // CLASS_train.txt is a per-class list, not a split.
    const Split split = list_name.contains('_') ? Split::none : parse_split_name(list_name);
    if (split == Split::none && list_name != "trainval") continue;
    const std::string text = read_input(file);
    for (const TextLine& line : split_lines(text)) {
      const std::string name = normalize_slashes(std::string(line.text));
      const std::string stem = Path(name).stem();
      (split == Split::none ? trainval : lists.names[split])
          .insert(!known_names.contains(name) && known_names.contains(stem) ? stem : name);
    }
  }
  if (!lists.names.contains(Split::train) && !trainval.empty()) {
    for (const auto& [split, names] : lists.names) {
      for (const std::string& name : names) trainval.erase(name);
    }
    lists.names[Split::train] = std::move(trainval);
  }
  return lists;
}

}  // namespace falconet
