#include "transfer/capture/cursor.h"

#include <fmt/format.h>

#include "core/text.h"
#include "transfer/capture/diff_classifier.h"
#include "transfer/capture/pass.h"
#include "transfer/capture/row_pipeline.h"
#include "transfer/capture/stored_state.h"
#include "transfer/model/calendar.h"
#include "transfer/ports/queries.h"

namespace dbsync::capture {
namespace {

constexpr std::int64_t kDefaultSeconds = 300;
constexpr std::int64_t kDefaultUnits = 1000;

/// Where no clock tells which rows are dated ahead, so many of the highest are taken to be.
constexpr std::int64_t kRowsAhead = 1000;
constexpr std::string_view kFormat = "2";

/// The moment that the clock of a zone with this offset shows now, as a value of a column of this kind.
Value ClockFace(std::chrono::hours offset, Kind kind) {
  constexpr std::chrono::sys_days kEpoch = std::chrono::year(2000) / 1 / 1;
  const std::int64_t micros =
      std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now() + offset - kEpoch).count() *
      kMicrosPerSecond;
  return kind == Kind::kDate ? Value::Of(kind, micros / kMicrosPerDay + 1) : Value::Of(kind, micros);
}

/// Lowers a moment or a number by the overlap. Other values stay.
Value WithOverlap(Value value, const Type& type, std::optional<std::int64_t> overlap) {
  if (value.kind == Kind::kText && type.dynamic) {
    // Such text sorts by its clock's face, whatever offset follows.
    const auto moment = ParseTimestamp(value.bytes.substr(0, std::string_view("2000-01-01 00:00:00").size()));
    if (moment)
      value = value.bytes.size() == 10 ? Value::Of(Kind::kDate, *moment / kMicrosPerDay)
                                       : Value::Of(Kind::kTimestamp, *moment);
  }
  if (Value whole = value; value.kind == Kind::kDecimal && LosslessCast().Fit(whole, {.kind = Kind::kInteger}))
    value = whole;
  const std::int64_t seconds = overlap.value_or(kDefaultSeconds);
  std::int64_t step = overlap.value_or(kDefaultUnits);
  if (value.kind == Kind::kTimestamp) step = seconds * kMicrosPerSecond;
  if (value.kind == Kind::kDate) step = (seconds + 86'399) / 86'400;
  if (value.integer > kMinusInfinity + step) value.integer = std::max(value.integer - step, type.min);
  return value;
}

/// Does the destination have these rows of the source? A transform may give another value each time, so its column
/// proves nothing.
bool AreCopied(const TableSides& table, RowBatch& rows) {
  RowPipeline(table).FromSource(rows);
  SpillSpace space(RowBatch::kFullBytes);
  Spool wanted(space);
  wanted.Add(rows);
  bool are_copied = true;
  DiffClassifier classifier(table, false, [&](const RowChange& change) {
    for (std::size_t i = 0; i < change.changed.size(); ++i)
      are_copied = are_copied && change.old_row && !(change.changed[i] && table.plan.source.columns[i].sql.empty());
  });
  LookUp(table, wanted, classifier);
  return are_copied;
}

}  // namespace

Cursor::Cursor(const TableSides& table, PoolSnapshot& snapshot, StateCache& cache, bool full)
    : plan_(table.plan),
      table_(table),
      snapshot_(snapshot),
      cache_(cache),
      column_(plan_.cursor->column),
      key_(KeyOf(plan_)) {
  // A column that is added must be filled in every row.
  if (full || plan_.create || !plan_.added.empty() || plan_.cursor->is_masked) return;
  // The format, then three literals or words, which hold no NUL.
  const std::string stored = cache.Load(key_).value_or("");
  const std::vector<std::string_view> parts = text::Split(stored, '\0');
  if (parts.size() != 4 || parts[0] != kFormat) return;
  bound_ = parts[1];
  waiting_ = parts[2];
  writers_ = parts[3];
}

std::string Cursor::Since(const std::string& bound) const { return table_.source.dialect().Range(column_, bound, ""); }

RowBatch Cursor::NthHighest(const std::vector<Column>& columns, const std::string& condition, std::int64_t skip) const {
  const Dialect& dialect = table_.source.dialect();
  const std::string sql = column_.sql.empty() ? dialect.Quote(plan_.source.alias) + "." + dialect.Quote(column_.name)
                                              : dialect.Sql(column_);
  const std::string select = dialect.Select(plan_.source, columns, AllOf({sql + " is not null", condition}));
  return Fetch(table_.source, select + " order by " + sql + " desc" + Dialect::OneRow(skip), columns);
}

bool Cursor::BoundHolds() const {
  if (!HasRows(table_.source, plan_.source, Since(bound_)) || !HasRows(table_.dest, plan_.dest)) return false;
  if (bound_.empty()) return true;
  // Of the rows that the window leaves out, the highest was copied last.
  RowBatch last = NthHighest(plan_.source.columns,
                             AllOf({plan_.shard_rows.source, table_.source.dialect().Range(column_, "", bound_)}), 0);
  return AreCopied(table_, last);
}

std::optional<std::string> Cursor::Ranked(const std::string& condition, std::int64_t skip) const {
  const Dialect& dialect = table_.source.dialect();
  const RowBatch rows = NthHighest({column_}, AllOf({Since(bound_), condition}), skip);
  if (rows.empty()) return std::nullopt;
  Buffer scratch;
  const Value value = dialect.Decode((*rows.begin()).Take(), column_.type, scratch);
  // A column that takes anything may hold numbers, which sort before every date.
  if (skip == 0 && column_.type.dynamic && value.kind != Kind::kText) return Ranked(condition, kRowsAhead);
  return dialect.LiteralIfFits(WithOverlap(value, column_.type, plan_.spec->cursor_overlap), column_.type);
}

std::optional<std::string> Cursor::NextBound() const {
  using std::chrono::hours;
  const Type& type = column_.type;
  if (type.kind != Kind::kTimestamp && type.kind != Kind::kDate) return Ranked("", kRowsAhead);
  const Dialect& dialect = table_.source.dialect();
  const auto clock = [&](hours offset) {
    return dialect.LiteralIfFits(ClockFace(offset, type.kind), type).value_or("");
  };
  if (type.zoned) return Ranked(dialect.Range(column_, "", clock(hours(0))), 0);
  // A time with no zone is surely past only once the last zone's clock has shown it.
  const std::string surely_past = clock(hours(-12));
  const auto recent = Ranked(dialect.Range(column_, surely_past, clock(hours(14))), kRowsAhead);
  return recent ? recent : Ranked(dialect.Range(column_, "", surely_past), 0);
}

/// Lets the waiting bound take effect if its writers have ended. One that `is_new` waits for those that are open now.
void Cursor::Settle(bool is_new) {
  if (waiting_.empty()) return;
  const SessionPool::Lease session = table_.source.Take();
  OpenWriters* open = snapshot_.Of(*session).open_writers();
  const std::string passed = table_.source.dialect().Range(column_, bound_, waiting_);
  table_.source.Labelled([&] {
    if (is_new) writers_ = open == nullptr ? "" : open->Encode();
    if (open == nullptr || open->HaveEnded(writers_, plan_.source, column_, passed))
      bound_ = std::exchange(waiting_, "");
  });
}

std::string Cursor::Window() {
  if (plan_.cursor->is_masked) return {};
  if (!(bound_.empty() && waiting_.empty()) && !BoundHolds()) {
    bound_.clear();
    waiting_.clear();
  }
  std::string window = Since(bound_);
  if (!window.empty() && column_.nullable) window += " or " + table_.source.dialect().Sql(column_) + " is null";
  Settle(false);
  if (const auto next = waiting_.empty() ? NextBound() : std::nullopt) {
    waiting_ = *next;
    Settle(true);
  }
  return window;
}

void Cursor::Remember() const {
  cache_.Stage(key_, std::string(kFormat) + '\0' + bound_ + '\0' + waiting_ + '\0' + writers_);
  if (!plan_.cursor->is_masked) return;
  // A run from before the masks has left one of the column's values.
  TablePlan clear = plan_;
  std::ranges::fill(clear.masks, nullptr);
  cache_.Stage(KeyOf(clear), "");
}

std::string Cursor::KeyOf(const TablePlan& plan) const {
  return StateKey(
      fmt::format("cursor 1 {} {} {}", column_.name, column_.type.name, plan.spec->cursor_overlap.value_or(-1)),
      {{table_.source, table_.dest, table_.tasks}, plan});
}

}  // namespace dbsync::capture
