#include "service/store/schedule_repository.h"

#include <gmock/gmock.h>

#include <mutex>
#include <set>
#include <thread>

#include "service/schedules/health.h"
#include "service/store/hook_table.h"
#include "service/store/schedule_table.h"
#include "store_fixture.h"

namespace dbsync::service::store {
namespace {

using schedules::Health;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

class StoredSchedules : public StoreFixture {
 protected:
  void Put(const ScheduleSpec& spec, const std::string& id = "a") {
    const Contract contract = {.id = id, .schedule = spec, .sla = 10min, .hooks = {.on_sla = "http://late"}};
    store_->Record([&](Connection& connection) { repository_.PutText(connection, contract, "text"); });
  }

  void SetActive(bool active) {
    store_->Record([&](Connection& connection) {
      repository_.SetActive(connection, *schedule_table::Lock(connection, "a"), active);
    });
  }

  std::optional<ScheduleRepository::Claim> Claim() { return repository_.ClaimNext(std::nullopt, true); }

  // Sets the clock, and runs all that is due. Returns the times due, in minutes from the start.
  std::vector<int> RunAt(std::chrono::minutes time) {
    now_ = start_ + time;
    repository_.Rewind();
    std::vector<int> times;
    while (const auto claim = Claim()) {
      times.push_back(static_cast<int>((claim->ticket.due - start_) / 1min));
      End(*store_, claim->ticket);
    }
    return times;
  }

  std::size_t SlaCallsAt(std::chrono::minutes time) {
    now_ = start_ + time;
    return In(*store_, [&](Connection& connection) { return hook_table::Take(connection, now_, now_ + 99h, 9); })
        .size();
  }

  Health HealthNow() { return schedules::ReadHealth(*store_).schedules.at(0).health; }

