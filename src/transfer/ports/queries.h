#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "transfer/ports/session.h"
#include "transfer/ports/session_pool.h"

namespace dbsync::inline ports {

// Reading through a pool's free sessions.

/// Conditions that share out the scope among the sessions. A small table has one.
std::vector<std::string> Slices(SessionPool& pool, const Scope& scope);

/// Calls `work` for each slice of the scope's rows that meet `part`, each on a thread and a session of its own.
void ForEachSlice(SessionPool& pool, const Scope& scope, const std::string& part,
                  const std::function<void(Session&, const std::string& slice)>& work);

/// Reads all rows of a short query on a free session.
RowBatch Fetch(SessionPool& pool, const std::string& sql, const std::vector<Column>& columns);

/// Does the scope have a row that meets `condition`?
bool HasRows(SessionPool& pool, const Scope& scope, std::string_view condition = {});

std::int64_t CountRows(SessionPool& pool, const Scope& scope, std::string_view condition);

/// Streams the rows that meet `condition` on a free session. `take` may change the batch that it gets.
void ReadRows(SessionPool& pool, const Scope& scope, std::string_view condition,
              const std::function<void(RowBatch&)>& take);

// Sharing out a table by the values of one column.

/// The condition for the slices from `first` up to, and without, `last`.
std::string Between(const Dialect& dialect, const Cuts& cuts, std::size_t first, std::size_t last);

/// The value of `column` that follows the literal `after`, if that is not empty, at a distance of `rows` rows in
/// the scope. The batch is empty if the rows end before.
RowBatch FindCut(Session& session, const Dialect& dialect, const Scope& scope, const Column& column,
                 const std::string& after, std::int64_t rows);

/// `Session::Cut` for a table whose rows lie in the order of `key`.
Cuts CutAtKeys(Session& session, const Dialect& dialect, const Scope& scope, const Column& key,
               const std::vector<double>& shares);

}  // namespace dbsync::inline ports
