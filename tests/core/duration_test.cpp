#include "core/duration.h"

#include <gmock/gmock.h>

#include "refusal.h"

namespace dbsync {
namespace {

using namespace std::chrono_literals;

TEST(Duration, ReadsUnitsFractionsAndSums) {
  const std::vector<std::pair<const char*, std::chrono::milliseconds>> cases = {
      {"250ms", 250ms},     {"90s", 90s}, {"1.5h", 90min}, {"1h30m", 90min},
      {" 1 h 5 s ", 3605s}, {"2d", 48h},  {"1w", 168h}};
  for (const auto& [text, length] : cases) EXPECT_EQ(ParseDuration(text), length) << text;
}

TEST(Duration, RefusesWhatHasNoUnitOrNoLength) {
  for (const char* text : {"", "30", "s", "-5s", "0s", "1h30", "1mo", "5 minutes", "1e3s", "nans", "99999999w"}) {
    EXPECT_THAT(Refusal([&] { ParseDuration(text); }), testing::HasSubstr(text));
  }
}

TEST(Duration, IsWrittenWithItsTwoLargestUnits) {
  EXPECT_EQ(FormatDuration(250ms), "250ms");
  EXPECT_EQ(FormatDuration(4200ms), "4.2s");
  EXPECT_EQ(FormatDuration(185s), "3m5s");
  EXPECT_EQ(FormatDuration(55h + 9min), "2d7h");
}

}  // namespace
}  // namespace dbsync
