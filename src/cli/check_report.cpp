#include "cli/check_report.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/console.h"

namespace dbsync::cli {
namespace {

using Json = nlohmann::ordered_json;
using Rows = std::vector<std::vector<std::string>>;

std::string TableText(const TableOutline& table) {
  Rows facts{{"key", table.key.empty() ? "the whole row" : fmt::to_string(fmt::join(table.key, ", "))},
             {"method", table.method}};
  for (const std::string& notice : table.notices) facts.push_back({"note", notice});
  Rows columns;
  for (const TableOutline::Column& column : table.columns) {
    std::vector<std::string> remarks;
    if (!column.mask.empty()) remarks.push_back("(masked: " + column.mask + ")");
    if (column.added) remarks.emplace_back("(will be added)");
    columns.push_back(
        {column.name, column.source_type, "->", column.dest_type, fmt::to_string(fmt::join(remarks, " "))});
  }
  return fmt::format("\n  {} -> {}{}, about {} rows\n{}{}", Printable(table.source), Printable(table.dest),
                     table.created ? " (will be created)" : "", Grouped(table.estimated_rows),
                     Tabulate(facts, 2, "    "), Tabulate(columns, 5, "      "));
}

Json TableJson(const TableOutline& table) {
  Json columns = Json::array();
  for (const TableOutline::Column& column : table.columns) {
    columns.push_back({{"Name", column.name},
                       {"SourceType", column.source_type},
                       {"DestType", column.dest_type},
                       {"Added", column.added},
                       {"Mask", column.mask}});
  }
  return {{"Source", table.source},   {"Dest", table.dest},
          {"Created", table.created}, {"EstimatedRows", table.estimated_rows},
          {"Key", table.key},         {"Method", table.method},
          {"Columns", columns},       {"Notices", table.notices}};
}

}  // namespace

std::string CheckText(const CheckReport& report) {
  const Contract& contract = report.contract;
  Rows facts{{"source", contract.source.Display()}, {"dest", contract.dest.Display()}};
  if (report.tables.empty()) {
    for (const TableSpec& spec : contract.tables) facts.push_back({"table", spec.table});
  }
  if (contract.schedule && !contract.schedule->active) facts.push_back({"schedule", "paused"});
  if (contract.schedule && report.times_due.empty()) facts.push_back({"due", "never again"});
  for (const Time due : report.times_due) facts.push_back({"due", FormatTime(due)});

  std::string text =
      fmt::format("{}: {}\n{}", Printable(contract.id), report.error ? "cannot run" : "ok", Tabulate(facts, 2, "  "));
  for (const TableOutline& table : report.tables) text += TableText(table);
  return text;
}

std::string CheckJson(const std::vector<CheckReport>& reports) {
  Json jobs = Json::array();
  for (const CheckReport& report : reports) {
    Json job{{"ID", report.contract.id},
             {"Status", report.error ? "error" : "done"},
             {"Error", report.error ? report.error->what() : ""},
             {"NextRuns", Json::array()},
             {"Tables", Json::array()}};
    for (const Time due : report.times_due) job["NextRuns"].push_back(FormatTime(due));
    for (const TableOutline& table : report.tables) job["Tables"].push_back(TableJson(table));
    jobs.push_back(std::move(job));
  }
  return Json{{"Jobs", jobs}}.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace dbsync::cli
