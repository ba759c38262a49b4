#include "core/parser/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include "core/text.h"

namespace dbsync::parser {
namespace {

constexpr std::int64_t kLargestCount = 1'000'000'000'000'000;

Mode ReadMode(const Node& node) { return static_cast<Mode>(node.Choice({"mirror", "upsert", "append"})); }

SchemaChanges ReadSchemaChanges(const Node& node) { return static_cast<SchemaChanges>(node.Choice({"add", "fail"})); }

Cascades ReadCascades(const Node& node) { return static_cast<Cascades>(node.Choice({"fail", "allow"})); }

std::string ReadFilter(const Node& node) {
  std::string sql = node.Sql();
  if (sql.empty()) node.Fail("the condition is empty, which would mean all rows", "If that is meant, write null.");
  return sql;
}

std::int64_t ReadOverlap(const Node& node) {
  if (text::ToNumber(node.Text())) return node.Integer(0, kLargestCount);
  return std::chrono::ceil<std::chrono::seconds>(node.Duration()).count();
}

std::map<std::string, std::string> ReadTransform(const Node& node) {
  std::map<std::string, std::string> transform;
  for (const Node& entry : node.Entries()) {
    transform[entry.key] = entry.IsNull() ? "NULL" : entry.Sql();
    if (transform[entry.key].empty()) entry.Fail("the SQL expression is empty");
  }
  return transform;
}

Mask ReadMask(const Node& node) {
  if (node.IsNull()) return {};
  constexpr std::array kKinds = {Mask::Kind::kNull, Mask::Kind::kHash, Mask::Kind::kEmail, Mask::Kind::kKeep};
  if (node.kind != Node::Kind::kMap) return {.kind = kKinds.at(node.Choice({"null", "hash", "email", "keep"}))};
  Fields fields(node);
  const Node* value = fields.Find("value");
  fields.Finish(nullptr);
  if (value == nullptr) node.Fail("expected null, hash, email, keep or {value: ...}");
  return value->IsNull() ? Mask{} : Mask{.kind = Mask::Kind::kValue, .value = value->Text()};
}

/// A table's masks add to the contract's, so that naming one more column never exposes the others.
void ReadMasks(Fields& fields, TableSpec& spec) {
  const Node* node = fields.Find("mask");
  if (node == nullptr) return;
  if (node->Entries().empty()) spec.mask.clear();
  for (const Node& entry : node->Entries()) {
    spec.mask[entry.key] = ReadMask(entry);
    spec.own_masks.insert(entry.key);
  }
}

/// A table's excluded columns add to the contract's too.
void ReadExcludedColumns(Fields& fields, TableSpec& spec) {
  const Node* node = fields.Find("excludeColumns");
  if (node == nullptr) return;
  if (node->IsNull() || node->Items().empty()) return spec.exclude_columns.clear();
  for (const std::string& name : node->Names()) {
    spec.exclude_columns.push_back(name);
    spec.own_excludes.insert(name);
  }
}

/// The name of a type goes into statements as it is, so it has nothing that could end it.
std::string ReadTypeName(const Node& node) {
  std::string name(text::Trim(node.Name()));
  std::string bare = name;
  std::erase_if(bare, [](char letter) { return std::string_view(" (),.[]\"").find(letter) != std::string_view::npos; });
  if (!text::IsWord(bare) || std::ranges::count(name, '(') != std::ranges::count(name, ')') ||
      std::ranges::count(name, '(') > 1 || name.find(')') < name.find('(') || std::ranges::count(name, '"') % 2 != 0 ||
      (name.find(',') != std::string::npos && (name.find(',') < name.find('(') || name.rfind(',') > name.find(')'))))
    node.Fail("expected the name of a type, such as bigint or numeric(12,2)",
              "Inside { }, put quotes around one that has a comma.");
  return name;
}

/// A table's rules add to the contract's. `null` removes one, or all.
void ReadRules(Fields& fields, std::string_view key, std::map<std::string, std::string>& rules,
               const std::function<std::string(const Node&)>& read) {
  const Node* node = fields.Find(key);
  if (node == nullptr) return;
  if (node->IsNull() || node->Entries().empty()) return rules.clear();
  for (const Node& entry : node->Entries()) {
    std::erase_if(rules, [&](const auto& rule) { return text::Lower(rule.first) == text::Lower(entry.key); });
    if (!entry.IsNull()) rules[entry.key] = read(entry);
  }
}

void ReadSchemaRules(Fields& fields, TableSpec& spec) {
  fields.Read("destSchema", spec.dest_schema, &Node::Name);
  fields.Read("names", spec.names, [](const Node& node) {
    return static_cast<NameStyle>(node.Choice({"keep", "lower", "snake"}));
  });
  ReadRules(fields, "rename", spec.rename, &Node::Name);
  ReadRules(fields, "types", spec.types, ReadTypeName);
  ReadRules(fields, "columnTypes", spec.column_types, ReadTypeName);
  fields.Read("zeroDates", spec.zero_dates, [](const Node& node) {
    return static_cast<ZeroDates>(node.Choice({"fail", "nullify"}));
  });
  fields.Read("triggers", spec.triggers, [](const Node& node) {
    return static_cast<Triggers>(node.Choice({"fire", "skip"}));
  });
}

void ReadTableKeys(Fields& fields, TableSpec& spec) {
  fields.Read("destTable", spec.dest_table, &Node::Name);
  fields.Read("from", spec.query, &Node::Sql);
  fields.Read("idColumns", spec.id_columns, &Node::Names);
  fields.Read("columns", spec.columns, &Node::Names);
  if (const Node* list = fields.Get("columns"); list != nullptr && spec.columns.empty() && !spec.columns_from_dest)
    list->Fail("no column is listed, which would mean all", "If that is meant, write null.");
  ReadExcludedColumns(fields, spec);
  fields.Read("where", spec.where, ReadFilter);
  fields.Read("destWhere", spec.dest_where, &Node::Sql);
  fields.Read("mode", spec.mode, ReadMode);
  fields.Read("cursor", spec.cursor, &Node::Text);
  fields.Read("cursorOverlap", spec.cursor_overlap, ReadOverlap);
  fields.Read("allowEmptySource", spec.allow_empty_source, &Node::Flag);
  fields.Read("maxDeletes", spec.max_deletes, ReadDeleteLimit);
  fields.Read("schemaChanges", spec.schema_changes, ReadSchemaChanges);
  fields.Read("cascades", spec.cascades, ReadCascades);
  fields.Read("transform", spec.transform, ReadTransform);
  ReadMasks(fields, spec);
  ReadSchemaRules(fields, spec);

  // viant/dbsync's contracts write 0 for "choose".
  Fields& chunk = fields.Section("chunk");
  chunk.Read("size", spec.chunk_size, [](const Node& node) { return node.Integer(0, kLargestCount); });
  chunk.Read("threads", spec.threads, [](const Node& node) { return static_cast<int>(node.Integer(0, kMostThreads)); });
  if (spec.chunk_size == 0) spec.chunk_size.reset();
  if (spec.threads == 0) spec.threads.reset();

  Fields& partition = fields.Section("partition", "columns");
  if (partition.node().IsNull() && fields.Find("partition") != nullptr) spec.partition = {};
  partition.Read("columns", spec.partition.columns, &Node::Names);
}

/// Resolves the names of one table, of which `spec.table` may be missing.
TableSpec Named(TableSpec spec, const Node& place) {
  const bool is_pattern = spec.table.find_first_of("*?") != std::string::npos;
  if (!spec.query.empty()) {
    if (!spec.dest_table.empty()) spec.table = std::exchange(spec.dest_table, "");
    if (spec.table.empty() || is_pattern) place.Fail("a query needs a table to fill", "Name it with the key table.");
  }
  if (spec.table.empty()) place.Fail("the source's table is not named", "Add the key table.");
  return spec;
}

std::vector<TableSpec> ReadList(Fields& root, const Node& list, const TableSpec& defaults) {
  if (list.IsNull() || list.Items().empty()) list.Fail("no table is listed", "Leave the key out to sync all tables.");
  if (list.Items().size() > 1 && (!defaults.query.empty() || !defaults.dest_table.empty())) {
    list.Fail("several tables cannot share one query or destination table", "Move from or destTable into an entry.");
  }
  std::vector<TableSpec> tables;
  for (const Node* item : list.Items()) {
    Fields& fields = root.Item(*item, "table");
    TableSpec spec = defaults;
    fields.Read("table", spec.table, &Node::Name);
    ReadTableKeys(fields, spec);
    for (const std::string_view key : fields.Given()) spec.own_keys.emplace(key);
    if (spec.table.empty()) fields.Finish(nullptr);  // A mistyped key is the likelier cause.
    tables.push_back(Named(std::move(spec), *item));
  }
  return tables;
}

/// Bounds the memory that copying the top-level keys into every table takes.
void LimitSize(const Node& root, const Node& list) {
  constexpr std::size_t kMostBytes = std::size_t{32} << 20U;
  std::size_t bytes = 0;
  for (std::vector<const Node*> pending{&root}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (node == &list) continue;
    bytes += sizeof(Node) + node->key.size() + node->text.size();
    for (const Node& child : node->children) pending.push_back(&child);
  }
  if (bytes * list.children.size() > kMostBytes) {
    list.Fail("too many tables for a contract of this size", "Use patterns, or split the contract.");
  }
}

}  // namespace

DeleteLimit ReadDeleteLimit(const Node& node) {
  const std::string written(text::Trim(node.Text()));
  if (!written.ends_with('%')) return {.amount = static_cast<double>(node.Integer(0, kLargestCount))};
  const double share = text::ToNumber(text::Trim(written.substr(0, written.size() - 1))).value_or(-1);
  if (share < 0 || share > 100) node.Fail("expected a percentage from 0% to 100%, or a count of rows");
  return {.amount = share, .is_percent = true};
}

std::vector<TableSpec> ReadTables(Fields& root, TableSpec defaults) {
  Fields& source = root.Section("source", "url");
  Fields& dest = root.Section("dest", "url");
  const Node* table = root.Find("table");
  const Node* list = root.Find("tables");
  const Node* source_table = source.GetText("table");
  ReadTableKeys(root, defaults);
  defaults.own_masks.clear();
  defaults.own_excludes.clear();
  source.Read("from", defaults.query, &Node::Sql);
  dest.Read("table", defaults.dest_table, &Node::Text);

  if (list != nullptr) {
    if (table != nullptr || source_table != nullptr) list->Fail("table and tables are both given", "Keep one of them.");
    LimitSize(root.node(), *list);
    return ReadList(root, *list, defaults);
  }
  // An empty name must not come to mean all tables, but it is harmless beside the source's own.
  if (table != nullptr)
    defaults.table = source_table == nullptr || !table->children.empty() ? table->Name() : table->text;
  if (source_table != nullptr) {
    // The common name then stands for the destination alone.
    if (defaults.dest_table.empty()) defaults.dest_table = defaults.table;
    defaults.table = source_table->text;
  }
  if (defaults.table.empty() && defaults.query.empty()) {
    defaults.table = defaults.dest_table.empty() ? "*" : defaults.dest_table;
  }
  return {Named(std::move(defaults), root.node())};
}

}  // namespace dbsync::parser
