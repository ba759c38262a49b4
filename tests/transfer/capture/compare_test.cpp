#include "cause_of.h"
#include "transfer/capture/cursor.h"
#include "transfer/memory_pair.h"

namespace dbsync::capture {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

std::vector<std::string> FirstCells(const Spool& rows) {
  std::vector<std::string> cells;
  ForEachRow(*rows.Read(), [&](Row row) { cells.emplace_back(*row.Take()); });
  return cells;
}

class CompareTest : public MemoryPair {
 protected:
  const ChangeSet& PlanAndCompare() {
    Plan();
    return FindChanges(tables_.front());
  }
};

TEST_F(CompareTest, FindsInsertsUpdatesAndDeletes) {
  source_.tables["t"] = Named({{"1", "same"}, {"2", "new"}, {"3", std::nullopt}, {"4", "added"}});
  dest_.tables["t"] = Named({{"1", "same"}, {"2", "old"}, {"3", ""}, {"5", "gone"}});
  const ChangeSet& changes = PlanAndCompare();
  EXPECT_THAT(FirstCells(changes.inserts()), ElementsAre("4"));
  EXPECT_THAT(FirstCells(changes.updates()), UnorderedElementsAre("2", "3"));
  EXPECT_THAT(FirstCells(changes.deletes()), ElementsAre("5"));
  EXPECT_EQ(job_.Summary().progress.counts,
            (Counts{.source = 4, .dest = 4, .inserted = 1, .updated = 2, .deleted = 1}));
}

TEST_F(CompareTest, AppendingOnlyInserts) {
  source_.tables["t"] = Named({{"1", "new"}, {"2", "added"}});
  dest_.tables["t"] = Named({{"1", "old"}, {"3", "gone"}});
  spec().mode = Mode::kAppend;
  const ChangeSet& changes = PlanAndCompare();
  EXPECT_THAT(FirstCells(changes.inserts()), ElementsAre("2"));
  EXPECT_EQ(changes.size(), 1);
}

TEST_F(CompareTest, CountsTheCopiesOfRowsWithoutAKey) {
  source_.tables["t"] = Named({{"1", "a"}, {"1", "a"}, {"2", "b"}});
  dest_.tables["t"] = Named({{"1", "a"}, {"2", "b"}, {"2", "b"}, {"2", "b"}});
  source_.tables["t"].definition.indexes = dest_.tables["t"].definition.indexes = {};
  const ChangeSet& changes = PlanAndCompare();
  EXPECT_THAT(FirstCells(changes.inserts()), ElementsAre("1"));
  EXPECT_THAT(FirstCells(changes.deletes()), ElementsAre("2", "2"));
}

TEST_F(CompareTest, UpdatesARowThatEntersTheFilter) {
  source_.tables["t"] = Named({{"1", "ours"}});
  dest_.tables["t"] = Named({{"1", "theirs"}, {"2", "theirs"}});
  spec().where = "\"name\" = 'ours'";
  const ChangeSet& changes = PlanAndCompare();
  EXPECT_THAT(FirstCells(changes.updates()), ElementsAre("1"));
  EXPECT_EQ(changes.size(), 1);
}

TEST_F(CompareTest, NamesAKeyThatTheSourceRepeats) {
  source_.tables["t"] = Named({{"7", "a"}, {"7", "b"}});
  source_.tables["t"].definition.indexes = {};
  dest_.tables["t"] = Named({});
  spec().id_columns = {"id"};
  EXPECT_THAT(CauseOf([&] { PlanAndCompare(); }), HasSubstr("the source has more than one row with id = 7"));
}

TEST_F(CompareTest, EachRangeIsATransferableThatIsDoneOnlyIfItHasNothingToWrite) {
  source_.tables["t"] = dest_.tables["t"] = Numbered(100);
  dest_.tables["t"].rows[42][1] = "stale";
  spec().chunk_size = 10;
  PlanAndCompare();
  const std::vector<Transferable> items = job_.Update().items;
  ASSERT_EQ(items.size(), 10);
  for (const Transferable& item : items) {
    EXPECT_EQ(item.counts.source, 10);
    EXPECT_EQ(item.status, item.counts.updated == 1 ? Status::kRunning : Status::kDone);
  }
  EXPECT_EQ(job_.Summary().progress.counts.updated, 1);
}

TEST_F(CompareTest, ATableWithoutRangesIsSplitByItsKeysHash) {
  source_.tables["t"] = dest_.tables["t"] = Numbered(100);
  dest_.tables["t"].definition.columns[0].scattered = true;
  spec().chunk_size = 25;
  EXPECT_TRUE(PlanAndCompare().empty());
  EXPECT_EQ(job_.Update().items.size(), 4);
  EXPECT_THAT(job_.Update().items, Each(Field(&Transferable::status, Status::kDone)));
  EXPECT_EQ(job_.Summary().progress.counts, (Counts{.source = 100, .dest = 100}));
}

TEST_F(CompareTest, AViewIsSplitByTheRowsThatItTurnsOutToHave) {
  source_.tables["t"] = dest_.tables["t"] = Numbered(100);
  source_.tables["t"].definition.stored = false;
  source_.tables["t"].definition.indexes = {};
  spec().chunk_size = 20;
  EXPECT_TRUE(PlanAndCompare().empty());
  EXPECT_EQ(job_.Update().items.size(), 5);
  EXPECT_EQ(job_.Summary().progress.counts, (Counts{.source = 100, .dest = 100}));
}

class BucketIndexTest : public MemoryPair {
 protected:
  /// Compares what has changed since the last call, and keeps the checksums as a run that has committed would.
  const ChangeSet& CompareChanged() {
    Plan();
    source_.rows_read = 0;
    std::string why_not;
    const auto index = BucketIndex::Open(tables_.front(), why_not);
    const BucketIndex::Scan scan = index->FindChanged(BucketState::Decode(stored_), {});
    const ChangeSet& changes = FindChanges(tables_.front(), scan);
    stored_ = scan.checksums->Encode().value();
    return changes;
  }

