#include "transfer/run/retry.h"

#include "cause_of.h"
#include "transfer/memory_pair.h"

namespace dbsync::run {
namespace {

using testing::ElementsAre;
using testing::Key;

class RunTest : public MemoryPair {
 protected:
  /// Runs the job to its end, and returns the cause of its failure.
  std::string Sync(const SyncOptions& options = {}) {
    std::string cause = CauseOf([&] { SyncWithRetries(contract_, options, kMemoryDrivers, job_, {}); });
    if (cause != "no error") job_.Fail(Status::kError, cause);
    job_.Done({});
    return cause;
  }
};

TEST_F(RunTest, CreatesTablesAddsColumnsAndMendsRows) {
  source_.tables = {{"missing", Numbered(3)}, {"narrow", Numbered(2)}};
  dest_.tables["narrow"] = Named({{"2"}, {"9"}});
  dest_.tables["narrow"].definition.columns.pop_back();
  ASSERT_EQ(Sync(), "no error");
  ExpectEqual("missing");
  ExpectEqual("narrow");
  for (const Transferable& item : job_.Update().items) EXPECT_EQ(item.status, Status::kDone);
}

TEST_F(RunTest, ATransferableWhoseRowsWereRolledBackIsNotDone) {
  source_.tables = {{"equal", Numbered(3)}, {"missing", Numbered(3)}, {"stale", Numbered(3)}};
  dest_.tables = {{"equal", Numbered(3)}, {"stale", Numbered(2)}};
  EXPECT_EQ(Sync({.before_commit = [](const std::string& /*receipt*/) { throw Error(ErrorKind::kData, "no"); }}), "no");
  ASSERT_EQ(job_.Update().items.size(), 3);
  for (const Transferable& item : job_.Update().items)
    EXPECT_EQ(item.status, item.table == "equal" ? Status::kDone : Status::kError) << item.table;
  EXPECT_THAT(dest_.tables, ElementsAre(Key("equal"), Key("stale")));
  EXPECT_EQ(dest_.tables["stale"].rows.size(), 2);
}

TEST_F(RunTest, TriesAgainWithThePrecautionsThatAFailureAsksFor) {
  source_.tables = {{"count", Named({{"1", "one"}})}, {"t", Numbered(1)}};
  dest_.tables = {{"count", Named({{"1", "none"}})}, {"t", Named({})}};
  // It writes what the source has, but only a second attempt can tell.
  dest_.trigger = [](drivers::memory::Tables& tables) {
    tables["count"].rows.front()[1] = tables["t"].rows.empty() ? "none" : "one";
  };
  ASSERT_EQ(Sync(), "no error");
  ExpectEqual("count");
  EXPECT_THAT(dest_.writes, ElementsAre("update 1 count", "insert 1 t", "update 1 count", "insert 1 t"));
}

}  // namespace
}  // namespace dbsync::run
