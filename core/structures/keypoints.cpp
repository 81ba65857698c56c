#include "falconet/core/structures/keypoints.h"

#include <cctype>
#include <cmath>
#include <limits>
#include <numeric>

#include "falconet/core/base/error.h"

namespace falconet {
namespace {

using Tokens = std::vector<std::string>;

/// Splits `name` into lowercase tokens: "LeftEye", "left_eye" and "Left eye" all give left, eye.
Tokens tokenize_name(const std::string& name) {
  Tokens tokens(1);
  unsigned char previous = 0;
  for (const unsigned char character : name) {
    const bool is_separator = character < 128 && std::isalnum(character) == 0;
    const bool starts_token = std::isupper(character) != 0 && std::islower(previous) != 0;
    if (is_separator || starts_token) tokens.emplace_back();
    if (!is_separator) tokens.back() += static_cast<char>(std::tolower(character));
    // Splits a one-letter prefix, as in OpenPose's "LShoulder".
    if (std::islower(character) != 0 && std::isupper(previous) != 0 && tokens.back().size() == 3) {
      const std::string token = tokens.back();
      tokens.back().resize(1);
      tokens.push_back(token.substr(1));
    }
    previous = character;
  }
  std::erase(tokens, "");
  return tokens;
}

std::string swap_left_right(const std::string& token) {
  for (const auto& [left, right] : {std::pair("left", "right"), std::pair("l", "r")}) {
    if (token == left) return right;
    if (token == right) return left;
  }
  if (token.starts_with("left")) return "right" + token.substr(4);
  if (token.starts_with("right")) return "left" + token.substr(5);
  return token;
}

Tokens swap_side_tokens(Tokens tokens) {
  std::ranges::transform(tokens, tokens.begin(), swap_left_right);
  return tokens;
}

/// Swaps a leading l or r, for names such as "lwrist" and "R1".
Tokens swap_side_initial(Tokens tokens) {
  if (!tokens.empty()) tokens[0].replace(0, 1, swap_left_right(tokens[0].substr(0, 1)));
  return tokens;
}

}  // namespace

const Skeleton& get_coco_skeleton() {
  // clang-format off
  static const Skeleton person{
      .names = {"nose", "left_eye", "right_eye", "left_ear", "right_ear", "left_shoulder",
                "right_shoulder", "left_elbow", "right_elbow", "left_wrist", "right_wrist",
                "left_hip", "right_hip", "left_knee", "right_knee", "left_ankle", "right_ankle"},
      .edges = {{15, 13}, {13, 11}, {16, 14}, {14, 12}, {11, 12}, {5, 11}, {6, 12}, {5, 6}, {5, 7},
                {6, 8}, {7, 9}, {8, 10}, {1, 2}, {0, 1}, {0, 2}, {1, 3}, {2, 4}, {3, 5}, {4, 6}},
      .oks_sigmas = {.026, .025, .025, .035, .035, .079, .079, .072, .072, .062, .062, .107, .107,
                  .087, .087, .089, .089}};
  // clang-format on
  return person;
}

std::vector<double> get_default_oks_sigmas(std::span<const std::string> names) {
  constexpr double kDefaultSigma = 0.079;
  const Skeleton& coco = get_coco_skeleton();
  std::vector<double> oks_sigmas;
  for (const std::string& name : names) {
    const auto match = std::ranges::find(coco.names, tokenize_name(name), tokenize_name);
    oks_sigmas.push_back(match == coco.names.end() ? kDefaultSigma
                                                   : coco.oks_sigmas[match - coco.names.begin()]);
  }
  return oks_sigmas;
}

std::optional<std::vector<int>> get_flip_indices(std::span<const std::string> names) {
  std::vector<Tokens> tokenized_names;
  for (const std::string& name : names) tokenized_names.push_back(tokenize_name(name));
  std::vector<int> flip_indices(tokenized_names.size());
  std::ranges::iota(flip_indices, 0);
  for (const auto flip : {swap_side_tokens, swap_side_initial}) {
    for (int i = 0; i < std::ssize(tokenized_names); ++i) {
      const Tokens flipped = flip(tokenized_names[i]);
      if (flipped == tokenized_names[i]) continue;
      // A keypoint belongs to at most one flip pair, even if names repeat.
      for (int j = 0; j < std::ssize(tokenized_names) && flip_indices[i] == i; ++j) {
        if (flip_indices[j] == j && tokenized_names[j] == flipped)
          std::swap(flip_indices[i], flip_indices[j]);
      }
    }
  }
  return std::ranges::is_sorted(flip_indices) ? std::nullopt : std::optional(flip_indices);
}

double oks(const Pose& ground_truth, const Pose& prediction, double area,
           std::span<const double> oks_sigmas) {
  require(ground_truth.size() == prediction.size() && ground_truth.size() == oks_sigmas.size(),
          "oks: ground_truth has {} keypoints, prediction has {} and oks_sigmas has {}",
          ground_truth.size(), prediction.size(), oks_sigmas.size());
  double total = 0;
  int labeled_count = 0;
  for (size_t j = 0; j < ground_truth.size(); ++j) {
    if (!ground_truth[j].is_labeled()) continue;
    const double dx = prediction[j].at.x - ground_truth[j].at.x;
    const double dy = prediction[j].at.y - ground_truth[j].at.y;
    const double variance = 4 * oks_sigmas[j] * oks_sigmas[j];
    total += std::exp(-(dx * dx + dy * dy) / variance /
                      (area + std::numeric_limits<double>::epsilon()) / 2);
    ++labeled_count;
  }
  return labeled_count > 0 ? total / labeled_count : 0;
}

Box get_keypoint_bounds(const Pose& pose) {
  Polygon labeled_points;
  labeled_points.reserve(pose.size());
  for (const Keypoint& keypoint : pose) {
    if (keypoint.is_labeled()) labeled_points.push_back(keypoint.at);
  }
  return get_bounding_box(labeled_points);
}

}  // namespace falconet
