#include "falconet/core/base/error.h"

namespace falconet {

void throw_error(fmt::string_view message, fmt::format_args args) {
  throw Error(fmt::vformat(message, args));
}

}  // namespace falconet
