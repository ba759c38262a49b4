#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "core/error.h"
#include "service/records/job_json.h"
#include "service/store/hook_table.h"
#include "service/store/lease_table.h"
#include "service/store/migrations.h"
#include "service/store/orphan_table.h"
#include "store_fixture.h"

namespace dbsync::service::store {
namespace {

using records::NewTicket;
using records::RunRecord;
using records::RunTicket;
using records::Trigger;
using namespace std::chrono_literals;
using lease_table::LeaseState;
using std::chrono::days;

using StoredVersion = StoreFixture;

TEST_F(StoredVersion, AnOlderStoreIsMigratedWithItsContents) {
  Migrate(*Bare(), 1);
  Bare()->Query("INSERT INTO dbsync_memory VALUES ('kept', 0, 0, $1)", {Blob{"value"}});
  EXPECT_EQ(Open()->database().Query("SELECT key FROM dbsync_memory").at(0).Text(), "kept");
  EXPECT_EQ(Bare()->Version(), kStoreVersion);
}

TEST_F(StoredVersion, ANewerStoreIsRefused) {
  Bare()->SetVersion(kStoreVersion + 1);
  EXPECT_THAT([&] { Open(); }, testing::ThrowsMessage<Error>(testing::HasSubstr("newer")));
  EXPECT_THROW(Bare()->Query("SELECT 1 FROM dbsync_runs"), Error);
}

TEST_F(StoredVersion, NodesThatStartTogetherMigrateOnce) {
  std::vector<std::jthread> nodes(8);
  for (std::jthread& node : nodes) node = std::jthread([&] { EXPECT_NO_THROW(Open()); });
}

using StoredMemories = StoreFixture;

TEST_F(StoredMemories, KeepAnyBytesAndTheLastValue) {
  const std::string bytes("\0\xff'\\x", 5);
  Open()->memory().Save({{"a", "old"}, {"empty", ""}});
  Open()->memory().Save({{"a", bytes}});
  EXPECT_EQ(Open()->memory().Load("a"), bytes);
  EXPECT_EQ(Open()->memory().Load("empty"), "");
  EXPECT_EQ(Open()->memory().Load("absent"), std::nullopt);
}

TEST_F(StoredMemories, ADamagedOrMisplacedValueIsMissing) {
  const auto store = Open();
  store->memory().Save({{"a", "value"}, {"b", "value"}});
  store->database().Query("UPDATE dbsync_memory SET value = $1 WHERE key = 'a'", {Blob{"valve"}});
  store->database().Query("UPDATE dbsync_memory SET key = 'c' WHERE key = 'b'");
  EXPECT_EQ(store->memory().Load("a"), std::nullopt);
  EXPECT_EQ(store->memory().Load("c"), std::nullopt);
}

TEST_F(StoredMemories, ExpireUnlessTheyAreUsed) {
  const auto store = Open();
  store->memory().Save({{"used", "1"}, {"unused", "2"}});
  now_ += StoredMemory::kExpiry - days(1);
  store->memory().Load("used");
  now_ += days(2);
  store->memory().Save({{"new", "3"}});
  EXPECT_EQ(store->memory().Load("used"), "1");
  EXPECT_EQ(store->memory().Load("unused"), std::nullopt);
}

TEST_F(StoredMemories, ABrokenStoreThrowsNothing) {
  const auto store = Open();
  Bare()->Execute("DROP TABLE dbsync_memory");
  store->memory().Save({{"a", "1"}});
  EXPECT_EQ(store->memory().Load("a"), std::nullopt);
}

class StoredRuns : public StoreFixture {
 protected:
  std::optional<RunTicket> Begin(Store& store, Trigger trigger = Trigger::kRequest, Shard shard = {}) {
    const RunRecord run = {NewTicket("a", trigger, now_, shard)};
    const bool has_begun = In(store, [&](Connection& connection) { return store.recorder().Begin(connection, run); });
    return has_begun ? std::optional(run.ticket) : std::nullopt;
  }

  static RunRecord Find(Store& store, const RunTicket& ticket) {
    return In(store, [&](Connection& connection) { return run_table::Find(connection, ticket.run_id); }).value();
  }

  static LeaseState Fence(Store& store, const RunTicket& ticket, const std::string& receipt = "", bool pins = true) {
    return In(store,
              [&](Connection& connection) { return lease_table::Fence(connection, ticket.run_id, receipt, pins); });
  }

