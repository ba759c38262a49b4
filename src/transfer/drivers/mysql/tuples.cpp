#include "transfer/drivers/mysql/tuples.h"

#include <fmt/format.h>

#include "core/error.h"
#include "transfer/drivers/common/staging.h"
#include "transfer/drivers/mysql/legacy_text.h"
#include "transfer/drivers/mysql/types.h"

namespace dbsync::drivers::mysql {
namespace {

void AppendString(std::string_view cell, Buffer& out) {
  out.Append('\'');
  AppendEscaped(cell, out);
  out.Append('\'');
}

}  // namespace

TupleWriter::TupleWriter(const std::vector<Column>& columns, JsonFlaws flaws) : columns_(columns), flaws_(flaws) {
  for (const Column& column : columns) {
    cares_.push_back(RefusesBlank(column.type)     ? Care::kEnum
                     : column.type.wire == kLegacy ? Care::kLegacyText
                     : column.type.normalised      ? Care::kJson
                                                   : Care::kNone);
  }
}

bool TupleWriter::IsLoadable(std::string_view cell, Care care) const {
  if (care == Care::kJson) {
    const auto json = RebuildJson(cell, flaws_);
    return json && json->sql.empty();
  }
  return care == Care::kNone || !(HasOwnBytes(cell) || (care == Care::kEnum && cell.empty()));
}

bool TupleWriter::CanLoad(const RowBatch& batch) const {
  if (std::ranges::all_of(cares_, [](Care care) { return care == Care::kNone; })) return true;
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

std::size_t TupleWriter::AppendJson(std::string_view cell, const std::string& name, Buffer& out) const {
  const auto json = RebuildJson(cell, flaws_);
  if (!json) {
    throw Error(ErrorKind::kData, name + " holds a date, a time or bytes that the server cannot put into JSON",
                fmt::format("Nothing was changed. Make them strings: transform: {{{0}: \"cast({0} as char)\"}}", name));
  }
  json->sql.empty() ? AppendString(cell, out) : out.Append(json->sql);
  return json->tables;
}

TupleWriter::Needs TupleWriter::AppendTuple(Row row, Buffer& out) const {
  Needs needs;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    out.Append(i == 0 ? '(' : ',');
    const Cell cell = row.Take();
    const Type& type = columns_[i].type;
    if (!cell || type.kind == Kind::kInteger || type.kind == Kind::kDecimal) {
      out.Append(cell.value_or("NULL"));
    } else if (type.kind == Kind::kFloat) {
      AppendFloatCell(*cell, out);
    } else if (cares_[i] == Care::kJson) {
      needs.tables += AppendJson(*cell, columns_[i].name, out);
    } else if (type.wire == kLegacy && HasOwnBytes(*cell)) {
      out.Append(OwnBytesLiteral(*cell, "binary"));
    } else {
      if (type.kind == Kind::kBytes) out.Append("_binary");
      AppendString(*cell, out);
      if (cares_[i] == Care::kEnum && cell->empty()) ++needs.blanks;
    }
  }
  out.Append(')');
  return needs;
}

}  // namespace dbsync::drivers::mysql
