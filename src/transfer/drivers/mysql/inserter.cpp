#include "transfer/drivers/mysql/inserter.h"

#include <fmt/format.h>
#include <mysqld_error.h>

#include "core/strings.h"
#include "transfer/model/failures.h"

namespace dbsync::drivers::mysql {
namespace {

/// With `off_page`, strings outside the key get a type that InnoDB may store apart from their row.
std::string Statement(const Dialect& dialect, const StageDefinition& stage, bool off_page) {
  std::vector<std::string> declared;
  std::vector<std::string> selected;
  bool copies = false;
  for (std::size_t i = 0; i < stage.staged.size(); ++i) {
    const std::string& name = stage.scope.columns[i].name;
    const Column* column = stage.scope.table.Find(name);
    selected.push_back(dialect.Quote(name) + " as " + stage.staged[i].name);
    // A column that is not declared brings its default along, which may name other columns. But only so does an enum
    // keep labels that the catalog cannot print, and a column that this run has added its collation.
    if (column == nullptr ||
        (IsEnumOrSet(column->type) && (!column->default_value || column->default_value->literal))) {
      copies = true;
      continue;
    }
    const Type& type = column->type;
    const bool widens = off_page && i >= stage.scope.key_size && std::max(type.max_chars, type.max_bytes) > 0;
    const bool is_text = type.kind == Kind::kText;
    declared.push_back(fmt::format("{} {}{} {}", stage.staged[i].name,
                                   !widens   ? type.name
                                   : is_text ? "longtext"
                                             : "longblob",
                                   is_text ? " collate " + dialect.Quote(column->collation) : "",
                                   column->nullable ? "null" : "not null"));
  }
  if (!stage.index.empty()) declared.push_back(stage.index);
  // A server may refuse any table without a primary key.
  if (!stage.index.starts_with("primary")) declared.emplace_back("dbsync_row bigint auto_increment primary key");
  return fmt::format(
      "create temporary table {} ({}) engine = InnoDB row_format = dynamic{}", stage.name, Join(declared, ", "),
      !copies ? ""
              : fmt::format(" select {} from {} limit 0", Join(selected, ", "), dialect.Name(stage.scope.table.name)));
}

}  // namespace

std::uint64_t Inserter::Insert(const std::string& table, const std::vector<Column>& columns, RowReader& rows,
                               Loading loading) {
  if (!can_load_) {
    const TextRow settings = connection_
                                 .Run(
                                     "select @@local_infile, @@max_allowed_packet,"
                                     " json_extract('0.9999999999999999', '$') = 1,"
                                     " json_extract(json_array(time '32:00:00'), '$[0]') not like '%32%'")
                                 .at(0);
    can_load_ = settings.Flag(0);
    packet_bytes_ = static_cast<std::size_t>(settings.Number(1));
    json_flaws_ = {.misreads_doubles = settings.Flag(2), .shortens_times = settings.Flag(3)};
  }
  // A statement cannot be larger than a packet, but a value in a stream can.
  const bool may_be_large = std::ranges::any_of(columns, [](const Column& column) {
    return column.type.name.starts_with("long") || column.type.name.starts_with("medium") || column.type.name == "json";
  });
  const bool loads =
      *can_load_ && (loading == Loading::kAlways || (loading == Loading::kForLargeValues && may_be_large));
  const TupleWriter writer(columns, json_flaws_);
  const std::string into = fmt::format("into {} ({}) values ", table, dialect_.Names(columns));
  std::uint64_t inserted = 0;
  RowBatch batch;
  for (bool more = rows.Next(batch); more;) {
    if (!loads || !writer.CanLoad(batch)) {
      inserted += InsertBatch(into, writer, batch, inserted);
      more = rows.Next(batch);
      continue;
    }
    try {
      inserted += connection_.LoadData(LoadStatement(table, columns), [&](Buffer& out) {
        writer.AppendLines(batch, out);
        more = rows.Next(batch);
        return more && writer.CanLoad(batch);
      });
    } catch (Error& error) {
      if (error.row()) error.AtRow(inserted + *error.row());
      throw;
    }
  }
  return inserted;
}

std::string Inserter::LoadStatement(const std::string& table, const std::vector<Column>& columns) const {
  std::vector<std::string> targets;
  std::vector<std::string> casts;
  for (const Column& column : columns) {
    const bool direct = column.type.wire == kPlain || column.type.wire == kDisplayed;
    targets.push_back(direct ? dialect_.Quote(column.name) : fmt::format("@dbsync_{}", targets.size()));
    if (direct) continue;
    const std::string cast = column.type.wire == kCounted ? "cast(" + targets.back() + " as unsigned)"
                                                          : "convert(" + targets.back() + " using utf8mb4)";
    casts.push_back(dialect_.Quote(column.name) + " = " + cast);
  }
  return fmt::format("load data local infile 'dbsync' into table {} character set binary ({}){}{}", table,
                     Join(targets, ", "), casts.empty() ? "" : " set ", Join(casts, ", "));
}

std::uint64_t Inserter::InsertBatch(const std::string& into, const TupleWriter& writer, const RowBatch& batch,
                                    std::uint64_t before) {
  constexpr std::size_t kVerbBytes = std::string_view("insert ignore ").size();
  constexpr std::size_t kMostTables = 32;  // The server sets a megabyte aside for each.
  const std::size_t limit = std::min(packet_bytes_ / 2, 2 * RowBatch::kFullBytes);
  std::uint64_t inserted = 0;
  RowBatch pending;  // Each tuple's text is one cell.
  TupleWriter::Needs needs;
  const auto send = [&] {
    std::vector<std::string_view> tuples;
    for (Row tuple : pending) tuples.push_back(*tuple.Take());
    inserted += InsertTuples(into, tuples, std::exchange(needs, {}).blanks, before + inserted);
    pending.Clear();
  };
  Buffer tuple;
  for (const Row row : batch) {
    tuple.Clear();
    TupleWriter::Needs its;
    try {
      its = writer.AppendTuple(row, tuple);
      if (kVerbBytes + into.size() + tuple.size() >= packet_bytes_) {
        throw Error(ErrorKind::kData, "the row is larger than max_allowed_packet",
                    *can_load_ ? "Raise that on the server." : "Raise that on the server, or turn on local_infile.");
      }
    } catch (Error& error) {
      error.AtRow(before + inserted + pending.size());
      throw;
    }
    if (!pending.empty() && (pending.bytes().size() + tuple.size() > limit || needs.tables + its.tables > kMostTables))
      send();
    pending.BeginRow();
    pending.AddCell(tuple.view());
    pending.EndRow();
    needs.blanks += its.blanks;
    needs.tables += its.tables;
  }
  send();
  return inserted;
}

std::uint64_t Inserter::InsertTuples(const std::string& into, const std::vector<std::string_view>& tuples,
                                     unsigned blanks, std::uint64_t before) {
  try {
    return connection_.Write((blanks > 0 ? "insert ignore " : "insert ") + into + Join(tuples, ","), blanks);
  } catch (Error& error) {
    if (error.row() || tuples.size() == 1) {
      error.AtRow(before + error.row().value_or(0));
    } else if (IsRefusal(error) && blanks == 0) {
      // The statement was undone, and the server has not said which row it refused. One by one, it will.
      for (const std::string_view tuple : tuples) InsertTuples(into, {tuple}, 0, before++);
    }
    throw;
  }
}

void CreateStage(Connection& connection, const Dialect& dialect, const StageDefinition& stage) {
  connection.Run("use " + dialect.Quote(stage.scope.table.name.schema));
  connection.Run(fmt::format("drop temporary table if exists {}", stage.name));
  try {
    connection.Run(Statement(dialect, stage, false));
  } catch (const Error&) {
    if (connection.last_error() != ER_TOO_BIG_ROWSIZE) throw;
    connection.Run(Statement(dialect, stage, true));
  }
}

}  // namespace dbsync::drivers::mysql
