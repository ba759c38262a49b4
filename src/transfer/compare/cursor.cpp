#include "transfer/compare/cursor.h"

#include <fmt/format.h>

#include <chrono>

#include "core/error.h"
#include "transfer/compare/memory_key.h"
#include "transfer/plan/columns.h"
#include "transfer/values/calendar.h"
#include "transfer/values/fit.h"

namespace dbsync {
namespace {

constexpr std::int64_t kDefaultSeconds = 300;
constexpr std::int64_t kDefaultUnits = 1000;

/// The latest moment that any zone's clock shows now. A row dated beyond must not move the cursor past all others.
Value LatestClock() {
  constexpr std::chrono::sys_days kEpoch = std::chrono::year(2000) / 1 / 1;
  const auto latest = std::chrono::system_clock::now() + std::chrono::hours(15) - kEpoch;
  return Value::Of(Kind::kTimestamp, std::chrono::floor<std::chrono::seconds>(latest).count() * kMicrosPerSecond);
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
  if (Value whole = value; value.kind == Kind::kDecimal && Fitter().Fit(whole, {.kind = Kind::kInteger})) value = whole;
  const std::int64_t seconds = overlap.value_or(kDefaultSeconds);
  std::int64_t step = overlap.value_or(kDefaultUnits);
  if (value.kind == Kind::kTimestamp) step = seconds * kMicrosPerSecond;
  if (value.kind == Kind::kDate) step = (seconds + 86'399) / 86'400;
  if (value.integer > kMinusInfinity + step) value.integer = std::max(value.integer - step, type.min);
  return value;
}

}  // namespace

Cursor::Cursor(const TablePlan& plan, const RunContext& context)
    : plan_(plan),
      context_(context),
      column_(ResolveColumn(plan.source, plan.spec->source_pseudo_columns, plan.spec->cursor, context.source)),
      key_(MemoryKey(
          fmt::format("cursor 1 {} {} {}", column_.name, column_.type.name, plan.spec->cursor_overlap.value_or(-1)),
          plan, context)) {
  if (plan.key_size() == 0)
    throw Error(ErrorKind::kData, "a cursor needs a key, to tell a changed row from a new one", "Set idColumns.");
  if (context.options.memory == nullptr || context.options.full || plan.create) return;
  // Three literals or words, which hold no NUL.
  const std::string stored = context.options.memory->Load(key_).value_or("");
  if (std::count(stored.begin(), stored.end(), '\0') != 2) return;
  bound_ = stored.substr(0, stored.find('\0'));
  waiting_ = stored.substr(bound_.size() + 1, stored.rfind('\0') - bound_.size() - 1);
  writers_ = stored.substr(stored.rfind('\0') + 1);
}

std::string Cursor::Since(const std::string& bound) const {
  return context_.source.dialect().Range(column_, bound, "");
}

std::optional<std::string> Cursor::NextBound(const std::string& bound) const {
  const Dialect& dialect = context_.source.dialect();
  Column highest = column_;
  highest.sql = "max(" + dialect.Sql(column_) + ")";
  const bool is_moment = column_.type.kind == Kind::kTimestamp || column_.type.kind == Kind::kDate;
  Value limit = LatestClock();
  if (column_.type.kind == Kind::kDate) limit = Value::Of(Kind::kDate, limit.integer / kMicrosPerDay + 1);
  const std::string condition =
      dialect.Range(column_, bound, is_moment ? dialect.LiteralIfFits(limit, column_.type).value_or("") : "");
  const RowBatch rows = context_.source.Fetch(dialect.Select(plan_.source, {highest}, condition), {highest});
  Buffer scratch;
  const Value value = dialect.Decode((*rows.begin()).Take(), column_.type, scratch);
  if (value.kind == Kind::kNull) return std::nullopt;
  return dialect.LiteralIfFits(WithOverlap(value, column_.type, plan_.spec->cursor_overlap), column_.type)
      .value_or(bound);
}

void Cursor::Settle() {
  if (waiting_.empty()) return;
  const std::string passed = context_.source.dialect().Range(column_, bound_, waiting_);
  if (context_.source.Labelled(
          [&] { return context_.source.Take()->HaveEnded(writers_, plan_.source, column_, passed); })) {
    bound_ = std::exchange(waiting_, "");
  }
}

std::string Cursor::Window() {
  auto next = NextBound(bound_);
  // An emptied destination, or a source that has gone back, is not what the bound was true of.
  if (!(bound_.empty() && waiting_.empty()) && (!next || !HasRows(context_.dest, plan_.dest))) {
    bound_.clear();
    waiting_.clear();
    next = NextBound("");
  }
  std::string window = Since(bound_);
  if (!window.empty() && column_.nullable) window += " or " + context_.source.dialect().Sql(column_) + " is null";
  Settle();
  if (waiting_.empty() && next) {
    waiting_ = *next;
    writers_ = context_.source.Labelled([&] { return context_.source.Take()->OpenWriters(); });
    Settle();
  }
  return window;
}

std::pair<std::string, std::string> Cursor::Close() const { return {key_, bound_ + '\0' + waiting_ + '\0' + writers_}; }

bool HasRows(SessionPool& pool, const Scope& scope) {
  const std::vector<Column> first = {scope.columns.front()};
  return !pool.Fetch(pool.dialect().Select(scope, first, "") + pool.dialect().OneRow(0), first).empty();
}

}  // namespace dbsync
