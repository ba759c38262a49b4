#include "transfer/plan/partitions.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "transfer/plan/columns.h"

namespace dbsync::plan {
namespace {

constexpr std::size_t kMostPartitions = 100'000;

using Tuple = std::vector<std::string>;

RowBatch ReadPartitions(SessionPool& pool, const std::string& sql, const std::vector<Column>& columns) {
  RowBatch rows;
  pool.Labelled([&] {
    ForEachRow(*pool.Take()->Read(sql, columns), [&](Row row) {
      rows.Add(row);
      if (rows.size() <= kMostPartitions) return;
      throw Error(ErrorKind::kData, fmt::format("there are more than {} partitions", kMostPartitions),
                  "Partition by coarser columns.");
    });
  });
  return rows;
}

std::vector<Column> PartitionColumns(const TablePlan& plan, const Scope& scope, SessionPool& pool) {
  const auto& pseudo = &scope == &plan.source ? plan.spec->source_pseudo_columns : plan.spec->dest_pseudo_columns;
  std::vector<Column> columns;
  for (const std::string& name : plan.spec->partition.columns)
    columns.push_back(ResolveColumn(
        scope, pseudo, &scope == &plan.source || pseudo.contains(name) ? name : plan.DestName(name), pool));
  return columns;
}

/// The row's values as literals of other columns; nullopt if one cannot occur there.
std::optional<Tuple> Translate(Row row, const std::vector<Column>& read, const Dialect& from,
                               const std::vector<Column>& columns, const Dialect& to) {
  Tuple tuple;
  Buffer scratch;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto literal = to.LiteralIfFits(from.Decode(row.Take(), read[i].type, scratch), columns[i].type);
    if (!literal) return std::nullopt;
    tuple.push_back(*literal);
  }
  return tuple;
}

/// The partitions that one side's query gives.
class PartitionList {
 public:
  PartitionList(const std::string& query, const std::vector<std::string>& names, SessionPool& pool)
      : dialect_(pool.dialect()) {
    if (query.empty()) return;
    const Scope scope{.table = DescribeQuery(query, pool), .alias = "t"};
    for (const std::string& name : names) {
      const std::size_t position = FindColumn(scope.table.columns, name).value_or(columns_.size());
      if (position >= scope.table.columns.size())
        throw Error(ErrorKind::kData, "the query that lists partitions has no column " + name);
      columns_.push_back(scope.table.columns[position]);
    }
    rows_ = ReadPartitions(
        pool, "select distinct" + dialect_.Select(scope, columns_, "").substr(std::string_view("select").size()),
        columns_);
  }

  void AddTo(std::vector<Tuple>& tuples, const std::vector<Column>& columns, const Dialect& dialect) const {
    for (const Row row : rows_) {
      if (auto tuple = Translate(row, columns_, dialect_, columns, dialect)) tuples.push_back(std::move(*tuple));
    }
  }

  bool empty() const { return rows_.empty(); }

 private:
  const Dialect& dialect_;
  std::vector<Column> columns_;
  RowBatch rows_;
};

}  // namespace

void NarrowToListedPartitions(TablePlan& plan, SessionPool& source, SessionPool& dest) {
  const Partitioning& partition = plan.spec->partition;
  const std::vector<Column> source_columns = PartitionColumns(plan, plan.source, source);
  if (partition.source_query.empty()) return;
  const PartitionList wanted(partition.source_query, partition.columns, source);
  const PartitionList present(plan.create ? "" : partition.dest_query, partition.columns, dest);
  if (wanted.empty() && present.empty())
    throw Error(ErrorKind::kData, "the queries that list partitions return no rows");
  plan.allow_empty_source = plan.allow_empty_source || wanted.empty();

  std::vector<Tuple> tuples;
  wanted.AddTo(tuples, source_columns, source.dialect());
  plan.source.filter = AllOf({plan.source.filter, source.dialect().OneOf(source_columns, tuples)});
  if (plan.create) return;
  const std::vector<Column> dest_columns = PartitionColumns(plan, plan.dest, dest);
  tuples.clear();
  wanted.AddTo(tuples, dest_columns, dest.dialect());
  present.AddTo(tuples, dest_columns, dest.dialect());
  plan.dest.filter = AllOf({plan.dest.filter, dest.dialect().OneOf(dest_columns, tuples)});
}

std::string NewKeysOnly(const TablePlan& plan, SessionPool& source, SessionPool& dest) {
  const Dialect& dialect = source.dialect();
  std::vector<Column> read = PartitionColumns(plan, plan.dest, dest);
  const std::vector<Column> groups = PartitionColumns(plan, plan.source, source);
  Column highest = plan.dest.columns.front();
  highest.sql = "max(" + dest.dialect().Sql(highest) + ")";
  const RowBatch rows = ReadGroups(dest, plan.dest, read, highest, "");
  read.push_back(highest);
  std::vector<Column> columns = groups;
  columns.push_back(plan.source.columns.front());
  std::string cases;
  for (const Row row : rows) {
    auto tuple = Translate(row, read, dest.dialect(), columns, dialect);
    if (!tuple || tuple->back() == "NULL") continue;
    std::string above = dialect.Sql(columns.back()) + " > " + tuple->back();
    if (groups.empty()) return above;
    tuple->pop_back();
    cases += fmt::format(" when {} then case when {} then 1 else 0 end", dialect.OneOf(groups, {*tuple}), above);
  }
  return cases.empty() ? "" : "case" + cases + " else 1 end = 1";
}

RowBatch ReadGroups(SessionPool& pool, const Scope& scope, const std::vector<Column>& groups, const Column& aggregate,
                    const std::string& condition) {
  const Dialect& dialect = pool.dialect();
  std::vector<Column> columns = groups;
  columns.push_back(aggregate);
  const std::string keys =
      Join(groups, ", ", [&](const Column& column) { return dialect.Readable(dialect.Sql(column), column.type); });
  return ReadPartitions(pool, dialect.Select(scope, columns, condition) + (groups.empty() ? "" : " group by " + keys),
                        columns);
}

}  // namespace dbsync::plan
