// A wrapper of utf8proc, for comparing names that users typed.
#pragma once

#include <string>
#include <string_view>

namespace falconet {

/// The NFKC form of `text`, without invisible characters such as the zero-width space. For example,
/// a no-break space becomes a space, and "e" followed by a combining accent becomes one character.
/// Text that is not UTF-8 is returned unchanged.
std::string normalize_unicode(std::string_view text);

}  // namespace falconet
