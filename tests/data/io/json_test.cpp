#include "falconet/data/io/json/json.h"

#include "tests/support/common.h"

namespace falconet {
namespace {

/// Checks the error of both the whole-document parser and the row parser.
void check_json_error(std::string_view text, const std::string& expected) {
  CAPTURE(expected);
  JsonDocument json(text);
  CHECK_ERROR(json.root(), expected);
  CHECK_ERROR(json.for_each(json.split_arrays({"rows"})["rows"], "rows", [](JsonValue) {}),
              expected);
}

TEST_CASE("a JSON syntax error has its line, column and cause") {
  check_json_error("{\"rows\": [],\n}", "line 2, column 1: trailing comma");
  check_json_error("{\"rows\": [\r\n {},\r\n ]}", "line 3, column 2: trailing comma");
  check_json_error("{\"rows\": [\n{\"a\": [1,]}]}", "line 2, column 10: trailing comma");
  check_json_error("{\"rows\": [\n{\"a\": NaN}]}", "line 2, column 7: invalid literal");
  check_json_error("{\"rows\": [\n{}\n{}]}", "line 3, column 1: unexpected '{'");
  check_json_error("{\"rows\": [\n{}", "line 2, column 3: unexpected end of input");
  check_json_error("{\"rows\": []}\n{}", "line 2, column 1: trailing content");
  check_json_error("{\"rows\": [\n{\"a\": \"caf\xE9\"}]}", "the file is not UTF-8");
  check_json_error(" \r\n", "not valid JSON: the text is empty");
}

}  // namespace
}  // namespace falconet
