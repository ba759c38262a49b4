#include "transfer/convert/mask.h"

#include <gmock/gmock.h>

#include "transfer/model/text.h"

namespace dbsync::convert {
namespace {

std::optional<std::string> Masked(Mask::Kind kind, const Value& value, const std::string& key = "key") {
  Buffer scratch;
  return Printable(ApplyMask({kind, "fixed"}, key, value, scratch));
}

TEST(Mask, AHashDependsOnValueAndKeyButNotOnTheType) {
  const auto hash = Masked(Mask::Kind::kHash, Value::Of(Kind::kInteger, 1));
  for (const Value& same : {Value::Of(Kind::kBool, 1), Value::Of(Kind::kDecimal, "1.00"), Value::Float(1)})
    EXPECT_EQ(Masked(Mask::Kind::kHash, same), hash);
  EXPECT_NE(Masked(Mask::Kind::kHash, Value::Float(2)), hash);
  EXPECT_NE(Masked(Mask::Kind::kHash, Value::Float(1), "another key"), hash);
}

TEST(Mask, EachKindHasItsShape) {
  EXPECT_THAT(Masked(Mask::Kind::kEmail, Value::RawText("a@b.c")),
              testing::Optional(testing::MatchesRegex("[a-z2-7]{16}@example\\.invalid")));
  EXPECT_EQ(Masked(Mask::Kind::kHash, {}), std::nullopt);
  EXPECT_EQ(Masked(Mask::Kind::kNull, Value::RawText("a")), std::nullopt);
  EXPECT_EQ(Masked(Mask::Kind::kValue, {}), "fixed");
}

}  // namespace
}  // namespace dbsync::convert
