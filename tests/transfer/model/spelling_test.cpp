#include <gtest/gtest.h>

#include <map>

#include "transfer/model/calendar.h"
#include "transfer/model/decimal.h"
#include "transfer/model/json.h"
#include "transfer/model/value.h"

namespace dbsync {
namespace {

/// Each text, with what it becomes; nullopt if it is refused.
using Rewrites = std::map<std::string, std::optional<std::string>>;

template <typename Rewrite>
void Check(const Rewrites& cases, const Rewrite& rewrite) {
  for (const auto& [text, wanted] : cases) {
    Buffer out;
    const bool accepted = rewrite(text, out);
    EXPECT_EQ(accepted ? std::optional<std::string>(out.view()) : std::nullopt, wanted) << text;
  }
}

TEST(Calendar, ReadsOnlyRealMoments) {
  Check({{"2000-02-29", "2000-02-29 00:00:00"},
         {"1900-02-29", {}},
         {"0000-01-01", {}},
         {"1999-12-31T23:59:59.999999Z", "1999-12-31 23:59:59.999999"},
         {"2025-01-01 00:30+0530", "2024-12-31 19:00:00"},
         {"0044-03-15 12:00:00 BC", "0044-03-15 12:00:00 BC"},
         {"-infinity", "-infinity"},
         {"2025-01-01 24:00:00", {}},
         {"2025-01-01 00:00:00.0000001", {}},
         {"2025-01-01 00:00:00 ", {}}},
        [](const std::string& text, Buffer& out) {
          const auto moment = ParseTimestamp(text);
          if (moment) AppendTimestamp(*moment, kDigitsIfAny, false, out);
          return moment.has_value();
        });
}

TEST(Calendar, TimesMayBeNegativeOrLongerThanADay) {
  Check({{"838:59:59", "838:59:59.000"}, {"-00:00:00.001", "-00:00:00.001"}, {"10:60:00", {}}, {"1:00", {}}},
        [](const std::string& text, Buffer& out) {
          const auto time = ParseTime(text);
          if (time) AppendTime(*time, 3, out);
          return time.has_value();
        });
}

TEST(Calendar, DaysReadBackAsTheyWereWritten) {
  for (std::int64_t day = kFirstCommonDay - 1000; day <= kLastCommonDay; day += 97) {
    Buffer out;
    AppendDate(day, out);
    ASSERT_EQ(ParseTimestamp(out.view()), day * kMicrosPerDay) << out.view();
  }
}

TEST(Decimal, TakesThePlainSpellingAlone) {
  Check({{"-12.500", "-12.5"}, {"-0.00", "0"}, {"100", "100"}, {"007", {}}, {"+1", {}}, {"1e3", {}}, {"", {}}},
        [](const std::string& text, Buffer& out) {
          const auto number = Decimal::Parse(text);
          if (number) number->Trimmed().AppendTo(number->Trimmed().fraction.size(), out);
          return number.has_value();
        });
}

TEST(Decimal, ExponentsAreWrittenOut) {
  Check({{"1.5e3", "1500"}, {"-25E-4", "-0.0025"}, {"1e999999999", {}}}, AppendWithoutExponent);
}

TEST(Json, IsSpelledAsServersPrintIt) {
  Check({{R"({"bb":1,"c":[ ],"a":2,"a":null})", R"({"a": null, "c": [], "bb": 1})"},
         {"[1e2,1.50,123456789012345678901234567890]", "[100, 1.50, 123456789012345678901234567890]"},
         {R"("\u00e9\/\n")", R"("é/\n")"},
         {"[1,]", {}},
         {"", {}}},
        [](const std::string& text, Buffer& out) { return AppendNormalJson(text, JsonNumbers::kExact, out); });
}

TEST(Json, ANumberThatADoubleWouldRoundIsRefused) {
  Check({{"[0.5]", "[0.5]"}, {"[0.12345678901234567891]", {}}},
        [](const std::string& text, Buffer& out) { return AppendNormalJson(text, JsonNumbers::kDoubles, out); });
}

}  // namespace
}  // namespace dbsync