  void SetUp() override {
    source_.tables["t"] = dest_.tables["t"] = Numbered(5000);
    CompareChanged();
  }

  std::string stored_;
};

TEST_F(BucketIndexTest, ReadsNothingWhenNothingHasChanged) {
  job_.Restart();
  EXPECT_TRUE(CompareChanged().empty());
  EXPECT_EQ(source_.rows_read, 0);
  EXPECT_EQ(job_.Summary().progress.counts, (Counts{.source = 5000, .dest = 5000}));
}

TEST_F(BucketIndexTest, ReadsOnlyTheBucketsThatEitherSideHasChanged) {
  source_.tables["t"].rows[10][1] = "edited";
  dest_.tables["t"].rows.pop_back();
  const ChangeSet& changes = CompareChanged();
  EXPECT_THAT(FirstCells(changes.updates()), ElementsAre("11"));
  EXPECT_THAT(FirstCells(changes.inserts()), ElementsAre("5000"));
  EXPECT_LT(source_.rows_read, 1000);
}

TEST_F(BucketIndexTest, FindsAChangeAgainThatWasNeverWritten) {
  source_.tables["t"].rows[10][1] = "edited";
  CompareChanged();
  EXPECT_THAT(FirstCells(CompareChanged().updates()), ElementsAre("11"));
  dest_.tables["t"] = source_.tables["t"];
  EXPECT_TRUE(CompareChanged().empty());
  EXPECT_EQ(source_.rows_read, 0);
}

class CursorTest : public MemoryPair, Memory {
 protected:
  std::string Window() {
    Plan();
    StateCache cache(this);
    Cursor cursor(tables_.front(), *sides_->source.snapshot, cache, false);
    std::string window = cursor.Window();
    cursor.Remember();
    cache.SaveStaged();
    return window;
  }

 private:
  std::optional<std::string> Load(const std::string& key) override { return entries_[key]; }

  void Save(const MemoryEntries& entries) override {
    for (const auto& [key, value] : entries) entries_[key] = value;
  }

  std::map<std::string, std::optional<std::string>> entries_;
};

TEST_F(CursorTest, StartsBelowTheHighestRowsUnlessTheDestinationHasGoneBack) {
  source_.tables["t"] = dest_.tables["t"] = Numbered(1500);
  spec().cursor = "id";
  spec().cursor_overlap = 10;
  EXPECT_THAT(Window(), IsEmpty());
  EXPECT_EQ(Window(), "\"id\" >= 490");
  dest_.tables["t"] = Numbered(100);
  EXPECT_THAT(Window(), IsEmpty());
}

}  // namespace
}  // namespace dbsync::capture
