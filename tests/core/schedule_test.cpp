#include "core/schedule.h"

#include <cctz/time_zone.h>
#include <gmock/gmock.h>

#include "refusal.h"

namespace dbsync {
namespace {

// Berlin's clocks go from 02:00 to 03:00 on 2027-03-28 (01:00 UTC), and from 03:00 to 02:00 on 2027-10-31 (01:00 UTC).
constexpr const char* kBerlin = "Europe/Berlin";
constexpr const char* kLayout = "%Y-%m-%d %H:%M";

using Times = std::vector<std::string>;

// All in UTC.
Times Due(const ScheduleSpec& spec, const std::string& now, std::size_t count = 3) {
  Time from;
  EXPECT_TRUE(cctz::parse(kLayout, now, cctz::utc_time_zone(), &from));
  Times times;
  for (const Time due : NextTimesDue(spec, from, count))
    times.push_back(cctz::format(kLayout, due, cctz::utc_time_zone()));
  return times;
}

TEST(Schedule, AFixedTimeThatIsSkippedRunsOnceRightAfterTheJump) {
  EXPECT_EQ(Due({.cron = "15,45 2 * * *", .timezone = kBerlin}, "2027-03-27 01:30"),
            (Times{"2027-03-27 01:45", "2027-03-28 01:00", "2027-03-29 00:15"}));
}

TEST(Schedule, AFixedTimeThatIsRepeatedRunsOnce) {
  const ScheduleSpec spec = {.cron = "30 2 * * *", .timezone = kBerlin};
  EXPECT_EQ(Due(spec, "2027-10-31 00:00", 2), (Times{"2027-10-31 00:30", "2027-11-01 01:30"}));
  EXPECT_EQ(Due(spec, "2027-10-31 01:10", 1), (Times{"2027-11-01 01:30"}));
}

TEST(Schedule, AWildcardKeepsItsPaceThroughBothJumps) {
  const ScheduleSpec spec = {.cron = "*/30 * * * *", .timezone = kBerlin};
  EXPECT_EQ(Due(spec, "2027-03-28 00:10"), (Times{"2027-03-28 00:30", "2027-03-28 01:00", "2027-03-28 01:30"}));
  EXPECT_EQ(Due(spec, "2027-10-31 00:10"), (Times{"2027-10-31 00:30", "2027-10-31 01:00", "2027-10-31 01:30"}));
  EXPECT_EQ(Due({.cron = "*/30 2 * * *", .timezone = kBerlin}, "2027-03-27 12:00", 1), (Times{"2027-03-29 00:00"}));
}

TEST(Schedule, DayOfMonthAndDayOfWeekAreAlternatives) {
  EXPECT_EQ(Due({.cron = "0 0 13 * FRI"}, "2027-01-07 00:00"),
            (Times{"2027-01-08 00:00", "2027-01-13 00:00", "2027-01-15 00:00"}));
  EXPECT_EQ(Due({.cron = "0 0 13 * 0-6"}, "2027-01-07 00:01", 1), (Times{"2027-01-08 00:00"}));
}

TEST(Schedule, SundayIsZeroOrSevenAndMayEndARange) {
  for (const char* cron : {"0 0 * * 6,0", "0 0 * * 6-7", "0 0 * * saturday-sun"}) {
    EXPECT_EQ(Due({.cron = cron}, "2027-01-01 00:00"),
              (Times{"2027-01-02 00:00", "2027-01-03 00:00", "2027-01-09 00:00"}));
  }
}

TEST(Schedule, ALeapDayWaitsOutTheCentury) {
  EXPECT_EQ(Due({.cron = "0 0 29 2 *", .start = "2096-03-01"}, "2027-01-01 00:00", 1), (Times{"2104-02-29 00:00"}));
}

TEST(Schedule, MonthsCountFromTheStartAndClampToTheMonthsEnd) {
  EXPECT_EQ(Due({.every = "1mo", .start = "2020-01-31T06:00:00"}, "2028-01-01 00:00", 4),
            (Times{"2028-01-31 06:00", "2028-02-29 06:00", "2028-03-31 06:00", "2028-04-30 06:00"}));
}

TEST(Schedule, DaysKeepTheTimeOfDayAndHoursKeepTheirLength) {
  EXPECT_EQ(Due({.every = "1d", .timezone = kBerlin}, "2027-03-27 11:00", 2),
            (Times{"2027-03-27 11:00", "2027-03-28 10:00"}));
  EXPECT_EQ(Due({.every = "24h", .timezone = kBerlin}, "2027-03-27 11:00", 2),
            (Times{"2027-03-27 11:00", "2027-03-28 11:00"}));
}

TEST(Schedule, OnceIsReadInItsZoneUnlessItHasAnOffset) {
  EXPECT_EQ(Due({.once = "2027-07-01T02:00:00", .timezone = kBerlin}, "2027-01-01 00:00"), (Times{"2027-07-01 00:00"}));
  EXPECT_EQ(Due({.once = "2027-07-01 02:00Z", .timezone = kBerlin}, "2028-01-01 00:00"), (Times{"2027-07-01 02:00"}));
}

TEST(Schedule, RepeatsEndIt) {
  EXPECT_EQ(Due({.cron = "@hourly", .repeats = 2}, "2027-01-01 00:01"),
            (Times{"2027-01-01 01:00", "2027-01-01 02:00"}));
}

TEST(Schedule, AnErrorNamesTheField) {
  const std::vector<std::pair<ScheduleSpec, const char*>> cases = {
      {{}, "exactly one"},
      {{.cron = "@daily", .every = "1h"}, "exactly one"},
      {{.cron = "0 0 * * * *"}, "five fields"},
      {{.cron = "60 * * * *"}, "minute '60'"},
      {{.cron = "*/0 * * * *"}, "step '0'"},
      {{.cron = "1,,2 * * * *"}, "minute ''"},
      {{.cron = "0 22-2 * * *"}, "runs backwards"},
      {{.cron = "0 0 30 feb *"}, "never comes"},
      {{.every = "500ms"}, "schedule.every"},
      {{.once = "2027-02-30"}, "schedule.once"},
      {{.every = "1h", .start = "9999-01-01"}, "schedule.start"},
      {{.every = "1h", .timezone = "../UTC"}, "schedule.timezone"},
      {{.every = "1h", .repeats = 0}, "schedule.repeats"}};
  for (const auto& wrong : cases) {
    EXPECT_THAT(Refusal([&] { ValidateSchedule(wrong.first); }), testing::HasSubstr(wrong.second));
  }
}

}  // namespace
}  // namespace dbsync
