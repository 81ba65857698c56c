// What tests in every folder share.
#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "falconet/core/base/error.h"
#include "falconet/core/base/files.h"

namespace falconet::testing {

/// A fresh folder that is removed at the end of the test.
class TemporaryDirectory {
 public:
  TemporaryDirectory() {
    std::string pattern = std::filesystem::temp_directory_path() / "falconet-XXXXXX";
    require(mkdtemp(pattern.data()) != nullptr, "cannot create {}", pattern);
    path_ = pattern;
  }
  ~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const Path& path() const { return path_; }
  Path operator/(const Path& name) const { return path_ / name; }

  /// Writes a file, with its folders, and returns its path.
  Path write(const Path& name, std::string_view bytes) const {
    create_folder((path_ / name).parent_path());
    write_file(path_ / name, bytes);
    return path_ / name;
  }

 private:
  Path path_;
};

/// The folder of real data sets. Tests that read it carry `*
/// doctest::skip(get_real_data_directory().empty())`.
inline Path get_real_data_directory() {
  const char* folder = std::getenv("FALCONET_TEST_DATA");
  return folder != nullptr ? folder : "";
}

/// The message of the Error that `action` throws, or "" if it throws none.
template <class Action>
std::string get_error_message(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

/// Checks each value, to `tolerance` times the larger of 1 and its size.
inline void check_close(const std::vector<double>& values, const std::vector<double>& expected,
                        double tolerance = 1e-6) {
  REQUIRE(values.size() == expected.size());
  for (size_t i = 0; i < values.size(); ++i) {
    CHECK_MESSAGE(values[i] == doctest::Approx(expected[i]).epsilon(tolerance), "element ", i);
  }
}

}  // namespace falconet::testing

/// Checks that `expression` throws an Error whose message contains `part`.
#define CHECK_ERROR(expression, part)                                                              \
  do {                                                                                             \
    const std::string message = falconet::testing::get_error_message([&] { (void)(expression); }); \
    CHECK_MESSAGE(message.contains(part), "message: ", message);                                   \
  } while (false)
