#include "transfer/drivers/mysql/tuples.h"

#include <fmt/format.h>

#include <cmath>

#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/mysql/legacy_text.h"
#include "transfer/drivers/staging.h"
#include "transfer/support/strings.h"
#include "transfer/values/decimal.h"
#include "transfer/values/json.h"

namespace dbsync::mysql {
namespace {

/// A constant for a number in MySQL's JSON; empty if its parser, which makes doubles alone, will do.
std::string ExactNumber(const std::string& digits, double value, bool misreads_doubles) {
  constexpr std::size_t kAlwaysRead = 16;  // Fifteen digits and a point.
  if (digits.find_first_of("eE") != std::string::npos) return misreads_doubles ? digits : "";
  Buffer printed;
  AppendPlainFloat(std::abs(value), false, printed);
  if (!Mentions(printed.view(), ".")) printed.Append(".0");
  // Beyond these bounds a double is printed with an exponent.
  const bool is_double = printed.view() == std::string_view(digits).substr(digits.starts_with('-') ? 1 : 0) &&
                         (value == 0 || (std::abs(value) >= 1e-15 && std::abs(value) < 1e15));
  if (!is_double) return digits;
  return misreads_doubles && printed.size() > kAlwaysRead ? digits + "e0" : "";
}

std::vector<JsonPatch> ExactNumbers(std::string_view json, bool misreads_doubles) {
  return PatchJsonFractions(
      json, [&](const std::string& digits, double value) { return ExactNumber(digits, value, misreads_doubles); });
}

void AppendString(std::string_view cell, Buffer& out) {
  out.Append('\'');
  AppendEscaped(cell, out);
  out.Append('\'');
}

}  // namespace

TupleWriter::TupleWriter(const std::vector<Column>& columns, bool misreads_doubles)
    : columns_(columns), misreads_doubles_(misreads_doubles) {
  for (const Column& column : columns) {
    cares_.push_back(RefusesBlank(column.type)     ? Care::kEnum
                     : column.type.wire == kLegacy ? Care::kLegacyText
                     : column.type.normalised      ? Care::kJson
                                                   : Care::kNone);
  }
}

bool TupleWriter::IsLoadable(std::string_view cell, Care care) const {
  if (care == Care::kJson) return ExactNumbers(cell, misreads_doubles_).empty();
  return care == Care::kNone || !(HasOwnBytes(cell) || (care == Care::kEnum && cell.empty()));
}

bool TupleWriter::CanLoad(const RowBatch& batch) const {
  if (All(cares_, [](Care care) { return care == Care::kNone; })) return true;
  for (Row row : batch) {
    for (const Care care : cares_) {
      if (const Cell cell = row.Take(); cell && !IsLoadable(*cell, care)) return false;
    }
  }
  return true;
}

void TupleWriter::AppendLines(const RowBatch& batch, Buffer& out) const {
  for (Row row : batch) {
    for (const Column& column : columns_) {
      const Cell cell = row.Take();
      if (!cell) {
        out.Append("\\N");
      } else if (column.type.kind == Kind::kFloat) {
        AppendFloatCell(*cell, out);
      } else {
        AppendEscaped(*cell, out);
      }
      out.Append(&column == &columns_.back() ? '\n' : '\t');
    }
  }
}

void TupleWriter::AppendJson(std::string_view cell, Buffer& out) const {
  const std::vector<JsonPatch> patches = ExactNumbers(cell, misreads_doubles_);
  if (patches.empty()) return AppendString(cell, out);
  out.Append("json_replace(");
  AppendString(cell, out);
  for (const JsonPatch& patch : patches) out.Append(fmt::format(",{},{}", QuoteText(patch.path), patch.value));
  out.Append(')');
}

unsigned TupleWriter::AppendTuple(Row row, Buffer& out) const {
  unsigned blanks = 0;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    out.Append(i == 0 ? '(' : ',');
    const Cell cell = row.Take();
    const Type& type = columns_[i].type;
    if (!cell || type.kind == Kind::kInteger || type.kind == Kind::kDecimal) {
      out.Append(cell.value_or("NULL"));
    } else if (type.kind == Kind::kFloat) {
      AppendFloatCell(*cell, out);
    } else if (cares_[i] == Care::kJson) {
      AppendJson(*cell, out);
    } else if (type.wire == kLegacy && HasOwnBytes(*cell)) {
      out.Append(OwnBytesLiteral(*cell, "binary"));
    } else {
      if (type.kind == Kind::kBytes) out.Append("_binary");
      AppendString(*cell, out);
      if (cares_[i] == Care::kEnum && cell->empty()) ++blanks;
    }
  }
  out.Append(')');
  return blanks;
}

}  // namespace dbsync::mysql
