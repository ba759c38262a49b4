#include "transfer/plan/key_hashing.h"

namespace dbsync::plan {
namespace {

using Form = KeyHashing::Term::Form;

std::optional<Form> FormOf(const Type& type) {
  switch (type.kind) {
    case Kind::kInteger:
      return Form::kInteger;
    case Kind::kDecimal:
      return type.precision > 0 && type.scale == 0 ? std::optional(Form::kInteger) : std::nullopt;
    case Kind::kDate:
    case Kind::kTimestamp:
      return Form::kSeconds;
    case Kind::kText:
    case Kind::kUuid:
      return Form::kText;
    case Kind::kBytes:
      return Form::kBytes;
    default:
      return std::nullopt;
  }
}

/// A column that takes anything computes its slots in dbsync, in whichever form the other side needs.
std::optional<Form> CommonForm(const Type& source, const Type& dest) {
  if (source.dynamic && dest.dynamic) return source.kind == Kind::kInteger ? Form::kInteger : Form::kText;
  if (source.dynamic || dest.dynamic) return FormOf(source.dynamic ? dest : source);
  if (source.kind == Kind::kUuid && dest.kind == Kind::kUuid) return Form::kBytes;
  return FormOf(source) == FormOf(dest) ? FormOf(source) : std::nullopt;
}

}  // namespace

KeyHashing ChooseKeyHashing(const TablePlan& plan, const Dialect& source, const Dialect& dest) {
  constexpr std::size_t kMostTerms = 4;
  constexpr std::int64_t kNeighbours = 16;
  KeyHashing hashing;
  if (source.key_hasher() == nullptr || dest.key_hasher() == nullptr) return hashing;
  const std::size_t candidates = plan.key_size() > 0 ? plan.key_size() : plan.source.columns.size();
  for (std::size_t i = 0; i < candidates && hashing.terms.size() < kMostTerms; ++i) {
    const auto form = CommonForm(plan.source.columns[i].type, plan.dest.columns[i].type);
    if (form && plan.masks[i] == nullptr && plan.dest.columns[i].sql.empty()) hashing.terms.push_back({i, *form});
  }
  if (hashing.terms.empty()) return hashing;
  if (plan.key_size() > 0 && hashing.terms.back().form == Form::kInteger) hashing.terms.back().divisor = kNeighbours;

  const auto ours = source.key_hasher()->OwnTextHash();
  const auto theirs = dest.key_hasher()->OwnTextHash();
  if (!ours || !theirs || ours->name == theirs->name) hashing.hash = ours.value_or(theirs.value_or(FastTextHash()));
  if (!source.key_hasher()->Slot(plan.source, hashing) || !dest.key_hasher()->Slot(plan.dest, hashing))
    hashing.terms.clear();
  return hashing;
}

}  // namespace dbsync::plan
