#include "transfer/capture/matcher.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "../rows.h"

namespace dbsync::capture {
namespace {

using Rows = std::multiset<std::string>;

struct Findings final : MatchListener {
  void OnlyInSource(Row row) override { inserts.emplace(row.bytes()); }
  void OnlyInDest(Row row) override { deletes.emplace(row.bytes()); }
  void Differ(Row dest, Row source) override { updates.insert(std::string(dest.bytes()).append(source.bytes())); }
  void Repeated(Row /*row*/, bool in_source) override { throw std::runtime_error(in_source ? "source" : "dest"); }

  Rows inserts;
  Rows deletes;
  Rows updates;
};

/// The memory holds a few dozen rows, so that they are split up on disk.
Findings Matched(const Rows& source, const Rows& dest, std::size_t key_size) {
  SpillSpace space(0);
  Spool first(space, 512);
  Spool second(space, 512);
  for (const std::string& row : source) first.Add(Row(row));
  for (const std::string& row : dest) second.Add(Row(row));
  Findings findings;
  Match(first, second, {.key_size = key_size, .memory_bytes = 4096}, findings);
  return findings;
}

Rows Without(const Rows& all, const Rows& others) {
  Rows rest;
  std::set_difference(all.begin(), all.end(), others.begin(), others.end(), std::inserter(rest, rest.end()));
  return rest;
}

std::string RandomRow(std::mt19937& random, std::uint64_t key) {
  const std::array<Cell, 3> values = {std::nullopt, "", "NULL"};
  return RowOf({std::to_string(key), values.at(random() % values.size())});
}

class Matcher : public testing::TestWithParam<unsigned> {};

TEST_P(Matcher, PairsRowsByTheirKeys) {
  std::mt19937 random(GetParam());
  Rows source;
  Rows dest;
  Findings model;
  for (std::uint64_t key = random() % 3000; key > 0; --key) {
    const std::string ours = RandomRow(random, key);
    const std::string theirs = RandomRow(random, key);
    const auto side = random() % 4;
    if (side != 0) source.insert(ours);
    if (side != 1) dest.insert(theirs);
    if (side == 0) model.deletes.insert(theirs);
    if (side == 1) model.inserts.insert(ours);
    if (side > 1 && ours != theirs) model.updates.insert(theirs + ours);
  }
  const Findings found = Matched(source, dest, 1);
  EXPECT_EQ(found.inserts, model.inserts);
  EXPECT_EQ(found.deletes, model.deletes);
  EXPECT_EQ(found.updates, model.updates);
}

TEST_P(Matcher, CountsCopiesWhereThereIsNoKey) {
  std::mt19937 random(GetParam());
  const auto draw = [&] {
    Rows rows;
    for (int i = 0; i < 2000; ++i) rows.insert(RandomRow(random, random() % 2 == 0 ? 0 : random() % 500));
    return rows;
  };
  const Rows source = draw();
  const Rows dest = draw();
  const Findings found = Matched(source, dest, 0);
  EXPECT_EQ(found.inserts, Without(source, dest));
  EXPECT_EQ(found.deletes, Without(dest, source));
}

TEST_P(Matcher, FindsARepeatedKeyOnEitherSide) {
  std::mt19937 random(GetParam());
  Rows rows;
  while (rows.size() < 1000) rows.insert(RandomRow(random, rows.size()));
  rows.insert(RandomRow(random, random() % 1000));
  EXPECT_THROW(Matched(rows, {}, 1), std::runtime_error);
  EXPECT_THROW(Matched({}, rows, 1), std::runtime_error);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Matcher, testing::Range(0U, 5U));

}  // namespace
}  // namespace dbsync::capture
