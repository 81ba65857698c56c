#include "falconet/core/base/text.h"

#include "tests/support/common.h"

namespace falconet {
namespace {

TEST_CASE("escape_control_characters escapes C0, DEL and C1, and keeps other UTF-8") {
  CHECK(escape_control_characters("a\x1b[2J\r\n\x7f") == R"(a\u001b[2J\u000d\u000a\u007f)");
  CHECK(escape_control_characters("\xC2\x9B-\x9B") == R"(\u009b-\u009b)");
  CHECK(escape_control_characters("a\n\t", "\n") == "a\n\\u0009");
  CHECK(escape_control_characters("Ûß°猫😀") == "Ûß°猫😀");
}

}  // namespace
}  // namespace falconet
