#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/endpoint.h"
#include "core/time.h"

namespace dbsync::service::store {

/// Marks an argument as bytes rather than text.
struct Blob {
  std::string_view bytes;
};

/// An argument of a statement. It refers to its text, which must outlive the call. A Time is Unix milliseconds.
class SqlArgument {
 public:
  using Value = std::variant<std::monostate, std::int64_t, std::string_view, Blob>;

  // NOLINTBEGIN(google-explicit-constructor): arguments are written as plain lists.
  SqlArgument(std::int64_t number) : value_(number) {}
  SqlArgument(Time time) : value_(ToUnixMillis(time)) {}
  SqlArgument(std::string_view text) : value_(text) {}
  SqlArgument(const std::string& text) : value_(std::string_view(text)) {}
  SqlArgument(Blob blob) : value_(blob) {}
  template <typename T>
  SqlArgument(const std::optional<T>& maybe) : value_(maybe ? SqlArgument(*maybe).value_ : Value()) {}
  // NOLINTEND(google-explicit-constructor)

  const Value& value() const { return value_; }

 private:
  Value value_;
};

/// A row of a result, which is read once, from left to right.
class SqlRow {
 public:
  explicit SqlRow(std::vector<std::optional<std::string>> cells) : cells_(std::move(cells)) {}

  /// Text or bytes; empty for NULL.
  std::string Text() { return std::move(cells_.at(next_++)).value_or(""); }
  std::optional<std::int64_t> MaybeNumber();
  std::int64_t Number() { return MaybeNumber().value_or(0); }
  bool Flag() { return Number() != 0; }
  std::optional<Time> MaybeTime();
  Time Timestamp() { return FromUnixMillis(Number()); }

 private:
  std::vector<std::optional<std::string>> cells_;
  std::size_t next_ = 0;
};

using SqlArguments = std::vector<SqlArgument>;
using SqlRows = std::vector<SqlRow>;

/// The parts of the store's SQL that differ between SQLite and PostgreSQL.
struct StoreDialect {
  std::string_view now;            ///< `{now}`: the database's clock, in Unix milliseconds.
  std::string_view serial;         ///< `{serial}`: a primary key that counts up.
  std::string_view blob;           ///< `{blob}`
  std::string_view locked;         ///< `{locked}`: ends a SELECT whose rows the transaction will change.
  std::string_view skip_locked;    ///< `{skip_locked}`: the same, passing over rows that others are changing.
  std::string_view begin;          ///< Starts a transaction that survives the death of the process.
  std::string_view begin_durable;  ///< Starts one that survives a loss of power too.
  std::string_view roll_back;      ///< Ends the transaction, if there is one.
  bool is_local;                   ///< All users are on this machine, so `IsPresent` is never wrong.
};

/// One connection to the store, for one thread at a time. Failures throw a connection error.
///
/// While it is open, it marks its node (a random number for each opened Store) as present, unless it goes
/// through a pooler. Such a node is known by its leases alone.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual const StoreDialect& dialect() const = 0;

  /// Runs one statement, in which `$1` and so on are `arguments` and `{now}` and so on are the dialect's.
  SqlRows Query(std::string_view sql, const SqlArguments& arguments = {});

  /// Runs statements that have no arguments and no result.
  void Execute(std::string_view script);

  /// How many calls of `Query` and `Execute` have succeeded.
  std::uint64_t successes() const { return successes_; }

  /// The version of the store's tables; 0 if there are none.
  virtual int Version() = 0;

  /// Starts a transaction that excludes other migrations.
  virtual void BeginMigration() = 0;
  virtual void SetVersion(int version) = 0;

  /// Sets the connection up for use. Until then, it has changed nothing.
  virtual void Join(std::int64_t node) = 0;

  /// Whether the node has an open connection. A frozen process has; a dead one has not.
  virtual bool IsPresent(std::int64_t node) = 0;

 private:
  virtual SqlRows RunQuery(const std::string& sql, const SqlArguments& arguments) = 0;
  virtual void RunScript(const std::string& script) = 0;

  std::string Translate(std::string_view sql) const;

  std::uint64_t successes_ = 0;
};

std::unique_ptr<Connection> ConnectToSqliteStore(const Endpoint& endpoint);
std::unique_ptr<Connection> ConnectToPostgresStore(const Endpoint& endpoint);

}  // namespace dbsync::service::store
