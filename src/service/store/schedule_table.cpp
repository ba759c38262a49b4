#include "service/store/schedule_table.h"

#include <fmt/format.h>

namespace dbsync::service::store::schedule_table {
namespace {

using records::Schedulable;

constexpr std::string_view kColumns =
    "id, folder, file, cron, every, once, timezone, start, repeats, priority, written_active,"
    " active, created, planned, next_run, redo, remaining, sla, on_sla";
constexpr std::string_view kIsFree =
    "(length(folder) = 0 OR folder = $1) AND NOT EXISTS (SELECT 1 FROM dbsync_leases l WHERE l.id = s.id)";

Schedulable Read(SqlRow& row) {
  return {.id = row.Text(),
          .folder = row.Text(),
          .file = row.Text(),
          .spec = {row.Text(), row.Text(), row.Text(), row.Text(), row.Text(), row.MaybeNumber(),
                   static_cast<int>(row.Number()), row.Flag()},
          .active = row.Flag(),
          .created = row.Timestamp(),
          .planned = row.Timestamp(),
          .next_run = row.MaybeTime(),
          .redo = row.MaybeTime(),
          .remaining = row.MaybeNumber(),
          .sla = std::chrono::milliseconds(row.Number()),
          .encrypted_on_sla = row.Text(),
          .encrypted_contract = row.Text()};
}

std::optional<Schedulable> SelectOne(Connection& connection, std::string_view where, const SqlArguments& arguments) {
  SqlRows rows =
      connection.Query(fmt::format("SELECT {}, contract FROM dbsync_schedules s WHERE {}", kColumns, where), arguments);
  return rows.empty() ? std::nullopt : std::optional(Read(rows.front()));
}

// `statement` has places for the columns and for their values.
SqlRows Write(Connection& connection, std::string_view statement, const Schedulable& schedule) {
  constexpr std::string_view kValues =
      "$1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20";
  const ScheduleSpec& spec = schedule.spec;
  return connection.Query(fmt::format(fmt::runtime(statement), kColumns, kValues), {schedule.id,
                                                                                    Blob{schedule.folder},
                                                                                    Blob{schedule.file},
                                                                                    spec.cron,
                                                                                    spec.every,
                                                                                    spec.once,
                                                                                    spec.timezone,
                                                                                    spec.start,
                                                                                    spec.repeats,
                                                                                    spec.priority,
                                                                                    spec.active,
                                                                                    schedule.active,
                                                                                    schedule.created,
                                                                                    schedule.planned,
                                                                                    schedule.next_run,
                                                                                    schedule.redo,
                                                                                    schedule.remaining,
                                                                                    schedule.sla.count(),
                                                                                    Blob{schedule.encrypted_on_sla},
                                                                                    Blob{schedule.encrypted_contract}});
}

}  // namespace

std::optional<Schedulable> Lock(Connection& connection, const std::string& id) {
  return SelectOne(connection, "id = $1 {locked}", {id});
}

std::optional<Schedulable> LockNextDue(Connection& connection, const std::string& folder, Time now, bool even_failing) {
  const std::string where = fmt::format(
      "due <= $2 AND {} AND ($3 = 1 OR NOT EXISTS"
      " (SELECT 1 FROM dbsync_runs r WHERE r.id = s.id AND latest = 1 AND failures > 0))"
      " ORDER BY priority, due LIMIT 1 {{skip_locked}}",
      kIsFree);
  return SelectOne(connection, where, {Blob{folder}, now, even_failing});
}

std::optional<Time> EarliestDue(Connection& connection, const std::string& folder) {
  SqlRows rows = connection.Query(
      fmt::format("SELECT due FROM dbsync_schedules s WHERE due IS NOT NULL AND {} ORDER BY due LIMIT 1", kIsFree),
      {Blob{folder}});
  return rows.empty() ? std::nullopt : rows.front().MaybeTime();
}

std::optional<Schedulable> Find(Connection& connection, const std::string& id) {
  return SelectOne(connection, "id = $1", {id});
}

std::vector<Schedulable> List(Connection& connection) {
  std::vector<Schedulable> schedules;
  for (SqlRow& row : connection.Query(fmt::format("SELECT {}, '' FROM dbsync_schedules ORDER BY id", kColumns))) {
    schedules.push_back(Read(row));
  }
  return schedules;
}

std::vector<std::string> PlannedAfter(Connection& connection, Time now) {
  std::vector<std::string> ids;
  for (SqlRow& row : connection.Query("SELECT id FROM dbsync_schedules WHERE planned > $1", {now})) {
    ids.push_back(row.Text());
  }
  return ids;
}

bool Insert(Connection& connection, const Schedulable& schedule) {
  return !Write(connection,
                "INSERT INTO dbsync_schedules ({}, contract) VALUES ({}) ON CONFLICT DO NOTHING RETURNING 1", schedule)
              .empty();
}

void Update(Connection& connection, const Schedulable& schedule) {
  Write(connection, "UPDATE dbsync_schedules SET ({}, contract) = ({}) WHERE id = $1", schedule);
}

void Remove(Connection& connection, const std::string& id) {
  connection.Query("DELETE FROM dbsync_schedules WHERE id = $1", {id});
}

void Redo(Connection& connection, const std::string& id, Time due) {
  connection.Query("UPDATE dbsync_schedules SET redo = $2 WHERE id = $1", {id, due});
}

}  // namespace dbsync::service::store::schedule_table
