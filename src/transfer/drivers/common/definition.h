#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "core/error.h"
#include "transfer/model/schema.h"
#include "transfer/ports/database.h"
#include "transfer/ports/dialect.h"
#include "transfer/ports/writers.h"

// What the drivers share in making a table.

namespace dbsync::drivers {

/// Runs a statement that the table can do without. Returns the server's refusal, if it has one.
using TryStatement = std::function<std::optional<std::string>(const std::string& sql)>;

/// The statement that makes `index` on the table `on`, under `name`.
std::string CreateIndex(const Dialect& dialect, const Index& index, const std::string& name, const TableName& on);

/// A name that is unlikely to be taken, for engines whose index names are shared by all tables.
std::string SharedIndexName(const Table& table, const Index& index);

/// The default of a column that was adopted from another engine; nullopt if it cannot be translated.
std::optional<std::string> PortableDefault(const Dialect& dialect, const Column& column, const std::string& now);

/// Runs the table's extras on `on`, and tells of those that the server refuses. One without a head is a clause, which
/// the driver puts into its CREATE TABLE.
void AddExtras(const Dialect& dialect, const Table& table, const TableName& on, const TryStatement& try_run,
               const Notify& notify);

inline constexpr std::chrono::seconds kBriefWait(1);

/// Readers queue behind a statement that waits to have a table to itself, so it waits briefly and often.
/// `attempt` gives up on a lock after kBriefWait, and returns the server's refusal if there is one.
inline void InBriefWaits(const std::function<std::optional<std::string>()>& attempt) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kReadersTurn(250);
  for (const auto deadline = Clock::now() + kLockTimeout;; std::this_thread::sleep_for(kReadersTurn)) {
    const auto start = Clock::now();
    const std::optional<std::string> refusal = attempt();
    if (!refusal) return;
    // A refusal that comes sooner is not about a lock.
    if (Clock::now() - start < kBriefWait || Clock::now() > deadline) throw Error(ErrorKind::kData, *refusal);
  }
}

/// The notice for a counter that could not be advanced.
std::string CounterLags(const Table& table, const Column& column, const std::string& why);

}  // namespace dbsync::drivers
