// The ids of COCO's images and categories. COCO specifies integers, but some tools write strings.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "falconet/data/io/json/json.h"

namespace falconet {

using CocoId = std::variant<Index, std::string>;

/// 7, 7.0 and "7" are the same integer id. Any other string is a string id.
CocoId read_coco_id(const JsonValue& value);

/// The id as JSON, for messages.
std::string format_coco_id(const CocoId& id);

/// One integer for each of `ids`. String ids get the lowest unused positive integers, in order.
std::vector<Index> assign_integer_ids(const std::vector<CocoId>& ids);

}  // namespace falconet
