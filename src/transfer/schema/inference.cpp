#include "transfer/schema/inference.h"

namespace dbsync::schema {
namespace {

/// The types that a column may still have, the best first.
struct Candidates {
  std::vector<Type> types;
  bool has_values = false;
  bool has_bytes = false;

  explicit Candidates(Type declared) {
    declared.dynamic = false;
    if (declared.kind != Kind::kNull) types.push_back(declared);
    for (const Kind kind : {Kind::kInteger, Kind::kFloat, Kind::kDecimal, Kind::kText, Kind::kBytes})
      types.push_back({.kind = kind, .has_nan = true});
  }

  void Admit(const Value& value, LosslessCast& caster) {
    has_values = true;
    has_bytes = has_bytes || value.kind == Kind::kBytes;
    std::erase_if(types, [&](const Type& type) {
      // Text stays text even if it reads as a number, and bytes stay bytes even if they read as text.
      const bool numeric = type.kind == Kind::kInteger || type.kind == Kind::kFloat || type.kind == Kind::kDecimal;
      if (value.kind == Kind::kText ? numeric : value.kind == Kind::kBytes && type.kind == Kind::kText) return true;
      Value copy = value;
      return !caster.Fit(copy, type);
    });
  }
};

void InferFromRows(RowReader& rows, const Codec& codec, const std::vector<Type*>& types) {
  std::vector<Candidates> columns;
  for (const Type* type : types) columns.emplace_back(*type);
  LosslessCast caster;
  Buffer unused;
  ForEachRow(rows, [&](Row row) {
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (const Cell cell = row.Take()) columns[i].Admit(codec.decode(*cell, *types[i], unused), caster);
    }
  });
  for (std::size_t i = 0; i < types.size(); ++i) {
    // Text that is not UTF-8 is a fault to be named, and no reason to turn all of its column into bytes.
    if (!columns[i].has_bytes && types[i]->kind != Kind::kBytes)
      std::erase_if(columns[i].types, [](const Type& type) { return type.kind == Kind::kBytes; });
    const bool unknown = columns[i].types.empty() || (!columns[i].has_values && types[i]->kind == Kind::kNull);
    Type found = unknown ? Type{.kind = Kind::kText} : columns[i].types.front();
    found.family = types[i]->family;
    found.name = types[i]->name;
    found.wire = types[i]->wire;
    found.dynamic = true;
    *types[i] = found;
  }
}

}  // namespace

void InferTypes(Session& session, const Dialect& dialect, Scope& scope, const std::vector<std::size_t>& columns) {
  std::vector<Column> read;
  std::vector<Type*> types;
  for (const std::size_t index : columns) {
    read.push_back(scope.columns[index]);
    types.push_back(&scope.columns[index].type);
  }
  InferFromRows(*session.Read(dialect.Select(scope, read, ""), read), dialect.traits().codec, types);
}

}  // namespace dbsync::schema
