// The library reports every failure by throwing Error. It never prints or exits.
#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace falconet {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The non-template part of fail(), so that it is compiled once.
[[noreturn, gnu::cold]] void throw_error(fmt::string_view message, fmt::format_args args);

template <class... Args>
[[noreturn]] void fail(fmt::format_string<const Args&...> message, const Args&... args) {
  throw_error(message, fmt::make_format_args(args...));
}

/// Throws unless `condition` holds. Messages name the op or file first, then the actual values.
template <class... Args>
void require(bool condition, fmt::format_string<const Args&...> message, const Args&... args) {
  if (!condition) [[unlikely]] {
    fail<Args...>(message, args...);
  }
}

}  // namespace falconet
