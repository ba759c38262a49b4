#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/error.h"
#include "transfer/model/schema.h"

namespace dbsync::inline model {

/// True if the database has rejected the statement itself, and the connection is still usable.
inline bool IsRefusal(const Error& error) {
  return error.kind() == ErrorKind::kData || error.kind() == ErrorKind::kDuplicate;
}

/// Runs `call`, and returns the cause of a refusal. Any other error passes through.
template <typename Call>
std::optional<std::string> TryExecute(const Call& call) {
  try {
    call();
    return std::nullopt;
  } catch (const Error& error) {
    if (!IsRefusal(error)) throw;
    return error.cause();
  }
}

/// Shortcuts that an attempt at a job does without.
struct Precautions {
  bool infer_types = false;      ///< The source's declared types may be untrue.
  bool read_all = false;         ///< As --full.
  std::set<TableName> verified;  ///< The destination's tables that are verified in full after the writes.

  bool operator==(const Precautions&) const = default;

  /// False if it had all of `more` already.
  bool Add(const Precautions& more) {
    const Precautions before = *this;
    infer_types = infer_types || more.infer_types;
    read_all = read_all || more.read_all;
    verified.insert(more.verified.begin(), more.verified.end());
    return *this != before;
  }
};

/// A failure that another attempt may avoid.
struct NeedsPrecautions : Error {
  NeedsPrecautions(const Error& error, Precautions needed) : Error(error), precautions(std::move(needed)) {}

  Precautions precautions;
};

}  // namespace dbsync::inline model
