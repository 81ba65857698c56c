#include "falconet/core/base/settings.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

struct ExampleOptions {
  enum class Kind { plain, fancy };

  explicit ExampleOptions(const SettingTexts& texts) : settings(texts) {
    settings.bind("net.depth", depth, {1, 9}, "");
    settings.bind("net.sides", sizes, {0, 100}, "");
    settings.bind("net.kinds", kinds, {"plain", "fancy"}, "");
    settings.bind("on", on, "");
    settings.require_all_known();
  }

  Settings settings;
  int depth = 3;
  std::vector<double> sizes{1.0 / 3};
  std::vector<Kind> kinds{Kind::plain};
  bool on = false;
};

TEST_CASE("settings parse from nested JSON and round-trip exactly") {
  const ExampleOptions parsed(parse_settings(
      "\xEF\xBB\xBF{\"net\": {\"depth\": 5,\r\n\"kinds\": [\"fancy\", \"plain\"]}, \"on\": true}",
      ""));
  const ExampleOptions reparsed(parse_settings(parsed.settings.json(), ""));
  CHECK(reparsed.depth == 5);
  CHECK(reparsed.sizes == std::vector{1.0 / 3});
  CHECK(reparsed.kinds == std::vector{ExampleOptions::Kind::fancy, ExampleOptions::Kind::plain});
  CHECK(reparsed.on);
}

TEST_CASE("errors for invalid settings name the key and the accepted values") {
  const auto bind_setting = [](const std::string& key, const std::string& value) {
    return ExampleOptions(SettingTexts{{key, value}});
  };
  CHECK_ERROR(bind_setting("net.dept", "2"), "unknown setting net.dept; did you mean net.depth?");
  CHECK_ERROR(bind_setting("net.depth", "2.5"), "an integer from 1 to 9, but got \"2.5\"");
  CHECK_ERROR(bind_setting("net.sides", "1,nan"), "but got \"nan\"");
  CHECK_ERROR(bind_setting("net.kinds", "odd"), "one of plain, fancy");
  CHECK_ERROR(bind_setting("on", "1"), "true or false");
  CHECK_ERROR(parse_settings("{", "c.json"), "c.json: malformed JSON");
  CHECK_ERROR(parse_settings(std::string(100000, '['), "c.json"), "nest more than");
}

}  // namespace
}  // namespace falconet
