#pragma once

#include <functional>
#include <string>
#include <vector>
#include "transfer/ports/session_pool.h"

namespace dbsync {

// Reading through a pool's free sessions.

/// Tables of at least this size are worth more than one thread.
inline constexpr std::int64_t kLargeTableBytes = std::int64_t{4} << 20U;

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

}  // namespace dbsync
