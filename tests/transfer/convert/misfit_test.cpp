#include "transfer/convert/messages.h"

#include <gmock/gmock.h>

namespace dbsync::convert {
namespace {

using namespace std::string_view_literals;
using testing::FieldsAre;
using testing::HasSubstr;

TEST(Misfit, NamesTheCauseThatAShortenedValueHides) {
  const Type text{.kind = Kind::kText, .max_chars = 3, .padded = true, .no_nul = true};
  const auto explain = [&](std::string_view bytes) { return ExplainMisfit(Value::RawText(bytes), text, "v"); };
  EXPECT_THAT(explain("a\0"sv), FieldsAre(HasSubstr("NUL"), "replace(v, char(0), '')"));
  EXPECT_THAT(explain("éééé"), FieldsAre(HasSubstr("4 characters"), "substr(v, 1, 3)"));
  EXPECT_THAT(explain("a "), FieldsAre(HasSubstr("trailing space"), "rtrim(v)"));
  EXPECT_THAT(explain("\xFF"), FieldsAre(HasSubstr("UTF-8"), "..."));
}

TEST(Misfit, OffersNullForWhatIsNoDayOrNumber) {
  const Type decimal{.kind = Kind::kDecimal, .precision = 5, .scale = 2};
  EXPECT_EQ(ExplainMisfit(Value::RawText("2020-00-00"), {.kind = Kind::kDate}, "v").transform,
            "nullif(v, '2020-00-00')");
  EXPECT_EQ(ExplainMisfit(Value::Of(Kind::kDecimal, "NaN"), decimal, "v").transform, "nullif(v, 'NaN')");
  EXPECT_EQ(ExplainMisfit(Value::Of(Kind::kDecimal, "1.2340"), decimal, "v").transform, "round(v, 2)");
  EXPECT_EQ(ExplainMisfit(Value::Of(Kind::kDecimal, "1234.500"), decimal, "v").transform, "...");
}

}  // namespace
}  // namespace dbsync::convert
