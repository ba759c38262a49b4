#pragma once

#include <sqlext.h>

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "core/buffer.h"
#include "core/endpoint.h"
#include "core/error.h"
#include "transfer/drivers/common/text_rows.h"
#include "transfer/drivers/odbc/quirks.h"
#include "transfer/model/sql_text.h"

// A driver's call may block for good, so each one that can reach the server runs on a thread that a stop abandons.

namespace dbsync::drivers::odbc {

struct Link;

/// Text as ODBC's functions want it. They do not change it.
inline SQLCHAR* Chars(const std::string& text) { return reinterpret_cast<SQLCHAR*>(const_cast<char*>(text.c_str())); }
/// A number in the place of an attribute's pointer.
inline SQLPOINTER Attribute(SQLULEN value) {
  return reinterpret_cast<SQLPOINTER>(value);  // NOLINT(performance-no-int-to-ptr)
}

/// A statement's handle, for the duration of a `Statement::Call`.
struct Handle {
  SQLHSTMT raw;
  const Link& link;

  /// Throws the driver's error, if the call failed. False for SQL_NO_DATA.
  bool Check(SQLRETURN result) const;
  void Execute(const std::string& sql) const;
  /// Appends all of a value in the current row, however long. False for NULL.
  bool Get(std::size_t column, SQLSMALLINT c_type, Buffer& out) const;
};

/// Use from one thread at a time. Ending it rolls back.
class Connection {
 public:
  /// Changes nothing in the session until `SetUp`.
  Connection(const Endpoint& endpoint, bool write, std::stop_token stop);
  Connection(const Connection&) = delete;
  ~Connection();

  void SetUp(const std::vector<std::string>& init_sql);

  const Quirks& quirks() const;
  std::string Text(SQLUSMALLINT info) const;
  template <typename Number>
  Number Info(SQLUSMALLINT info) const {
    Number number = 0;
    GetInfo(info, &number, sizeof(number));
    return number;
  }

  /// Runs statements whose results, if they have any, are small.
  TextRows Run(std::string sql);
  /// The same for a catalog function. `ask` must own all that it uses.
  TextRows Ask(std::function<SQLRETURN(SQLHSTMT)> ask);

  /// Undoes `work` if the server refuses it and has savepoints, and then returns the refusal.
  std::optional<Error> Try(const std::function<void()>& work);

  /// From now on, statements are in transactions that each read one state.
  void UseTransactions();
  void Commit() { End(SQL_COMMIT); }
  void Rollback() { End(SQL_ROLLBACK); }

 private:
  friend class Statement;

  void GetInfo(SQLUSMALLINT info, void* value, SQLSMALLINT size) const;
  void End(SQLSMALLINT how);
  /// On a stop, cancels `statement`, unless that is null.
  void Call(std::function<void(Link&)> call, SQLHSTMT statement = nullptr);

  std::shared_ptr<Link> link_;
  std::stop_token stop_;
};

class Statement {
 public:
  /// `connection` must outlive the statement.
  explicit Statement(Connection& connection);
  Statement(const Statement&) = delete;
  ~Statement();

  /// `call` may outlive the statement, so it must own all that it uses, bound buffers included.
  void Call(std::function<void(const Handle&)> call);

 private:
  Connection& connection_;
  SQLHSTMT handle_ = nullptr;
};

}  // namespace dbsync::drivers::odbc
