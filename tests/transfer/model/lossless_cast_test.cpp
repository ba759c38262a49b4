#include "transfer/model/lossless_cast.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "transfer/model/text.h"

namespace dbsync {
namespace {

struct Case {
  Value value;
  Type type;
  std::optional<std::string> fitted;  ///< Nullopt if it must be refused.
};

void Check(const std::vector<Case>& cases) {
  LosslessCast caster;
  for (const Case& one : cases) {
    Value value = one.value;
    EXPECT_EQ(caster.Fit(value, one.type) ? Printable(value) : std::nullopt, one.fitted) << FormatValue(one.value);
  }
}

Value Text(std::string_view text) { return Value::RawText(text); }
Value Number(std::string_view digits) { return Value::Of(Kind::kDecimal, digits); }
Value Integer(std::int64_t integer) { return Value::Of(Kind::kInteger, integer); }

TEST(Fit, NumbersAreNeverRounded) {
  const Type small{.kind = Kind::kInteger, .min = -128, .max = 127};
  const Type money{.kind = Kind::kDecimal, .precision = 5, .scale = 2};
  const Type hundreds{.kind = Kind::kDecimal, .precision = 3, .scale = -2};
  const Type real{.kind = Kind::kFloat};
  const Type single{.kind = Kind::kFloat, .single = true};
  Check({{Integer(-128), small, "-128"},
         {Integer(128), small, {}},
         {Number("7.00"), small, "7"},
         {Number("7.01"), small, {}},
         {Value::Float(0x1p63), {.kind = Kind::kInteger}, {}},
         {Text("12abc"), small, {}},
         {Integer(2), {.kind = Kind::kBool}, {}},
         {Number("999.5"), money, "999.50"},
         {Number("1000"), money, {}},
         {Number("0.001"), money, {}},
         {Number("NaN"), money, {}},
         {Value::Float(0.1), money, "0.10"},
         {Number("1200"), hundreds, "1200"},
         {Number("1210"), hundreds, {}},
         {Number("19.99"), real, "19.99"},
         {Number("0.12345678901234567891"), real, {}},
         {Integer(9'007'199'254'740'993), real, {}},
         {Value::Float(INFINITY), real, {}},
         {Value::Float(0.25), single, "0.25"},
         {Value::Float(0.1), single, {}}});
}

TEST(Fit, StringsAreNeverCutOrPadded) {
  Check({{Text("🦀🦀"), {.kind = Kind::kText, .max_chars = 2}, "🦀🦀"},
         {Text("ab "), {.kind = Kind::kText, .max_chars = 2}, {}},
         {Text("éé"), {.kind = Kind::kText, .max_bytes = 3}, {}},
         {Text("a "), {.kind = Kind::kText, .max_chars = 4, .padded = true}, {}},
         {Text("🦀"), {.kind = Kind::kText, .no_emoji = true}, {}},
         {Text({"a\0", 2}), {.kind = Kind::kText, .no_nul = true}, {}},
         {Text("\xC0\xAF"), {.kind = Kind::kText}, {}},
         {Text("a"), {.kind = Kind::kBytes, .max_bytes = 2, .padded = true}, {}},
         {Text("{broken"), {.kind = Kind::kJson}, {}},
         {Text("6CCD780CBABA102695645B8C656024DB"), {.kind = Kind::kUuid}, "6ccd780c-baba-1026-9564-5b8c656024db"},
         {Text("6ccd780c"), {.kind = Kind::kUuid}, {}}});
}

TEST(Fit, MomentsKeepEveryDigit) {
  const Type millis{.kind = Kind::kTimestamp, .scale = 3};
  Check({{Text("2025-01-02T03:04:05.678+01:00"), millis, "2025-01-02 02:04:05.678000"},
         {Text("1950-01-02 03:04:05.6789"), millis, {}},
         {Text("2025-01-02 00:00:00"), {.kind = Kind::kDate}, "2025-01-02"},
         {Text("2025-01-02 00:00:01"), {.kind = Kind::kDate}, {}},
         {Value::Of(Kind::kDate, std::int64_t{2'000'000'000}), millis, {}},
         {Text("24:00:01"), {.kind = Kind::kTime, .min = 0, .max = kMicrosPerDay}, {}}});
}

}  // namespace
}  // namespace dbsync
