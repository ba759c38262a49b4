#include "transfer/write/apply.h"

#include "cause_of.h"
#include "transfer/memory_pair.h"
#include "transfer/model/failures.h"
#include "transfer/write/load.h"
#include "transfer/write/verify.h"

namespace dbsync::write {
namespace {

using drivers::memory::StoredTable;
using drivers::memory::Tables;
using testing::ElementsAre;
using testing::HasSubstr;

/// A table whose `name` is the id of a row in `parent`.
StoredTable ChildOf(const std::string& parent, StoredRows rows) {
  StoredTable table = Named(std::move(rows));
  table.definition.foreign_keys = {{.columns = {"name"}, .parent = {"", parent}, .parent_columns = {"id"}}};
  return table;
}

class ApplyTest : public MemoryPair {
 protected:
  /// Writes all that differs, and leaves the transaction open.
  Applied Write(bool keeps_source_rows = false) {
    Plan();
    std::deque<Spool> kept;
    std::vector<Target> targets;
    for (const TableSides& table : tables_) {
      if (keeps_source_rows) KeepSourceRows(table, {}, kept.emplace_back(space_));
      targets.push_back({table, FindChanges(table), {}, keeps_source_rows ? &kept.back() : nullptr});
    }
    sides_->dest.snapshot->End();
    return Apply(targets, plan::OrderTables(plans_), IdentifyWritten(targets), {});
  }

  void WriteAndCommit() { Write().transaction->Commit({}, {}); }
};

TEST_F(ApplyTest, ChangesNothingUntilTheCommit) {
  source_.tables["t"] = Named({{"1", "new"}, {"2", "added"}});
  dest_.tables["t"] = Named({{"1", "old"}, {"3", "gone"}});
  const StoredRows before = dest_.tables["t"].rows;
  const Applied applied = Write();
  EXPECT_EQ(dest_.tables["t"].rows, before);
  applied.transaction->Commit({}, {});
  ExpectEqual("t");
}

TEST_F(ApplyTest, DeletesChildrenFirstAndInsertsParentsFirst) {
  source_.tables = {{"child", ChildOf("parent", {{"20", "2"}})}, {"parent", Named({{"2", "b"}})}};
  dest_.tables = {{"child", ChildOf("parent", {{"10", "1"}})}, {"parent", Named({{"1", "a"}})}};
  WriteAndCommit();
  EXPECT_THAT(dest_.writes, ElementsAre("delete 1 child", "delete 1 parent", "insert 1 parent", "insert 1 child"));
  ExpectEqual("child");
}

TEST_F(ApplyTest, DeletesAParentLastWhoseChildMovesToAnother) {
  source_.tables = {{"child", ChildOf("parent", {{"10", "2"}})}, {"parent", Named({{"2", "b"}})}};
  dest_.tables = {{"child", ChildOf("parent", {{"10", "1"}})}, {"parent", Named({{"1", "a"}})}};
  WriteAndCommit();
  EXPECT_THAT(dest_.writes, ElementsAre("insert 1 parent", "update 1 child", "delete 1 parent"));
  ExpectEqual("parent");
}

TEST_F(ApplyTest, WritesACycleOfForeignKeysTogether) {
  source_.tables = {{"a", ChildOf("b", {{"1", "2"}})}, {"b", ChildOf("a", {{"2", "1"}})}};
  dest_.tables = {{"a", ChildOf("b", {})}, {"b", ChildOf("a", {})}};
  WriteAndCommit();
  ExpectEqual("a");
  ExpectEqual("b");
}

TEST_F(ApplyTest, SwapsUniqueValuesThroughPlaceholders) {
  for (const bool nullable : {true, false}) {
    source_.tables["t"] = Named({{"1", "b"}, {"2", "a"}});
    Table& table = (dest_.tables["t"] = Named({{"1", "a"}, {"2", "b"}})).definition;
    table.indexes.push_back({.name = "names", .parts = {{"name"}}, .unique = true});
    table.columns[1].nullable = nullable;
    dest_.writes.clear();
    WriteAndCommit();
    ExpectEqual("t");
    EXPECT_THAT(dest_.writes, ElementsAre("update 2 t", "update 2 t", "update 2 t"));
  }
}

TEST_F(ApplyTest, ReportsADuplicateThatNoPlaceholderResolves) {
  source_.tables["t"] = Named({{"1", "a"}, {"2", "a"}});
  dest_.tables["t"] = Named({{"1", "a"}, {"2", "b"}});
  dest_.tables["t"].definition.indexes.push_back({.name = "names", .parts = {{"name"}}, .unique = true});
  EXPECT_THAT(CauseOf([&] { Write(); }), HasSubstr("duplicate key in names"));
}

TEST_F(ApplyTest, RefusesAValueThatATriggerChanges) {
  source_.tables["t"] = Named({{"1", "ada"}});
  dest_.tables["t"] = Named({});
  dest_.trigger = [](Tables& tables) { tables["t"].rows.front()[1] = "ADA"; };
  EXPECT_THAT(CauseOf([&] { Write(); }), HasSubstr("t.name at id = 1: the destination stores 'ada' as 'ADA'"));
}

TEST_F(ApplyTest, VerifiesAllOfATableThatATriggerReaches) {
  source_.tables = {{"log", Named({{"1", "kept"}})}, {"t", Named({{"1", "a"}})}};
  dest_.tables = {{"log", Named({{"1", "kept"}})}, {"t", Named({})}};
  dest_.trigger = [](Tables& tables) { tables["log"].rows.push_back({"2", "stray"}); };
  try {
    Write();
    ADD_FAILURE() << "it had nothing to verify the table with";
  } catch (const NeedsPrecautions& error) {
    EXPECT_THAT(error.precautions.verified, ElementsAre(TableName{"", "log"}));
  }
  EXPECT_THAT(CauseOf([&] { Write(true); }), HasSubstr("log at id = 2: the destination would gain this row"));
}

using LoadTest = MemoryPair;

TEST_F(LoadTest, FillsAWorkTableInTransferablesOfTheChunkSize) {
  source_.tables["t"] = Numbered(25);
  spec().chunk_size = 10;
  Plan();
  sides_->dest.snapshot->End();
  const TableSides& table = tables_.front();
  capture::TransferablePool pool(table, &job_, true);
  std::int64_t reported = 0;
  Fill({.table = table, .on_rows = [&](std::int64_t rows) { reported += rows; }}, pool);

  std::vector<std::int64_t> sizes;
  for (const Transferable& item : job_.Update().items) sizes.push_back(item.counts.inserted);
  EXPECT_THAT(sizes, ElementsAre(10, 10, 5));
  EXPECT_EQ(reported, 25);
  EXPECT_FALSE(dest_.tables.contains("t"));
  EXPECT_EQ(dest_.tables.at(table.dest.database().WorkName({"", "t"}).name).rows, source_.tables["t"].rows);
}

}  // namespace
}  // namespace dbsync::write
