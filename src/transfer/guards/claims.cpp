#include "transfer/guards/claims.h"

#include <fmt/format.h>

#include "transfer/guards/stored_value.h"
#include "transfer/support/strings.h"
#include "transfer/values/digest.h"

namespace dbsync {
namespace {

/// One contract's rows in one table of a destination.
struct Claim {
  std::string owner;
  std::set<std::string> sources;  ///< Digests, each of which stands for the source's rows.
  std::string filter;
  std::string alias;
  bool deletes = false;

  bool operator==(const Claim&) const = default;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Claim, owner, sources, filter, alias, deletes)

/// A database has two names: its server's word, which a restart changes, and its URL, which has many spellings.
std::set<std::string> Digests(const Side& side, const Endpoint& endpoint, const std::vector<std::string>& facts) {
  std::set<std::string> digests;
  for (const std::string& name : {side.names.listing.identity, endpoint.Display()})
    digests.insert(Signature(Pack(std::tuple("claim 1", name, facts))));
  return digests;
}

Claim ClaimOf(const TablePlan& plan, const Contract& contract, const SyncOptions& options, const Side& source) {
  const Table& table = plan.source.table;
  // Where one filter serves both sides, two contracts of one table agree on every row that they share.
  const std::string rows = plan.spec->dest_where ? plan.source.filter : "";
  return {.owner = options.owner.empty() ? contract.id : options.owner,
          .sources = Digests(source, contract.source, {table.name.schema, table.name.name, table.query, rows}),
          .filter = plan.dest.filter,
          .alias = plan.dest.alias,
          .deletes = plan.spec->mode == Mode::kMirror && plan.spec->cursor.empty()};
}

bool Collide(const Claim& ours, const Claim& theirs, const TablePlan& plan, SessionPool& dest) {
  if (!ours.deletes && !theirs.deletes) return false;
  if (Any(ours.sources, [&](const std::string& digest) { return theirs.sources.contains(digest); })) return false;
  if (ours.filter == theirs.filter || (ours.deletes && ours.filter.empty()) ||
      (theirs.deletes && theirs.filter.empty()))
    return true;
  if (ours.filter.empty() || theirs.filter.empty() || plan.create) return false;
  // Two conditions can only be tried on the rows that are there.
  const std::string their_rows =
      "select * from " + dest.dialect().From({.table = plan.dest.table, .alias = theirs.alias}) + Where(theirs.filter);
  Scope both = plan.dest;
  both.table.query = their_rows;
  return dest.HasRows(both);
}

}  // namespace

void ClaimRows(const std::vector<TablePlan>& plans, const Contract& contract, const SyncOptions& options,
               const Side& source, Side& dest, bool writes) {
  Memory* memory = options.claims != nullptr ? options.claims : options.memory;
  if (!options.is_active || memory == nullptr) return;
  std::vector<std::pair<std::string, std::string>> entries;
  for (const TablePlan& plan : plans) {
    const Claim ours = ClaimOf(plan, contract, options, source);
    for (const std::string& key :
         Digests(dest, contract.dest, {plan.dest.table.name.schema, plan.dest.table.name.name})) {
      const auto before = Unpack<std::vector<Claim>>(memory->Load(key)).value_or(std::vector<Claim>());
      std::vector<Claim> claims = before;
      std::erase_if(claims,
                    [&](const Claim& claim) { return claim.owner != ours.owner && !options.is_active(claim.owner); });
      for (Claim& claim : claims) {
        if (claim.owner == ours.owner) claim = ours;
        if (claim == ours || !Collide(ours, claim, plan, *dest.pool)) continue;
        throw Error(
            ErrorKind::kData,
            fmt::format("{}: {} fills the same rows from another source, and one would delete the other's",
                        plan.dest_label, claim.owner),
            "Nothing was changed. Keep their rows apart with where or destTable, or give both mode: upsert. To replace "
            "that contract, use its id or remove it.");
      }
      if (!Contains(claims, ours)) claims.push_back(ours);
      if (claims != before) entries.emplace_back(key, Pack(claims));
    }
  }
  if (writes && !entries.empty()) memory->Save(entries);
}

}  // namespace dbsync
