#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "transfer/model/schema.h"
#include "transfer/model/sql_text.h"

// Reads the statements that the server prints.

namespace dbsync::drivers::mysql {

inline bool IsGroup(std::string_view token) { return token.starts_with('('); }
inline std::string Parenthesised(const std::string& sql) { return "(" + sql + "\n)"; }
/// The tokens inside the parentheses, from comma to comma.
inline std::vector<Tokens> SplitGroup(std::string_view group) { return SplitCreateTable(group, Backslash::kEscapes); }

/// Escapes a quote inside a string as standard SQL does, so that `RefersTo` finds the names around it.
std::string WithStandardQuotes(const std::string& sql);

/// The tables or views that the statements of a trigger in `schema` write to; nullopt if there may be others, as when
/// it calls a routine.
std::optional<std::vector<TableName>> TriggerTargets(const std::string& body, const std::string& schema);

}  // namespace dbsync::drivers::mysql
