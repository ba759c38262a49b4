#include "transfer/drivers/mysql/inserter.h"

#include <fmt/format.h>

#include "transfer/drivers/objection.h"
#include "transfer/drivers/staging.h"
#include "transfer/support/strings.h"

namespace dbsync::mysql {
namespace {

void AppendLines(const RowBatch& batch, const std::vector<Column>& columns, Buffer& out) {
  for (Row row : batch) {
    for (const Column& column : columns) {
      const Cell cell = row.Take();
      if (!cell) {
        out.Append("\\N");
      } else if (column.type.kind == Kind::kFloat) {
        AppendFloatCell(*cell, out);
      } else {
        AppendEscaped(*cell, out);
      }
      out.Append(&column == &columns.back() ? '\n' : '\t');
    }
  }
}

void AppendTuple(Row row, const std::vector<Column>& columns, Buffer& out) {
  for (const Column& column : columns) {
    out.Append(&column == &columns.front() ? '(' : ',');
    const Cell cell = row.Take();
    const Kind kind = column.type.kind;
    if (!cell || kind == Kind::kInteger || kind == Kind::kDecimal) {
      out.Append(cell.value_or("NULL"));
    } else if (kind == Kind::kFloat) {
      AppendFloatCell(*cell, out);
    } else {
      out.Append(kind == Kind::kBytes ? "_binary'" : "'");
      AppendEscaped(*cell, out);
      out.Append('\'');
    }
  }
  out.Append(')');
}

}  // namespace

std::uint64_t Inserter::Insert(const std::string& table, const std::vector<Column>& columns, RowReader& rows,
                               bool prefer_statements) {
  if (!can_load_) {
    const TextRow settings = connection_.Run("select @@local_infile, @@max_allowed_packet").at(0);
    can_load_ = settings.Flag(0);
    packet_bytes_ = static_cast<std::size_t>(settings.Number(1));
  }
  // A statement cannot be larger than a packet, but a value in a stream can.
  const bool may_be_large = Any(columns, [](const Column& column) {
    return column.type.name.starts_with("long") || column.type.name.starts_with("medium") || column.type.name == "json";
  });
  return *can_load_ && (!prefer_statements || may_be_large) ? LoadData(table, columns, rows)
                                                            : InsertValues(table, columns, rows);
}

std::uint64_t Inserter::LoadData(const std::string& table, const std::vector<Column>& columns, RowReader& rows) {
  std::vector<std::string> targets;
  std::vector<std::string> casts;
  for (const Column& column : columns) {
    const bool direct = column.type.wire != kCounted && column.type.wire != kConverted;
    targets.push_back(direct ? dialect_.Quote(column.name) : fmt::format("@dbsync_{}", targets.size()));
    if (direct) continue;
    const std::string cast = column.type.wire == kCounted ? "cast(" + targets.back() + " as unsigned)"
                                                          : "convert(" + targets.back() + " using utf8mb4)";
    casts.push_back(dialect_.Quote(column.name) + " = " + cast);
  }
  const std::string sql = fmt::format("load data local infile 'dbsync' into table {} character set binary ({}){}{}",
                                      table, Join(targets, ", "), casts.empty() ? "" : " set ", Join(casts, ", "));
  RowBatch batch;
  return connection_.LoadData(sql, [&](Buffer& out) {
    const bool more = rows.Next(batch);
    if (more) AppendLines(batch, columns, out);
    return more;
  });
}

std::uint64_t Inserter::InsertValues(const std::string& table, const std::vector<Column>& columns, RowReader& rows) {
  const std::string head = fmt::format("insert into {} ({}) values ", table, dialect_.Names(columns));
  const std::size_t limit = std::min(packet_bytes_ / 2, RowBatch::kFullBytes);
  std::uint64_t inserted = 0;
  RowBatch pending;  // Each tuple's text is one cell.
  const auto send = [&] {
    std::vector<std::string_view> tuples;
    for (Row tuple : pending) tuples.push_back(*tuple.Take());
    inserted += InsertTuples(head, tuples, inserted);
    pending.Clear();
  };
  ForEachRow(rows, [&](Row row) {
    if (!pending.empty() && pending.bytes().size() + row.bytes().size() > limit) send();
    pending.BeginRow();
    AppendTuple(row, columns, pending.BeginCell());
    pending.EndCell();
    if (head.size() + pending.EndRow().bytes().size() < packet_bytes_) return;
    throw Error(ErrorKind::kData, "the row is larger than max_allowed_packet",
                "Raise that on the server, or turn on local_infile.")
        .AtRow(inserted + pending.size() - 1);
  });
  if (!pending.empty()) send();
  return inserted;
}

std::uint64_t Inserter::InsertTuples(const std::string& head, const std::vector<std::string_view>& tuples,
                                     std::uint64_t before) {
  try {
    return connection_.Write(head + Join(tuples, ","));
  } catch (Error& error) {
    if (error.row() || tuples.size() == 1) {
      error.AtRow(before + error.row().value_or(0));
    } else if (IsRefusal(error)) {
      // The statement was undone, and the server has not said which row it refused. One by one, it will.
      for (const std::string_view tuple : tuples) InsertTuples(head, {tuple}, before++);
    }
    throw;
  }
}

}  // namespace dbsync::mysql
