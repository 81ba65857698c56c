// Only rejections, since other tests iterate over the registry. examples/custom_detector.cpp adds a
// model.
#include "falconet/models/registry.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

TEST_CASE("a model that the trainer could not use is not added to the registry") {
  const std::vector<std::string> names = get_family_names();
  CHECK_ERROR(add_family(get_families().front()), "already a model called " + names.front());
  CHECK_ERROR(add_family({.name = "mine", .presets = {"small"}}), "a preset and a blueprint");
  const auto bare = [](std::string_view, Settings&) { return Blueprint{}; };
  CHECK_ERROR(add_family({.name = "mine", .presets = {"small"}, .blueprint = bare}),
              "mine/small binds no BackboneOptions");
  CHECK(get_family_names() == names);
}

}  // namespace
}  // namespace falconet
