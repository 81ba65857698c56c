// A dataset's predefined training, validation and test splits.
#pragma once

#include <map>
#include <set>
#include <string_view>

#include "falconet/data/datasets/dataset.h"

namespace falconet {

/// `none` holds the images that are not assigned to a split.
enum class Split { train, none, val, test };

std::string_view get_name(Split split);

/// The split that a file or directory name denotes: `valid`, `instances_train2017`,
/// `obj_test_data`.
Split parse_split_name(std::string_view name);

/// True if `name` denotes a split and nothing else: `val2017`, but not `balloon_val`.
bool is_plain_split_name(std::string_view name);

/// Those of the sibling directories `names` that are splits. A name that is not plain is a split
/// only next to its counterpart: `balloon_test` next to `balloon_train`, `balloon` or `train`, but
/// not `lateral_flow_test` next to `syringe`.
std::set<std::string> select_split_directories(const std::set<std::string>& names);

/// The split that the first matching component of `path` denotes.
Split find_split_in_path(const Path& path);

/// Contains only the splits that exist. If there is training data, it is the first entry.
using SplitData = std::map<Split, Dataset>;

/// If there is no training split, makes Split::none the training split. Then removes from the
/// training split the images that are also in the validation or test split.
void resolve_training_split(SplitData& data);

}  // namespace falconet
