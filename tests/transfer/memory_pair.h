#pragma once

#include <gmock/gmock.h>

#include <array>
#include <deque>

#include "transfer/capture/compare.h"
#include "transfer/memory/database.h"
#include "transfer/plan/planner.h"

namespace dbsync {

/// The table of drivers for tests. The new engine borrows ODBC's URLs.
inline constexpr std::array kMemoryDrivers = {Driver{Engine::kOdbc, drivers::memory::Open}};

using StoredRows = decltype(drivers::memory::StoredTable::rows);

/// A table of an integer `id`, which is its primary key, and a text `name`.
inline drivers::memory::StoredTable Named(StoredRows rows) {
  using drivers::memory::TypeOf;
  return {{.columns = {{.name = "id", .type = TypeOf(Kind::kInteger), .nullable = false},
                       {.name = "name", .type = TypeOf(Kind::kText)}},
           .indexes = {{.name = "id", .parts = {{"id"}}, .unique = true, .primary = true}}},
          std::move(rows)};
}

/// The same with the ids from 1 to `count`.
inline drivers::memory::StoredTable Numbered(int count) {
  StoredRows rows;
  for (int id = 1; id <= count; ++id) rows.push_back({std::to_string(id), "row " + std::to_string(id)});
  return Named(std::move(rows));
}

/// Two servers in memory, and a contract for all of the source's tables.
class MemoryPair : public testing::Test {
 protected:
  /// Connects and plans anew, as an attempt does.
  void Plan() {
    tables_.clear();
    sides_.emplace();
    plans_ =
        plan::Plan(contract_, {.drivers = kMemoryDrivers, .write = true}, sides_->tasks, sides_->source, sides_->dest);
    for (const TablePlan& plan : plans_) tables_.push_back({plan::SidesOf(sides_->source, sides_->dest), plan});
  }

  /// Compares all of a planned table, or what `scan` has found, and books that on the job.
  const ChangeSet& FindChanges(const TableSides& table, const capture::BucketIndex::Scan& scan = {}) {
    ChangeSet& changes = changes_.emplace_back(table.plan.dest, space_);
    capture::TransferablePool pool(table, &job_, true);
    changes.Seal(capture::Compare({table, {}, scan, 2, std::bind_front(&ChangeSet::Add, &changes)}, pool));
    return changes;
  }

  TableSpec& spec() { return contract_.tables.front(); }

  void ExpectEqual(const std::string& table) {
    EXPECT_THAT(dest_.tables.at(table).rows, testing::UnorderedElementsAreArray(source_.tables.at(table).rows));
  }

  struct Connections {
    Connections() : tasks({}) {}

    TaskGroup tasks;
    plan::Side source;
    plan::Side dest;
  };

  drivers::memory::Server source_{"dsn=source"};
  drivers::memory::Server dest_{"dsn=dest"};
  Contract contract_{.id = "test",
                     .source = {.engine = Engine::kOdbc, .database = source_.name},
                     .dest = {.engine = Engine::kOdbc, .database = dest_.name},
                     .tables = {{.table = "*"}}};
  Job job_{"test", "1", {}};
  SpillSpace space_{1 << 20};
  std::optional<Connections> sides_;
  std::vector<TablePlan> plans_;
  std::deque<TableSides> tables_;
  std::deque<ChangeSet> changes_;
};

}  // namespace dbsync
