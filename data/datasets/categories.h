// Matches categories by name, between two datasets or between a dataset and a model.
#pragma once

#include "falconet/data/datasets/dataset.h"

namespace falconet {

/// Remaps the labels to index `model_categories`. Categories that the model lacks are appended,
/// with a warning. Skeletons are matched by name too, and take the model's OKS sigmas unless the
/// user set them. Throws if no category matches.
void match_categories(Dataset& dataset, const std::vector<Category>& model_categories);

/// Merges the categories whose names are different Unicode spellings of the same text, with a
/// warning. The first keeps its id. Categories with identical names stay separate.
void merge_equivalent_categories(Dataset& dataset);

/// Gives both datasets the categories of `first`, followed by those that only `second` has.
void merge_categories(Dataset& first, Dataset& second);

/// Adds the images, categories and warnings of `other`. An image keeps its id unless that is in
/// use.
void append_dataset(Dataset& dataset, Dataset other);

}  // namespace falconet
