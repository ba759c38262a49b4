#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/contract.h"
#include "core/error.h"
#include "transfer/model/table_plan.h"
#include "transfer/model/value.h"
#include "transfer/ports/dialect.h"

// How messages name a row, and say why its value does not fit.

namespace dbsync::convert {

/// How many of a row's first cells name it: its key or, without one, a few that stand in.
std::size_t NamingCells(const Scope& scope);

/// Such as "id = 7". Cells that have a mask in `hidden` are not shown.
std::string FormatKey(Row row, const Scope& scope, const Dialect& dialect, const std::vector<const Mask*>& hidden = {});

/// If the error has the position of one of `rows`, adds that row's key to it.
void NameRow(Error& error, RowReader& rows, const Scope& scope, const Dialect& dialect,
             const std::vector<const Mask*>& hidden = {});

/// What to tell the user about a value that `LosslessCast` refused.
struct Misfit {
  std::string reason;             ///< A sentence; empty if the value and the type say it all.
  std::string transform = "...";  ///< SQL that would make it fit.
};

/// `sql` is how the source's SQL names the value.
Misfit ExplainMisfit(const Value& value, const Type& type, const std::string& sql);

/// The statement after which the destination's column holds `value` as a new one would; empty if there is none
/// that only widens it.
std::string SuggestAlter(const TablePlan& plan, std::size_t position, const Value& value, const Dialect& dest);

}  // namespace dbsync::convert
