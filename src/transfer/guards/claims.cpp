#include "transfer/guards/claims.h"

#include <fmt/format.h>

#include "core/digest.h"
#include "core/strings.h"
#include "transfer/model/stored_value.h"
#include "transfer/ports/queries.h"

namespace dbsync::guards {
namespace {

/// One contract's rows in one table of a destination.
struct Claim {
  std::string owner;
  std::string table;  ///< A partition's claim is also kept with those of its ancestors.
  bool only = false;
  std::set<std::string> sources;  ///< Digests, each of which stands for the source's rows.
  std::string filter;
  std::string alias;
  bool deletes = false;

  bool operator==(const Claim&) const = default;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Claim, owner, table, only, sources, filter, alias, deletes)

/// A database has two names: its server's identity, which a restart changes, and its URL, which has many forms.
std::set<std::string> Digests(const plan::Side& side, const Endpoint& endpoint, const std::vector<std::string>& facts) {
  std::set<std::string> digests;
  for (const std::string& name : {side.names.listing.identity, endpoint.Display()})
    digests.insert(Signature(Pack(std::tuple("claim 1", name, facts))));
  return digests;
}

std::string Spelled(const TableName& table) { return table.schema + "." + table.name; }

Claim ClaimOf(const TablePlan& plan, const Contract& contract, const SyncOptions& options, const plan::Side& source) {
  const Table& table = plan.source.table;
  // Where one filter serves both sides, two contracts of one table agree on every row that they share.
  const std::string rows = plan.spec->dest_where ? plan.source.filter : "";
  return {.owner = options.owner.empty() ? contract.id : options.owner,
          .table = Spelled(plan.dest.table.name),
          .only = plan.dest.table.only,
          .sources = Digests(source, contract.source, {table.name.schema, table.name.name, table.query, rows}),
          .filter = plan.dest.filter,
          .alias = plan.dest.alias,
          .deletes = plan.spec->mode == Mode::kMirror && plan.spec->cursor.empty()};
}

bool AreRivals(const Claim& ours, const Claim& theirs) {
  return (ours.deletes || theirs.deletes) &&
         std::ranges::none_of(ours.sources, [&](const std::string& digest) { return theirs.sources.contains(digest); });
}

/// Our columns of the rows that meet their filter.
Scope RowsOf(const Claim& theirs, const TablePlan& plan, const Dialect& dialect) {
  Scope scope = plan.dest;
  scope.table.query =
      "select * from " + dialect.From({.table = plan.dest.table, .alias = theirs.alias}) + Where(theirs.filter);
  scope.filter.clear();
  return scope;
}

bool Collide(const Claim& ours, const Claim& theirs, const TablePlan& plan, SessionPool& dest) {
  if (ours.filter == theirs.filter || (ours.deletes && ours.filter.empty()) ||
      (theirs.deletes && theirs.filter.empty()))
    return true;
  if (ours.filter.empty() || theirs.filter.empty() || plan.create) return false;
  // Two conditions can only be tried on the rows that are there.
  return HasRows(dest, RowsOf(theirs, plan, dest.dialect()), ours.filter);
}

/// Adds ours to the claims that are kept for `table`, which is its own or an ancestor.
void AddClaim(std::vector<Claim>& claims, const Claim& ours, const TableName& table, const TablePlan& plan,
              SessionPool& dest, Rivals& rivals) {
  for (Claim& claim : claims) {
    if (claim.owner == ours.owner && claim.table == ours.table) claim = ours;
    const auto contains = [&](const Claim& upper) { return upper.table == Spelled(table) && !upper.only; };
    const bool shares_rows = claim.table == ours.table || contains(claim) || contains(ours);
    if (claim.owner == ours.owner || !shares_rows || !AreRivals(ours, claim)) continue;
    if (!claim.filter.empty()) rivals.emplace(claim.owner, RowsOf(claim, plan, dest.dialect()));
    if (!Collide(ours, claim, plan, dest)) continue;
    throw Error(
        ErrorKind::kData,
        fmt::format("{}: {} fills the same rows from another source, and one would delete the other's", plan.dest_label,
                    claim.owner),
        "Nothing was changed. Keep their rows apart with where or destTable, or give both mode: upsert. To replace "
        "that contract, use its id or remove it.");
  }
  if (!Contains(claims, ours)) claims.push_back(ours);
}

}  // namespace

std::vector<Rivals> ClaimRows(const std::vector<TablePlan>& plans, const Contract& contract, const SyncOptions& options,
                              const plan::Side& source, plan::Side& dest, bool writes) {
  Memory* memory = options.claims != nullptr ? options.claims : options.memory;
  std::vector<Rivals> rivals(plans.size());
  if (!options.is_active || memory == nullptr) return rivals;
  std::map<std::string, std::string> changed;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const TablePlan& plan = plans[i];
    const Claim ours = ClaimOf(plan, contract, options, source);
    std::vector<TableName> line = plan.dest.table.ancestors;
    line.push_back(plan.dest.table.name);
    for (const TableName& table : line) {
      for (const std::string& key : Digests(dest, contract.dest, {table.schema, table.name})) {
        const auto before = Unpack<std::vector<Claim>>(changed.contains(key) ? changed.at(key) : memory->Load(key))
                                .value_or(std::vector<Claim>());
        std::vector<Claim> claims = before;
        std::erase_if(claims,
                      [&](const Claim& claim) { return claim.owner != ours.owner && !options.is_active(claim.owner); });
        AddClaim(claims, ours, table, plan, *dest.pool, rivals[i]);
        if (claims != before) changed[key] = Pack(claims);
      }
    }
  }
  if (writes && !changed.empty()) memory->Save({changed.begin(), changed.end()});
  return rivals;
}

}  // namespace dbsync::guards
