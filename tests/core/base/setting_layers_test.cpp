#include "falconet/core/base/settings.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

TEST_CASE("the layer of highest precedence supplies a value, and the entry records its source") {
  SettingLayers layers;
  layers.add(SettingSource::config_file, {{"a", "1"}, {"b", "2"}})
      .add(SettingSource::command_line, {{"a", "3"}})
      .add(SettingSource::preset, {{"a", "4"}, {"b", "5"}, {"c", "6"}, {"d", "7"}});
  layers.overwrite(SettingSource::built_in, "d", "8");
  Settings settings(layers);
  for (const char* key : {"a", "b", "c", "d", "e"}) {
    int field = 9;
    settings.bind(key, field, {0, 9}, "");
  }
  CHECK(settings.get_texts() ==
        SettingTexts{{"a", "3"}, {"b", "2"}, {"c", "6"}, {"d", "8"}, {"e", "9"}});
  CHECK(settings.get_entry("a").source == SettingSource::command_line);
  CHECK(settings.get_entry("b").source == SettingSource::config_file);
  CHECK(settings.get_entry("c").source == SettingSource::preset);
  CHECK(settings.get_entry("e").source == SettingSource::built_in);
}

}  // namespace
}  // namespace falconet
