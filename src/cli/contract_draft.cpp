#include "cli/contract_draft.h"

#include <fmt/format.h>

#include <map>

#include <algorithm>

#include "cli/console.h"
#include "core/endpoint/odbc_string.h"
#include "core/text.h"
#include "service/records/job_json.h"

namespace dbsync::cli {
namespace {

constexpr std::string_view kOptionalKeys = R"(
# Defaults for every table. An entry above can set its own, beside its "table" key.
mode: mirror            # insert, update and delete; upsert never deletes, and append only inserts
schemaChanges: add      # create missing tables and columns; or fail
# maxDeletes: 10%       # fail, and change nothing, rather than delete more
# where: "region = 'eu'"
# excludeColumns: [password]
# mask: {email: email}  # needs DBSYNC_MASK_KEY

# For "dbsync serve --contracts FOLDER".
# schedule: {every: 5m}
)";

std::string Scalar(const std::string& value) {
  if (text::IsWord(value, "_.") && text::Lower(value) != "null") return value;
  return service::records::QuotedJson(text::ReplaceAll(value, "${", "$${"));
}

bool MayHoldSecret(const Endpoint& endpoint) {
  if (endpoint.engine != Engine::kOdbc) return !endpoint.password.empty() || endpoint.options.contains("sslpassword");
  std::vector<OdbcAttribute> attributes = SplitOdbcString(endpoint.database);
  std::erase_if(attributes, [](const OdbcAttribute& attribute) { return text::Lower(attribute.key) == "uid"; });
  return attributes.size() != SplitOdbcString(endpoint.Display()).size();
}

std::string Side(std::string_view key, std::string_view variable, const std::string& url) {
  const Endpoint endpoint = ParseEndpoint(url, "");
  if (MayHoldSecret(endpoint)) {
    return fmt::format("# Set {0} to the URL of {1}, with its password.\n{2}: ${{{0}}}\n", variable,
                       Printable(endpoint.Display()), key);
  }
  // A relative path would start at the contract's folder, wherever that will be.
  return fmt::format("{}: {}\n", key, Scalar(endpoint.engine == Engine::kSqlite ? endpoint.Display() : url));
}

std::string Entry(const TableOutline& table) {
  const std::string key =
      table.key.empty() ? "no key, so whole rows are compared" : fmt::format("key: {}", fmt::join(table.key, ", "));
  std::vector<std::string> columns;
  columns.reserve(table.columns.size());
  for (const TableOutline::Column& column : table.columns) columns.push_back(Scalar(column.name));
  std::string entry = fmt::format("  # About {} rows; {}.{}\n", Grouped(table.estimated_rows), Printable(key),
                                  table.created ? " It will be created." : "");
  for (const std::string& notice : table.notices) entry += fmt::format("  # {}\n", Printable(notice));
  entry += fmt::format("  - table: {}\n", Scalar(table.source));
  if (table.has_zero_dates) entry += "    zeroDates: nullify  # the destination has no such dates\n";
  return entry + fmt::format("    # columns: [{}]\n", fmt::join(columns, ", "));
}

/// A rule that some column's values do not fit is left as a comment.
std::string TypeRules(const std::vector<TableOutline>& tables) {
  std::map<std::string, std::vector<std::string>> misfits;
  for (const TableOutline& table : tables) {
    for (const TableOutline::Column& column : table.columns) {
      if (column.rule_to.empty()) continue;
      auto& names = misfits[column.rule_from + ": " + column.rule_to];
      if (!column.fits_rule) names.push_back(Printable(table.source + "." + column.name));
    }
  }
  std::string rules;
  for (const auto& [rule, names] : misfits)
    rules += names.empty() ? fmt::format("  {}\n", rule)
                           : fmt::format("  # {} does not fit {}\n", rule, fmt::join(names, ", "));
  return rules.empty() ? ""
                       : "\n# For the columns that are created. The source's rows fit these today.\ntypes:\n" + rules;
}

}  // namespace

std::string DraftContract(const std::string& source_url, const std::string& dest_url,
                          const std::vector<TableOutline>& tables) {
  std::string draft = "# Preview with \"dbsync diff FILE\", and sync with \"dbsync run FILE\".\n";
  draft += Side("source", "SOURCE_URL", source_url) + Side("dest", "DEST_URL", dest_url) + "\ntables:\n";
  for (const TableOutline& table : tables) draft += Entry(table);
  if (tables.empty()) draft += "  - \"*\"\n";
  return draft.append(TypeRules(tables)).append(kOptionalKeys);
}

}  // namespace dbsync::cli
