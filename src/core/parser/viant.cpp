#include "core/parser/viant.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/parser/tables.h"
#include "core/parser/viant_connection.h"
#include "core/parser/viant_criteria.h"
#include "core/text.h"

namespace dbsync::parser {
namespace {

using Keys = std::initializer_list<std::string_view>;

bool IsSet(Fields& fields, std::string_view name) {
  const Node* flag = fields.Get(name);
  return flag != nullptr && flag->Flag();
}

/// The count under `name`; viant/dbsync takes 0 for none.
std::optional<int> Count(Fields& fields, std::string_view name, int highest = std::numeric_limits<int>::max()) {
  const Node* node = fields.Get(name);
  const int count = node == nullptr ? 0 : static_cast<int>(node->Integer(0, highest));
  return count == 0 ? std::nullopt : std::optional(count);
}

/// Accepts the keys that have no effect here, and says so once.
void AcceptUnusedKeys(Fields& root, std::vector<std::string>& notices) {
  std::vector<std::string> given;
  const auto accept = [&](std::string_view section, Keys keys) {
    Fields& fields = section.empty() ? root : root.Section(section);
    for (const std::string_view key : keys) {
      if (fields.Get(key) != nullptr) given.push_back(fmt::format("{}{}{}", section, section.empty() ? "" : ".", key));
    }
  };
  const auto tell = [&](std::string_view reason) {
    if (!given.empty()) notices.push_back(fmt::format("{}: {}", fmt::join(given, ", "), reason));
    given.clear();
  };
  accept("", {"transfer", "mergeStyle", "directAppend", "lock", "useCreateLikeDDL", "preserveCase"});
  accept("diff", {"depth", "batchSize"});
  accept("partition", {"batchSize", "syncMode"});
  accept("chunk", {"syncMode"});
  accept("dest", {"from"});
  for (const char* side : {"source", "dest"}) {
    accept(side, {"chunkSQL", "hint", "positionReference", "poolSize", "maxPoolSize"});
  }
  tell("not needed; dbsync has no transfer service and tunes itself");
  accept("diff", {"columns", "countOnly", "numericPrecision", "dateFormat", "dateLayout"});
  tell("not honoured; every value is compared, so a first run may repair rows that were left stale");
}

std::map<std::string, std::string> ReadPseudoColumns(Fields& side) {
  std::map<std::string, std::string> columns;
  const Node* list = side.Get("pseudoColumns");
  if (list == nullptr) return columns;
  for (const Node* item : list->Items()) {
    Fields& fields = side.Item(*item);
    const Node* name = fields.GetText("name");
    const Node* expression = fields.GetText("expression");
    if (name == nullptr || expression == nullptr) item->Fail("each needs a name and an expression");
    columns[name->text] = expression->Sql();
  }
  return columns;
}

void RefuseComputedTargets(Fields& dest, const TableSpec& spec) {
  for (const auto& pseudo : spec.dest_pseudo_columns) {
    const auto is_it = [name = text::Lower(pseudo.first)](const auto& column) { return text::Lower(column) == name; };
    if (std::ranges::none_of(spec.columns, is_it)) continue;
    dest.Get("pseudoColumns")
        ->Fail(pseudo.first + " is a synced column, and an expression cannot be written to",
               "Rename the pseudo column, or define it on the source alone.");
  }
}

/// `where` joined with the criteria that hold on `side`.
std::string Scope(Fields& root, Fields& side, const std::string& where,
                  const std::map<std::string, std::string>& pseudo_columns, Engine engine) {
  const Node* criteria = root.Get("criteria");
  if (const Node* own = side.Get("criteria"); own != nullptr && !own->Entries().empty()) criteria = own;
  const std::string sql = criteria == nullptr ? "" : CriteriaToSql(*criteria, pseudo_columns, engine);
  return where.empty() || sql.empty() ? where + sql : fmt::format("({}) AND {}", where, sql);
}

void TranslateScope(Fields& root, const Contract& contract, TableSpec& spec) {
  Fields& source = root.Section("source");
  Fields& dest = root.Section("dest");
  spec.source_pseudo_columns = ReadPseudoColumns(source);
  spec.dest_pseudo_columns = ReadPseudoColumns(dest);
  RefuseComputedTargets(dest, spec);
  const std::string dest_where =
      Scope(root, dest, spec.dest_where.value_or(spec.where), spec.dest_pseudo_columns, contract.dest.engine);
  spec.where = Scope(root, source, spec.where, spec.source_pseudo_columns, contract.source.engine);
  spec.dest_where = dest_where == spec.where ? std::nullopt : std::optional(dest_where);
}

void TranslatePartitions(Fields& root, TableSpec& spec) {
  Fields& partition = root.Section("partition");
  const std::optional<int> threads = Count(partition, "threads", kMostThreads);
  if (!spec.threads) spec.threads = threads;
  const auto read = [&spec](const Node* query, std::string& target) {
    if (query == nullptr) return;
    if (spec.partition.columns.empty()) query->Fail("it needs partition.columns, to name the values that it lists");
    target = query->Sql();
  };
  read(root.Section("source").GetText("partitionSQL"), spec.partition.source_query);
  read(partition.GetText("providerSQL"), spec.partition.source_query);
  read(root.Section("dest").GetText("partitionSQL"), spec.partition.dest_query);
}

void TranslateTable(Fields& root, const Contract& contract, TableSpec& spec) {
  spec.columns_from_dest = spec.schema_changes == SchemaChanges::kFail;
  if (IsSet(root, "appendUpdateOnly")) spec.mode = Mode::kUpsert;
  if (IsSet(root, "appendOnly")) spec.mode = Mode::kAppend;
  if (IsSet(root.Section("diff"), "newIDOnly") && spec.id_columns.size() <= 1) {
    spec.mode = Mode::kAppend;
    spec.new_ids_only = true;
  }
  TranslateScope(root, contract, spec);
  TranslatePartitions(root, spec);
}

std::string TranslateFrequency(Fields& frequency) {
  const int value = Count(frequency, "value").value_or(1);
  const Node* given = frequency.GetText("unit");
  if (given == nullptr) frequency.node().Fail("it needs a unit, such as minute");
  Node unit = *given;
  if (unit.text.ends_with('s')) unit.text.pop_back();
  constexpr std::array kSeconds{604800.0, 86400.0, 3600.0, 60.0, 60.0, 1.0, 1.0, 1e-3, 1e-6, 1e-9};
  const double seconds = value * kSeconds.at(unit.Choice({"week", "day", "hour", "minute", "min", "second", "sec",
                                                          "millisecond", "microsecond", "nanosecond"}));
  return fmt::format("{:.0f}s", std::max(seconds, 1.0));
}

/// A field that is left out is 0, as in viant/dbsync: no weekDay means Sundays.
std::string TranslateAt(Fields& at) {
  const auto field = [&at](std::string_view name) {
    const Node* node = at.GetText(name);
    return node == nullptr ? "0" : text::ReplaceAll(node->text, " ", "");
  };
  return fmt::format("{} {} * * {}", field("minute"), field("hour"), field("weekDay"));
}

void TranslateSchedule(Fields& schedule, ScheduleSpec& spec) {
  Fields& frequency = schedule.Section("frequency");
  Fields& at = schedule.Section("at");
  const std::string cron = TranslateAt(at);
  const Node* zone = at.GetText("tz");
  if (!frequency.node().IsNull()) {
    spec.every = TranslateFrequency(frequency);
  } else if (!at.node().IsNull()) {
    spec.cron = cron;
    if (schedule.Get("timezone") == nullptr) spec.timezone = zone == nullptr ? "localtime" : zone->text;
  }
  if (IsSet(schedule, "disabled")) spec.active = false;
  if (const Node* next_run = schedule.GetText("nextRun")) spec.start = next_run->text;
}

std::string DefaultId(const ContractOrigin& origin, const TableSpec& spec, const std::string& dbname) {
  if (origin.scheduled) {
    const auto path = std::filesystem::absolute(origin.folder / std::filesystem::path(origin.name).filename());
    const auto normal = path.lexically_normal().relative_path();
    const std::vector<std::string> parts(normal.begin(), normal.end());
    const auto kept = std::min<std::ptrdiff_t>(4, std::ssize(parts));
    return fmt::to_string(fmt::join(parts.end() - kept, parts.end(), ":"));
  }
  const std::string& table = spec.dest_table.empty() ? spec.table : spec.dest_table;
  return dbname.empty() ? table : dbname + ":" + table;
}

}  // namespace

bool IsViant(const Node& document) {
  return std::ranges::any_of(document.children, [](const Node& entry) {
    const std::string key = FoldKey(entry.key);
    if (key != "source" && key != "dest") return key == "transfer";
    return std::ranges::any_of(entry.children, [](const Node& field) {
      const std::string name = FoldKey(field.key);
      return name == "drivername" || name == "driver" || name == "descriptor" || name == "dsn";
    });
  });
}

TableSpec ViantDefaults() { return {.schema_changes = SchemaChanges::kFail}; }

void TranslateViant(Fields& root, const ContractOrigin& origin, Contract& contract) {
  const std::optional<ViantConnection> source = ReadViantConnection(root.Section("source"), origin);
  const std::optional<ViantConnection> dest = ReadViantConnection(root.Section("dest"), origin);
  if (!source || !dest) {
    root.node().Fail(fmt::format("{} has no connection", source ? "dest" : "source"),
                     "Give it driverName and descriptor, or a url.");
  }
  // Unknown keys only warn here, so a mistyped `table` must not come to mean all tables.
  if (contract.tables.front().table == "*" && root.Get("tables") == nullptr) {
    root.node().Fail("no table is named", "Add the key table.");
  }
  contract.source = source->endpoint;
  contract.dest = dest->endpoint;
  constexpr std::size_t kMostSql = std::size_t{32} << 20U;
  std::size_t sql = 0;
  for (TableSpec& spec : contract.tables) {
    TranslateTable(root, contract, spec);
    sql += spec.where.size() + spec.dest_where.value_or("").size();
    if (sql > kMostSql) root.node().Fail("too many tables for criteria of this size", "Split the contract.");
  }
  if (contract.schedule) TranslateSchedule(root.Section("schedule"), *contract.schedule);
  if (contract.schedule && (contract.schedule->cron + contract.schedule->every + contract.schedule->once).empty()) {
    contract.schedule.reset();  // viant/dbsync runs such a contract when it is posted.
    contract.notices.emplace_back("schedule: it has neither frequency nor at, so nothing is scheduled");
  }
  if (contract.id.empty()) contract.id = DefaultId(origin, contract.tables.front(), dest->dbname);
  if (const auto seconds = Count(root, "dmlTimeout")) contract.write_timeout = std::chrono::seconds(*seconds);
  contract.full = IsSet(root, "force");
  contract.verbose = IsSet(root, "debug");
  AcceptUnusedKeys(root, contract.notices);
}

}  // namespace dbsync::parser
