#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dbsync {

/// Decides the exit status, and whether trying again can help.
enum class ErrorKind {
  kContract,       ///< The contract or the command line is wrong, whatever the databases hold.
  kConnection,     ///< A server refused us, or a local resource failed.
  kData,           ///< The schemas or the rows do not allow the sync.
  kDuplicate,      ///< A write hit a unique key.
  kTransient,      ///< A lost connection, a deadlock or a concurrent change. Nothing was committed.
  kCommitUnknown,  ///< The connection broke during a commit.
  kCancelled,
};

/// The one exception type. Its text never holds a password.
class Error : public std::exception {
 public:
  /// `advice` tells the user what to do, in a full sentence.
  Error(ErrorKind kind, std::string cause, std::string advice = {})
      : kind_(kind), cause_(std::move(cause)), advice_(std::move(advice)) {
    Compose();
  }

  /// Puts "`where`: " before the cause. Call it in a catch block, then rethrow.
  Error& In(std::string_view where) {
    cause_ = std::string(where) + ": " + cause_;
    Compose();
    return *this;
  }

  /// Names the 0-based position of the offending row among those being written.
  Error& AtRow(std::optional<std::uint64_t> row) {
    row_ = row;
    return *this;
  }

  /// Notes that the cause now says which database it is about, so that no caller adds another.
  Error& Placed() {
    placed_ = true;
    return *this;
  }

  /// Notes that the cause and the advice are a database's own words, which may quote values.
  Error& FromServer() {
    from_server_ = true;
    return *this;
  }

  bool is_from_server() const { return from_server_; }
  bool is_placed() const { return placed_; }
  ErrorKind kind() const { return kind_; }
  const std::string& cause() const { return cause_; }
  const std::string& advice() const { return advice_; }
  std::optional<std::uint64_t> row() const { return row_; }

  /// The cause, and the advice on an indented second line.
  const char* what() const noexcept override { return text_.c_str(); }

 private:
  void Compose() { text_ = advice_.empty() ? cause_ : cause_ + "\n  " + advice_; }

  ErrorKind kind_;
  std::string cause_;
  std::string advice_;
  std::string text_;
  std::optional<std::uint64_t> row_;
  bool placed_ = false;
  bool from_server_ = false;
};

}  // namespace dbsync
