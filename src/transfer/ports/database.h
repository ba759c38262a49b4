#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>

#include "core/endpoint.h"
#include "transfer/ports/change_detector.h"
#include "transfer/ports/session.h"

namespace dbsync::inline ports {

inline constexpr std::chrono::seconds kConnectTimeout(15);
inline constexpr std::chrono::seconds kLockTimeout(120);
inline constexpr std::string_view kWorkPrefix = "dbsync_work_";

/// How a new table is best filled.
struct LoadStyle {
  std::size_t loaders = 1;                           ///< Sessions at once.
  std::int64_t most_bytes = std::int64_t{8} << 30U;  ///< For one of them between commits.
  double round_share = 1.0 / 8;                      ///< Of the table, between commits. A kill loses that much at most.
};

/// One side of a run. Any thread may use it.
class Database {
 public:
  struct Traits {
    bool parallel = true;         ///< A run gains from a second session, and can have one.
    bool survives_errors = true;  ///< A transaction can still read after a write has failed.
    bool has_work_tables = true;  ///< Else a new table is made inside the run's one transaction, where nobody sees it.
  };

  virtual ~Database() = default;

  /// These two are complete once a session's catalog has listed the tables.
  virtual const Dialect& dialect() const = 0;
  virtual Traits traits() const = 0;

  virtual std::unique_ptr<Session> Connect(const std::stop_token& stop) = 0;

  virtual LoadStyle StyleOfLoad(std::size_t threads) const { return {.loaders = threads}; }

  /// Null, with a reason in `why_not`, if changes to the scope can be found only by reading it.
  /// The arguments must outlive the detector.
  virtual std::unique_ptr<ChangeDetector> DetectChanges(const Scope& scope, const KeyHashing& hashing,
                                                        std::string& why_not) const = 0;

  /// Where a table is loaded until it is complete.
  TableName WorkName(const TableName& table) const;
};

struct Access {
  bool is_dest = false;
  bool write = false;
  std::optional<std::chrono::seconds> write_timeout;
  std::stop_token stop;  ///< For the catalog.
};

/// A row in the table of drivers.
struct Driver {
  Engine engine;

  /// Does not connect yet.
  std::unique_ptr<Database> (*open)(const Endpoint& endpoint, const Access& access);

  /// Has the server end the sessions whose endpoint had this `session_mark`, as a frozen process keeps its locks.
  /// The server may refuse, or take a moment. Null if it has no way to.
  void (*evict)(const Endpoint& endpoint, std::uint64_t mark, const std::stop_token& stop) = nullptr;
};

const Driver& DriverFor(const Endpoint& endpoint, std::span<const Driver> drivers);

}  // namespace dbsync::inline ports
