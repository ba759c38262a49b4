#include "cli/differences.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "cli/console.h"
#include "core/text.h"
#include "service/records/job_json.h"

namespace dbsync::cli {
namespace {

using service::records::QuotedJson;
using Kind = Difference::Kind;
using Value = std::optional<std::string>;

struct Field {
  const std::string& column;
  const Value& value;
};

/// A difference as its key, and the other columns that differ as they are and as they will be.
struct Parts {
  std::vector<Field> key;
  std::vector<Field> before;
  std::vector<Field> after;
};

Parts Divide(const Difference& difference) {
  Parts parts;
  for (const Difference::Cell& cell : difference.cells) {
    const bool is_update = difference.kind == Kind::kUpdate;
    if (cell.is_key)
      parts.key.push_back({cell.column, difference.kind == Kind::kDelete ? cell.old_value : cell.new_value});
    if (is_update ? !cell.changed : cell.is_key) continue;
    if (difference.kind != Kind::kInsert) parts.before.push_back({cell.column, cell.old_value});
    if (difference.kind != Kind::kDelete) parts.after.push_back({cell.column, cell.new_value});
  }
  return parts;
}

std::string_view ChangeName(Kind kind) {
  if (kind == Kind::kInsert) return "insert";
  return kind == Kind::kUpdate ? "update" : "delete";
}

std::string JsonObject(const std::vector<Field>& fields) {
  std::string json = "{";
  for (const auto& [column, value] : fields) {
    json.append(json.size() == 1 ? "" : ",").append(QuotedJson(column)).append(":");
    json += value ? QuotedJson(*value) : "null";
  }
  return json + "}";
}

std::string CsvCell(std::string_view cell) { return '"' + text::ReplaceAll(cell, "\"", "\"\"") + '"'; }

/// Shows a few dozen bytes of `value`, which include the one at `focus`.
std::string Excerpt(const Value& value, std::size_t focus = 0) {
  constexpr std::size_t kShown = 48;
  if (!value) return "NULL";
  const auto boundary = [&value](std::size_t at) {
    while (at < value->size() && ContinuesCharacter((*value)[at])) ++at;
    return std::min(at, value->size());
  };
  const std::size_t first = focus < kShown ? 0 : boundary(focus - kShown / 2);
  const std::size_t last = boundary(first + kShown);
  const std::string shown =
      (first > 0 ? "..." : "") + value->substr(first, last - first) + (last < value->size() ? "..." : "");
  return text::ToNumber(shown) ? shown : "'" + shown + "'";
}

std::string DescribeChange(const Field& before, const Field& after) {
  std::size_t focus = 0;
  if (before.value && after.value) {
    const std::string& old_text = *before.value;
    focus = static_cast<std::size_t>(
        std::mismatch(old_text.begin(), old_text.end(), after.value->begin(), after.value->end()).first -
        old_text.begin());
  }
  return fmt::format("{} {} -> {}", before.column, Excerpt(before.value, focus), Excerpt(after.value, focus));
}

/// The first few of `phrases`.
std::string Abridge(std::vector<std::string> phrases) {
  constexpr std::size_t kShown = 8;
  if (const std::size_t count = phrases.size(); count > kShown) {
    phrases.resize(kShown);
    phrases.push_back(fmt::format("and {} more", count - kShown));
  }
  return fmt::to_string(fmt::join(phrases, ", "));
}

std::vector<std::string> Describe(const std::vector<Field>& fields, std::string_view between) {
  std::vector<std::string> phrases;
  phrases.reserve(fields.size());
  for (const auto& [column, value] : fields) phrases.push_back(fmt::format("{}{}{}", column, between, Excerpt(value)));
  return phrases;
}

}  // namespace

std::string DifferenceText(const Difference& difference) {
  const Parts parts = Divide(difference);
  std::vector<std::string> values;
  if (difference.kind == Kind::kUpdate) {
    for (std::size_t i = 0; i < parts.before.size(); ++i)
      values.push_back(DescribeChange(parts.before[i], parts.after[i]));
  } else {
    values = Describe(difference.kind == Kind::kInsert ? parts.after : parts.before, " ");
  }
  std::string line = fmt::format("{} {}", ChangeName(difference.kind), difference.table);
  if (!parts.key.empty()) line += " " + Abridge(Describe(parts.key, " = "));
  if (!values.empty()) line += ": " + Abridge(std::move(values));
  return Printable(line) + "\n";
}

std::string DifferenceJson(const Difference& difference) {
  const Parts parts = Divide(difference);
  return fmt::format("{{\"Table\":{},\"Change\":\"{}\",\"Key\":{},\"Old\":{},\"New\":{}}}\n",
                     QuotedJson(difference.table), ChangeName(difference.kind), JsonObject(parts.key),
                     JsonObject(parts.before), JsonObject(parts.after));
}

std::string DifferenceCsv(const Difference& difference) {
  const Parts parts = Divide(difference);
  // An apostrophe keeps a spreadsheet from reading a name as a formula or a number.
  const bool looks_active = difference.table.find_first_of("=+-@0123456789 \t\r\n") == 0;
  return fmt::format("{},{},{},{},{}\r\n", CsvCell((looks_active ? "'" : "") + difference.table),
                     ChangeName(difference.kind), CsvCell(JsonObject(parts.key)), CsvCell(JsonObject(parts.before)),
                     CsvCell(JsonObject(parts.after)));
}

}  // namespace dbsync::cli
