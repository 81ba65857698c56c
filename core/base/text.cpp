#include "falconet/core/base/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cctype>

namespace falconet {

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string join_strings(std::span<const std::string> parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string escape_control_characters(std::string_view text, std::string_view allowed) {
  std::string escaped;
  int pending_count = 0;  // The continuation bytes that the current UTF-8 sequence still needs.
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_continuation = pending_count > 0 && (byte & 0xC0) == 0x80;
    pending_count = is_continuation ? pending_count - 1 : std::countl_one(byte) - 1;
    // The C1 controls, U+0080 to U+009F, are C2 80 to C2 9F in UTF-8, or single bytes in Latin-1.
    const bool is_c1 =
        byte >= 0x80 && byte < 0xA0 && (!is_continuation || escaped.ends_with('\xC2'));
    if (is_c1 && is_continuation) escaped.pop_back();
    if (is_c1 || ((byte < 0x20 || byte == 0x7F) && !allowed.contains(c))) {
      escaped += fmt::format("\\u{:04x}", byte);
    } else {
      escaped += c;
    }
  }
  return escaped;
}

double compute_bigram_similarity(std::string_view a, std::string_view b) {
  // The padding adds a bigram at each end, so that short words have enough of them.
  const std::string padded_a = fmt::format(" {} ", a), padded_b = fmt::format(" {} ", b);
  double shared_count = 0;
  for (size_t i = 0; i + 1 < padded_a.size(); ++i)
    shared_count += padded_b.contains(padded_a.substr(i, 2)) ? 1 : 0;
  return shared_count / static_cast<double>(std::max(padded_a.size(), padded_b.size()) - 1);
}

std::string format_suggestion(std::string_view input, std::span<const std::string> names) {
  const auto get_score = [&](const std::string& name) {
    return compute_bigram_similarity(input, name);
  };
  const auto best_match = std::ranges::max_element(names, {}, get_score);
  const bool is_similar = best_match != names.end() && get_score(*best_match) >= 0.5;
  return is_similar ? fmt::format("; did you mean {}?", *best_match) : "";
}

}  // namespace falconet
