#include "transfer/memory/query.h"

#include <algorithm>
#include <variant>

#include "core/error.h"
#include "core/strings.h"

namespace dbsync::drivers::memory {
namespace {

using Scalar = std::variant<std::monostate, std::int64_t, std::string>;
using Expression = std::function<Scalar(std::size_t row)>;

Scalar Truth(bool holds) { return std::int64_t{holds ? 1 : 0}; }

class Query {
 public:
  Query(std::string_view sql, const Tables& tables, const SlotOf& slot_of) : rest_(sql), slot_of_(slot_of) {
    const std::size_t name = sql.find(" from \"") + std::string_view(" from \"").size();
    table_ = &tables.at(std::string(sql.substr(name, sql.find('"', name) - name)));
  }

  RowBatch Run() {
    Expect("select");
    std::vector<Expression> columns;
    for (bool more = !Accept("(count(*)\n)"); more; more = Accept(",")) columns.push_back(Operand());
    Expect("from");
    for (int name = 0; name < 2; ++name) Quoted('"');
    const std::vector<std::size_t> rows = ChooseRows();
    RowBatch batch;
    if (columns.empty()) Add({[&](std::size_t /*row*/) { return Scalar(std::ssize(rows)); }}, 0, batch);
    for (const std::size_t row : columns.empty() ? std::vector<std::size_t>() : rows) Add(columns, row, batch);
    return batch;
  }

 private:
  static void Add(const std::vector<Expression>& columns, std::size_t row, RowBatch& batch) {
    batch.BeginRow();
    for (const Expression& column : columns) {
      Scalar value = column(row);
      if (const auto* number = std::get_if<std::int64_t>(&value)) value = std::to_string(*number);
      batch.AddCell(value == Scalar() ? Cell() : std::get<std::string>(value));
    }
    batch.EndRow();
  }

  std::vector<std::size_t> ChooseRows() {
    const Expression condition = Accept("where") ? Either() : nullptr;
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < table_->rows.size(); ++row) {
      if (!condition || condition(row) == Truth(true)) rows.push_back(row);
    }
    if (Accept("order by")) {
      const Expression key = Operand();
      std::ranges::sort(rows, [&](std::size_t one, std::size_t other) { return key(one) < key(other); });
      if (Accept("desc")) std::ranges::reverse(rows);
    }
    if (Accept("limit 1 offset")) {
      const auto skip = static_cast<std::size_t>(Number());
      rows = skip < rows.size() ? std::vector{rows[skip]} : std::vector<std::size_t>();
    }
    if (!text::Trim(rest_).empty()) Fail();
    return rows;
  }

  Expression Either() {
    Expression left = Both();
    if (!Accept("or ")) return left;
    return [left, right = Either()](std::size_t row) { return std::max(left(row), right(row)); };
  }

  Expression Both() {
    Expression left = Test();
    if (!Accept("and ")) return left;
    return [left, right = Both()](std::size_t row) { return std::min(left(row), right(row)); };
  }

  Expression Test() {
    Expression left = Operand();
    if (Accept("%")) left = [left, n = Number()](std::size_t row) { return std::get<std::int64_t>(left(row)) % n; };
    if (Accept("is null")) return [left](std::size_t row) { return Truth(left(row) == Scalar()); };
    if (Accept("is not null")) return [left](std::size_t row) { return Truth(left(row) != Scalar()); };
    if (Accept("in (")) {
      std::set<Scalar> choices;
      for (bool more = true; more; more = Accept(",")) choices.insert(Operand()(0));
      Expect(")");
      return [left, choices](std::size_t row) { return Truth(choices.contains(left(row))); };
    }
    const bool less = Accept("<");
    const bool greater = Accept(">");
    const bool equal = Accept("=");
    if (!less && !greater && !equal) return left;
    return [=, right = Operand()](std::size_t row) {
      const Scalar one = left(row);
      const Scalar other = right(row);
      return Truth(one != Scalar() && other != Scalar() && (one < other ? less : one == other ? equal : greater));
    };
  }

  Expression Operand() {
    if (Accept("slot(")) {
      const std::int64_t hashing = Number();
      Expect(")");
      return [this, hashing](std::size_t row) { return slot_of_(hashing, *table_, row); };
    }
    if (Accept("(")) {
      Expression inner = Either();
      Expect(")");
      return inner;
    }
    if (Accept("NULL")) return [](std::size_t /*row*/) { return Scalar(); };
    if (rest_.starts_with('"')) return ColumnValue();
    return [value = rest_.starts_with('\'') ? Scalar(Quoted('\'')) : Number()](std::size_t /*row*/) { return value; };
  }

  Expression ColumnValue() {
    std::string name = Quoted('"');
    if (Accept(".")) name = Quoted('"');
    const std::size_t position = FindColumn(table_->definition.columns, name).value();
    return [this, position](std::size_t row) -> Scalar {
      const std::optional<std::string>& cell = table_->rows[row][position];
      if (!cell) return {};
      return table_->definition.columns[position].type.kind == Kind::kInteger ? Scalar(text::ToInteger(*cell).value())
                                                                              : *cell;
    };
  }

  std::string Quoted(char quote) {
    Expect({&quote, 1});
    std::string inner(rest_.substr(0, rest_.find(quote)));
    rest_.remove_prefix(inner.size() + 1);
    return inner;
  }

  std::int64_t Number() {
    Accept("");
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("-0123456789"));
    if (digits.empty()) Fail();
    rest_.remove_prefix(digits.size());
    return text::ToInteger(digits).value();
  }

  bool Accept(std::string_view word) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \n"), rest_.size()));
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void Expect(std::string_view word) {
    if (!Accept(word)) Fail();
  }

  [[noreturn]] void Fail() const { throw Error(ErrorKind::kData, "syntax error at " + std::string(rest_)); }

  std::string_view rest_;
  const SlotOf& slot_of_;
  const StoredTable* table_;
};

}  // namespace

RowBatch RunQuery(const std::string& sql, const Tables& tables, const SlotOf& slot_of) {
  return Query(sql, tables, slot_of).Run();
}

}  // namespace dbsync::drivers::memory