  static Takeover TakeoverFor(Store& store, const RunTicket& ticket) {
    return In(store, [&](Connection& connection) { return orphan_table::For(connection, ticket); });
  }

  static std::int64_t Count(Store& store) {
    return store.database().Query("SELECT count(*) FROM dbsync_runs").at(0).Number();
  }

  // A PostgreSQL server takes a moment to notice that a client has gone.
  std::size_t AwaitLostRuns(Store& store) const {
    for (int attempt = 0; attempt < 500; ++attempt, std::this_thread::sleep_for(10ms)) {
      if (const std::size_t failed = FailLostRuns(store)) return failed;
    }
    return 0;
  }
};

TEST_F(StoredRuns, KeepEveryField) {
  const auto store = Open();
  const RunTicket ticket = *Begin(*store, Trigger::kCommand, {1, 4});
  const std::string odd("\xff'\0{now}", 8);
  const RunRecord run = {ticket,
                         {"a",
                          ticket.run_id,
                          Status::kError,
                          odd,
                          true,
                          now_,
                          now_ + 1500ms,
                          {41.5, {5'000'000'000, 2, 3, 4, 5}},
                          {},
                          {"one", "two"}},
                         "[{}]"};
  store->Record([&](Connection& connection) { store->recorder().End(connection, run); });
  EXPECT_EQ(records::RunJson(Find(*Open(), ticket)), records::RunJson(run));
}

TEST_F(StoredRuns, OneOfManyNodesGetsAnId) {
  std::atomic<int> begun = 0;
  std::vector<std::unique_ptr<Store>> nodes(8);
  for (auto& node : nodes) node = Open();
  std::vector<std::jthread> racers;
  for (const auto& node : nodes) racers.emplace_back([&] { begun += Begin(*node) ? 1 : 0; });
  racers.clear();
  EXPECT_EQ(begun, 1);
  EXPECT_TRUE(Begin(*nodes[0], Trigger::kCommand));
}

TEST_F(StoredRuns, ASilentNodeLosesItsRunAndCanNeitherCommitNorOverwriteTheEnd) {
  const auto silent = Open(kSilentNode);
  const RunTicket ticket = *Begin(*silent);
  EXPECT_EQ(FailLostRuns(*Open()), 1);
  EXPECT_EQ(Fence(*silent, ticket), LeaseState::kLost);
  End(*silent, ticket);
  EXPECT_EQ(Find(*silent, ticket).job.status, Status::kError);
}

TEST_F(StoredRuns, ARenewedLeaseIsKeptAndCarriesACancel) {
  const auto node = Open(kSilentNode);
  const RunTicket ticket = *Begin(*node);
  const auto renew = [&](Connection& connection) { return lease_table::Renew(connection, ticket.run_id, 1h); };
  EXPECT_EQ(In(*node, renew), LeaseState::kHeld);
  now_ += days(1);  // The nodes' clocks have no say.
  EXPECT_EQ(FailLostRuns(*Open()), 0);
  EXPECT_TRUE(In(*Open(), [](Connection& connection) { return lease_table::Cancel(connection, "a"); }));
  EXPECT_EQ(In(*node, renew), LeaseState::kCancelled);
}

TEST_F(StoredRuns, OnlyDeathLosesAPinnedLease) {
  auto frozen = Open(kSilentNode);
  const auto other = Open();
  const RunTicket ticket = *Begin(*frozen);
  EXPECT_EQ(Fence(*frozen, ticket), LeaseState::kHeld);
  EXPECT_EQ(FailLostRuns(*other), 0);
  frozen.reset();
  EXPECT_EQ(AwaitLostRuns(*other), 1);
  EXPECT_THAT(Find(*other, ticket).job.error, testing::HasSubstr("had begun to commit"));
}

TEST_F(StoredRuns, AReceiptOutlastsLostSuccessorsAndServesOnlyItsTimeDue) {
  const auto silent = Open(kSilentNode);
  const auto other = Open({.history = {1}});
  const std::string receipt("\xff\0", 2);
  const RunTicket first = *Begin(*silent, Trigger::kSchedule);
  EXPECT_EQ(Fence(*silent, first, receipt, false), LeaseState::kHeld);
  EXPECT_EQ(FailLostRuns(*other), 1);
  const RunTicket second = *Begin(*silent, Trigger::kSchedule);
  EXPECT_EQ(FailLostRuns(*other), 1);

  const RunTicket third = *Begin(*other, Trigger::kSchedule);
  EXPECT_THAT(TakeoverFor(*other, third).lost_runs, testing::ElementsAre(first.run_id, second.run_id));
  EXPECT_EQ(TakeoverFor(*other, third).receipt, receipt);
  EXPECT_EQ(TakeoverFor(*other, NewTicket("a", Trigger::kSchedule, now_ + 1s)).receipt, "");
  End(*other, third);
  EXPECT_THAT(TakeoverFor(*other, third).lost_runs, testing::IsEmpty());
}

TEST_F(StoredRuns, ARunThatWasCommittingInAStoreOfVersion2IsTakenOver) {
  Migrate(*Bare(), 2);
  const RunTicket ticket = NewTicket("a", Trigger::kSchedule, now_);
  run_table::Insert(*Bare(), {ticket});
  Bare()->Query("INSERT INTO dbsync_leases VALUES ($1, 'a', 1, 7, 0, 0, 1, NULL)", {ticket.run_id});
  const auto store = Open();
  EXPECT_EQ(FailLostRuns(*store), 1);
  EXPECT_THAT(Find(*store, ticket).job.error, testing::HasSubstr("had begun to commit"));
  EXPECT_THAT(TakeoverFor(*store, ticket).lost_runs, testing::ElementsAre(ticket.run_id));
}

TEST_F(StoredRuns, ASuspendedCommandHasTheLastWord) {
  const auto command = Open(kSilentNode);
  const RunTicket ticket = *Begin(*command, Trigger::kCommand);
  EXPECT_EQ(FailLostRuns(*Open()), 1);
  End(*command, ticket);
  EXPECT_EQ(Find(*command, ticket).job.status, Status::kDone);
}

TEST_F(StoredRuns, HistoryIsBoundedInLengthAndAge) {
  const auto server = Open({.history = {3}});
  for (int run = 0; run < 5; ++run) End(*server, *Begin(*server));
  EXPECT_EQ(Count(*server), 3);
  const auto command = Open({.history = {1, true}});
  for (int run = 0; run < 5; ++run) End(*command, *Begin(*command, Trigger::kCommand));
  EXPECT_EQ(Count(*server), 4);
  now_ += run_table::kLongestHistory + days(1);
  End(*server, *Begin(*server));
  EXPECT_EQ(Count(*server), 1);
}

TEST_F(StoredRuns, ShardsShareABatchUntilOneRunsAgainAfterSuccess) {
  const auto store = Open();
  const auto run_shard = [&](int index, Status status) {
    const RunTicket ticket = *Begin(*store, Trigger::kCommand, {index, 2});
    End(*store, ticket, status);
    return Find(*store, ticket).batch;
  };
  EXPECT_EQ(run_shard(0, Status::kDone), 1);
  EXPECT_EQ(run_shard(1, Status::kError), 1);
  EXPECT_EQ(run_shard(1, Status::kDone), 1);
  EXPECT_EQ(run_shard(1, Status::kDone), 2);
  now_ += days(1);
  EXPECT_EQ(run_shard(0, Status::kDone), 3);
}

TEST_F(StoredRuns, TheirEndSetsOffOneHookWhichFallsDueAgainUntilItIsFinished) {
  const auto store = Open();
  const RunTicket ticket = *Begin(*store);
  const Contract contract = {.sla = 1min, .hooks = {"http://good", "http://bad", "http://late"}};
  store->Record([&](Connection& connection) { store->recorder().ArmHooks(connection, ticket, contract); });
  const auto take = [&](Connection& connection) { return hook_table::Take(connection, now_, now_ + 1h, 9); };
  EXPECT_TRUE(In(*store, take).empty());
  End(*store, ticket);
  EXPECT_EQ(In(*store, take).size(), 1);
  EXPECT_TRUE(In(*store, take).empty());

  now_ += 1h;
  const std::vector<hook_table::Call> calls = In(*store, take);
  ASSERT_EQ(calls.size(), 1);
  EXPECT_EQ(store->cipher().Decrypt(calls[0].url), "http://good");
  EXPECT_EQ(calls[0].attempts, 2);
  store->Record([&](Connection& connection) { hook_table::Finish(connection, calls[0], std::nullopt); });
  EXPECT_EQ(In(*store, hook_table::CountPending), 0);
}

}  // namespace
}  // namespace dbsync::service::store
