#include "transfer/convert/row_converter.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "transfer/convert/mask.h"
#include "transfer/convert/messages.h"
#include "transfer/model/calendar.h"
#include "transfer/model/failures.h"
#include "transfer/model/text.h"

namespace dbsync::convert {

RowConverter::RowConverter(const TableSides& table)
    : plan_(table.plan),
      table_(table),
      from_(table.source.dialect().traits().codec),
      to_(table.dest.dialect().traits().codec) {
  for (std::size_t i = 0; i < plan_.masks.size(); ++i) {
    const Column& source = plan_.source.columns[i];
    const Column& dest = plan_.dest.columns[i];
    Step& step = steps_.emplace_back(Step{&source.type, &dest.type, dest.type, plan_.masks[i]});
    step.raw = source.type == dest.type && !source.type.dynamic && step.mask == nullptr;
    step.required = i < plan_.key_size() || !dest.nullable;
    const bool is_valid_json = source.type.kind == Kind::kJson && !source.type.dynamic && step.mask == nullptr;
    if (is_valid_json && dest.type.kind == Kind::kJson && !dest.type.normalised) step.fit.kind = Kind::kText;
    step.nullifies = plan_.Nullifies(source);
    step.is_set = source.is_set && step.mask == nullptr;
    identity_ = identity_ && !step.nullifies && step.raw && !(step.required && source.nullable);
  }
}

void RowConverter::Convert(const RowBatch& rows, RowBatch& out) {
  out.Clear();
  for (const Row row : rows) {
    out.BeginRow();
    Row rest = row;
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      if (!ConvertCell(i, rest.Take(), out)) Refuse(row, i);
    }
    out.EndRow();
  }
}

Cell RowConverter::Nullified(const Step& step, Cell cell) {
  if (!step.nullifies || !cell) return cell;
  decoded_.Clear();
  const Value value = from_.decode(*cell, *step.from, decoded_);
  return value.kind == Kind::kText && IsZeroDate(value.bytes) ? std::nullopt : cell;
}

Value RowConverter::Arriving(const Step& step, Cell cell) {
  decoded_.Clear();
  Value value = cell ? from_.decode(*cell, *step.from, decoded_) : Value();
  value.is_list = step.is_set;
  return step.mask == nullptr ? value : ApplyMask(*step.mask, plan_.mask_key, value, masked_);
}

bool RowConverter::ConvertCell(std::size_t column, Cell cell, RowBatch& out) {
  const Step& step = steps_[column];
  if (step.nullifies) [[unlikely]]
    cell = Nullified(step, cell);
  if (step.raw) {
    out.AddCell(cell);
    return cell || !step.required;
  }
  Value value = Arriving(step, cell);
  if (value.kind == Kind::kNull) {
    out.AddCell(std::nullopt);
    return !step.required;
  }
  if (!caster_.Fit(value, step.fit) || !to_.encode(value, *step.to, out.BeginCell())) return false;
  out.EndCell();
  return true;
}

bool RowConverter::AreEquivalent(std::size_t column, Cell first, Cell second) {
  if (first == second) return true;
  const Step& step = steps_[column];
  if (!first || !second || step.raw || step.mask != nullptr) return false;
  const bool has_spellings = step.from->kind == Kind::kTime || step.from->kind == Kind::kDate ||
                             step.from->kind == Kind::kTimestamp || step.from->kind == Kind::kDecimal ||
                             step.from->normalised;
  const Type& meaning = step.to->normalised ? *step.to : *step.from;
  if (!step.to->normalised && (!has_spellings || step.from->dynamic)) return false;
  LosslessCast other_caster;
  Buffer other_scratch;
  decoded_.Clear();
  Value one = to_.decode(*first, *step.to, decoded_);
  Value other = to_.decode(*second, *step.to, other_scratch);
  return caster_.Fit(one, meaning) && other_caster.Fit(other, meaning) && one == other;
}

void RowConverter::Refuse(Row row, std::size_t column) {
  const Step& step = steps_[column];
  const std::string& name = plan_.source.columns[column].name;
  const Value value = Arriving(step, Nullified(step, row.At(column)));
  const std::string place =
      fmt::format("{}.{} at {}", plan_.label, name, FormatKey(row, plan_.source, table_.source.dialect(), plan_.masks));
  if (value.kind == Kind::kNull && column < plan_.key_size()) {
    throw Error(ErrorKind::kData, place + ": the key holds NULL",
                "Nothing was changed. Choose idColumns that are never NULL.")
        .Placed();
  }
  const bool is_new = plan_.create || Contains(plan_.added, column);

  const std::string type = step.to->name + (value.kind == Kind::kNull ? " not null" : "");
  const Column& source = plan_.source.columns[column];
  const bool is_bare = source.sql.empty() && text::IsWord(name) && Lower(name) == name;
  const Misfit misfit = ExplainMisfit(value, *step.to, is_bare ? name : table_.source.dialect().Sql(source));
  const std::string alter = is_new ? "" : SuggestAlter(plan_, column, value, table_.dest.dialect());
  const std::string remedy =
      is_new ? "Choose a type that holds it in columnTypes" : "Give the column a type that holds it";
  Error error(
      ErrorKind::kData,
      fmt::format("{}: {} does not fit {} in {}", place, FormatValue(value), type, table_.dest.endpoint().Display()),
      fmt::format("{}{}Nothing was changed. {} change the value: transform: {{{}: \"{}\"}}", misfit.reason,
                  misfit.reason.empty() ? "" : " ",
                  alter.empty() ? remedy + ", or" : "To follow the source, run: " + alter + ";\n  Or", name,
                  text::ReplaceAll(misfit.transform, "\"", "\\\"")));
  throw NeedsPrecautions(error.Placed(), {.infer_types = is_new && step.from->dynamic});
}

}  // namespace dbsync::convert
