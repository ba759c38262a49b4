#include "transfer/drivers/postgres/writing.h"

#include <fmt/format.h>
#include "transfer/drivers/common/staging.h"
#include "transfer/drivers/postgres/dialect.h"

namespace dbsync::postgres {
namespace {

void AppendBinary(const RowBatch& batch, std::size_t columns, Buffer& out) {
  for (const Row row : batch) {
    out.AppendBigEndian(static_cast<std::int16_t>(columns));
    out.Append(row.bytes());
  }
}

void AppendLines(const RowBatch& batch, const std::vector<Column>& columns, const Dialect& dialect, Buffer& out) {
  Buffer scratch;
  Buffer text;
  for (Row row : batch) {
    for (const Column& column : columns) {
      const Cell cell = row.Take();
      text.Clear();
      if (cell) AppendInputText(dialect.Decode(cell, column.type, scratch), text);
      cell ? AppendEscaped(text.view(), out) : out.Append("\\N");
      out.Append(&column == &columns.back() ? '\n' : '\t');
    }
  }
}

}  // namespace

std::uint64_t BeginWriting(Connection& connection, const Access& access, const std::string& first, TextRows* answer) {
  const auto limit = access.write_timeout.value_or(std::chrono::seconds(0));
  const std::vector<TextRows> answers = connection.Begin(
      fmt::format("{}; set local statement_timeout = '{}s'; select txid_current()", first, limit.count()));
  if (answer != nullptr) *answer = answers.front();
  return static_cast<std::uint64_t>(answers.back().at(0).Number(0));
}

std::uint64_t CopyRows(Connection& connection, const Dialect& dialect, const std::string& target,
                       const std::vector<Column>& columns, RowReader& rows, bool freeze) {
  constexpr std::string_view kHeader("PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0", 19);
  const bool binary =
      std::ranges::none_of(columns, [](const Column& column) { return column.type.kind == Kind::kOther; });
  RowBatch batch;
  bool first = true;
  const auto fill = [&](Buffer& out) {
    if (binary && std::exchange(first, false)) out.Append(kHeader);
    if (!rows.Next(batch)) {
      if (binary) out.AppendBigEndian(std::int16_t{-1});
      return false;
    }
    binary ? AppendBinary(batch, columns.size(), out) : AppendLines(batch, columns, dialect, out);
    return true;
  };
  return connection.CopyIn(
      fmt::format("copy {} from stdin (format {}, freeze {})", target, binary ? "binary" : "text", freeze), fill);
}

}  // namespace dbsync::postgres
