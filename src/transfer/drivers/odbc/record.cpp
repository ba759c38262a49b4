#include "transfer/drivers/odbc/record.h"

#include "transfer/drivers/odbc/spelling.h"

namespace dbsync::drivers::odbc {
namespace {

/// Takes a field from after its opening quote. Quotes and backslashes in it are doubled.
std::string_view TakeQuoted(std::string_view& record, Buffer& scratch) {
  scratch.Clear();
  for (;;) {
    const auto* mark = std::ranges::find_if(record, [](char c) { return c == '"' || c == '\\'; });
    if (record.end() - mark < 2) ThrowMalformed();
    const bool is_doubled = mark[0] == mark[1];
    scratch.Append({record.begin(), mark + (is_doubled ? 1 : 0)});
    record = {mark + (is_doubled ? 2 : 1), record.end()};
    if (!is_doubled) return scratch.view();
  }
}

/// Takes a field whose value is "\\x00ff".
std::string_view TakeBytes(std::string_view& record, Buffer& scratch) {
  constexpr std::string_view kStart = R"("\\x)";
  const std::size_t end = record.find('"', 1);
  if (!record.starts_with(kStart) || end == std::string_view::npos) ThrowMalformed();
  scratch.Clear();
  AppendFromHex(record.substr(kStart.size(), end - kStart.size()), scratch);
  record.remove_prefix(end + 1);
  return scratch.view();
}

}  // namespace

std::string SelectRecords(const std::string& sql) {
  return "select (dbsync_row.*)::text from (" + sql + ") dbsync_row";
}

Cell TakeField(std::string_view& record, const Type& type, Buffer& scratch) {
  if (record.size() < 2 || (record.front() != '(' && record.front() != ',')) ThrowMalformed();
  record.remove_prefix(1);
  if (record.front() == ',' || record.front() == ')') return std::nullopt;
  if (type.kind == Kind::kBytes) return TakeBytes(record, scratch);
  if (record.front() == '"') {
    record.remove_prefix(1);
    return TakeQuoted(record, scratch);
  }
  const std::string_view field = record.substr(0, std::min(record.find(','), record.size() - 1));
  record.remove_prefix(field.size());
  return type.kind != Kind::kBool ? field : field == "t" ? "1" : "0";
}

}  // namespace dbsync::drivers::odbc
