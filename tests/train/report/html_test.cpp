#include "falconet/train/report/html.h"

#include "falconet/train/report/curve.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("encode_base64 reproduces the test vectors of RFC 4648") {
  CHECK(html::encode_base64("f") == "Zg==");
  CHECK(html::encode_base64("fo") == "Zm8=");
  CHECK(html::encode_base64("foobar") == "Zm9vYmFy");
  CHECK(html::encode_base64("\xff\xfe") == "//4=");
}

TEST_CASE("Curve downsamples to the means of equal buckets") {
  Curve curve;
  for (int i = 0; i < 1601; ++i) curve.add({1.0 * i, 2.0 * i});
  REQUIRE(curve.points().size() == 101);
  check_close({curve.points()[0].x, curve.points()[99].y, curve.points()[100].x},
              {7.5, 2 * 1591.5, 1600});
}

}  // namespace
}  // namespace falconet