  const Time start_ = now_;
  const std::unique_ptr<Store> store_ = Open();
  ScheduleRepository repository_{*store_, ""};
};

TEST_F(StoredSchedules, AJumpForwardGivesOneCatchUpRun) {
  Put({.every = "10m"});
  EXPECT_THAT(RunAt(0min), ElementsAre(0));
  EXPECT_THAT(RunAt(9min), IsEmpty());
  EXPECT_THAT(RunAt(1005min), ElementsAre(10));
  EXPECT_THAT(RunAt(1010min), ElementsAre(1010));
}

TEST_F(StoredSchedules, EveryKeepsItsPaceWhenTheClockGoesBack) {
  Put({.every = "10m"});
  RunAt(0min);
  EXPECT_THAT(RunAt(-65min), IsEmpty());
  EXPECT_THAT(RunAt(-60min), ElementsAre(-60));
}

TEST_F(StoredSchedules, CronRepeatsNothingAfterASmallStepBackAndFollowsALargeOne) {
  Put({.cron = "0 * * * *"});
  EXPECT_THAT(RunAt(0min), ElementsAre(0));
  EXPECT_THAT(RunAt(-30min), IsEmpty());
  EXPECT_THAT(RunAt(0min), IsEmpty());
  EXPECT_THAT(RunAt(-6030min), IsEmpty());
  EXPECT_THAT(RunAt(-6000min), ElementsAre(-6000));
}

TEST_F(StoredSchedules, NeverOverlapThemselvesAndSayWhenTheyAreBehind) {
  Put({.every = "1m"});
  const auto first = Claim();
  EXPECT_EQ(HealthNow(), Health::kRunning);
  EXPECT_THAT(RunAt(5min), IsEmpty());
  EXPECT_EQ(repository_.EarliestDue(), std::nullopt);
  EXPECT_EQ(HealthNow(), Health::kLate);
  now_ += 6min;
  EXPECT_EQ(HealthNow(), Health::kStuck);
  End(*store_, first->ticket);
  EXPECT_THAT(RunAt(11min), ElementsAre(1));
}

TEST_F(StoredSchedules, TheSameTimesKeepTheirRepeatsAndOtherTimesStartAfresh) {
  Put({.every = "1m", .repeats = 2});
  RunAt(0min);
  Put({.every = "1m", .repeats = 2, .priority = 1});
  EXPECT_THAT(RunAt(1min), ElementsAre(1));
  EXPECT_THAT(RunAt(2min), IsEmpty());
  EXPECT_EQ(HealthNow(), Health::kFinished);
  Put({.every = "2m", .repeats = 2});
  EXPECT_THAT(RunAt(2min), ElementsAre(2));
}

TEST_F(StoredSchedules, APauseSkipsItsTimesAndItsSla) {
  Put({.cron = "30 * * * *"});
  SetActive(false);
  EXPECT_THAT(RunAt(100min), IsEmpty());
  EXPECT_EQ(SlaCallsAt(100min), 0);
  SetActive(true);
  EXPECT_THAT(RunAt(150min), ElementsAre(150));
}

TEST_F(StoredSchedules, OnSlaIsCalledOnceForATimeThatIsNotDone) {
  Put({.every = "1h"});
  RunAt(5min);
  EXPECT_EQ(SlaCallsAt(69min), 0);
  EXPECT_EQ(SlaCallsAt(70min), 1);
  Put({.every = "1h"});
  RunAt(80min);
  EXPECT_EQ(SlaCallsAt(90min), 0);
}

TEST_F(StoredSchedules, ALostRunIsRedoneAFewTimesWithoutUsingUpRepeats) {
  Put({.every = "1h", .repeats = 2});
  const auto silent = Open(kSilentNode);
  std::size_t attempts = 0;
  for (; ScheduleRepository(*silent, "").ClaimNext(std::nullopt, true); ++attempts) FailLostRuns(*store_);
  EXPECT_EQ(attempts, RunRecorder::kMostAttempts);
  EXPECT_EQ(HealthNow(), Health::kFailing);
  EXPECT_FALSE(repository_.ClaimNext(std::nullopt, false));
  EXPECT_THAT(RunAt(60min), ElementsAre(60));
}

TEST_F(StoredSchedules, OnlyNodesWithTheFolderRunAFilesSchedule) {
  ScheduleRepository with_folder(*store_, "/contracts");
  const Contract contract = {.id = "a", .schedule = {{.every = "1h"}}};
  store_->Record([&](Connection& connection) { with_folder.PutFile(connection, contract, "/contracts/a.yaml"); });
  EXPECT_FALSE(Claim());
  EXPECT_TRUE(with_folder.ClaimNext(std::nullopt, true));
}

TEST_F(StoredSchedules, NodesThatPutTheSameScheduleTogetherArmOneSla) {
  std::vector<std::jthread> nodes(8);
  for (std::jthread& node : nodes) node = std::jthread([&] { Put({.every = "1h"}); });
  nodes.clear();
  EXPECT_EQ(SlaCallsAt(10min), 1);
}

TEST_F(StoredSchedules, OneThatThisNodeCannotReadHoldsUpNoOther) {
  Put({.every = "1h", .priority = 1}, "unreadable");
  store_->database().Query("UPDATE dbsync_schedules SET timezone = 'Nowhere'");
  Put({.every = "1h"});
  EXPECT_THAT(RunAt(0min), ElementsAre(0, 0));
}

TEST_F(StoredSchedules, RacingNodesTakeEachTimeOnce) {
  constexpr int kSchedules = 60;
  for (int id = 0; id < kSchedules; ++id) Put({.every = "1h"}, std::to_string(id));
  std::mutex mutex;
  std::multiset<std::string> taken;
  std::vector<std::jthread> nodes(4);
  for (std::jthread& node : nodes) {
    node = std::jthread([&] {
      const auto store = Open();
      while (const auto claim = ScheduleRepository(*store, "").ClaimNext(std::nullopt, true)) {
        End(*store, claim->ticket);
        const std::lock_guard lock(mutex);
        taken.insert(claim->ticket.id);
      }
    });
  }
  nodes.clear();
  EXPECT_EQ(taken.size(), kSchedules);
  EXPECT_EQ(std::set(taken.begin(), taken.end()).size(), kSchedules);
}

}  // namespace
}  // namespace dbsync::service::store
