#pragma once

#include <span>
#include <string>
#include <string_view>

namespace falconet {

/// Changes ASCII letters only.
std::string to_lower(std::string_view text);

std::string join_strings(std::span<const std::string> parts, std::string_view separator = ", ");

/// Replaces each control character that is not in `allowed` with its JSON escape, such as \u001b,
/// so that a terminal displays it as text. JSON text keeps its value.
std::string escape_control_characters(std::string_view text, std::string_view allowed = "");

/// The fraction of character bigrams that `a` and `b` have in common, in [0, 1].
double compute_bigram_similarity(std::string_view a, std::string_view b);

/// Returns "; did you mean NAME?" for the entry of `names` most similar to `input`, or "" if none
/// is similar.
std::string format_suggestion(std::string_view input, std::span<const std::string> names);

}  // namespace falconet
