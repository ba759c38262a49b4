#include "transfer/capture/matcher.h"

#include <bit>

#include "core/digest.h"
#include "core/task_group.h"

namespace dbsync::capture {
namespace {

Row KeyOf(Row row, std::size_t key_size) { return key_size == 0 ? row : row.Prefix(key_size); }

/// One row for each key, with open addressing.
class RowTable {
 public:
  struct Entry {
    std::size_t offset = 0;
    std::size_t size = 0;
    std::uint64_t in_dest = 0;
    std::uint64_t in_source = 0;
  };

  explicit RowTable(std::size_t expected) : slots_(std::bit_ceil(2 * expected + 2)) { entries_.reserve(expected); }

  /// Null if there is none. The pointer lasts until the next `Add`.
  Entry* Find(Row key, std::uint32_t hash) {
    for (std::size_t at = hash;; ++at) {
      const Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.entry == 0) return nullptr;
      // Cells carry their lengths, so a row that starts with the key's bytes has that key.
      if (slot.hash == hash && RowOf(entries_[slot.entry - 1]).bytes().starts_with(key.bytes()))
        return &entries_[slot.entry - 1];
    }
  }

  Entry& Add(Row row, std::uint32_t hash) {
    if (2 * entries_.size() >= slots_.size()) {
      for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
        if (slot.entry != 0) Place(slot);
      }
    }
    entries_.push_back({bytes_.size(), row.bytes().size()});
    bytes_.Append(row.bytes());
    Place({hash, static_cast<std::uint32_t>(entries_.size())});
    return entries_.back();
  }

  void Reserve(std::size_t bytes) { bytes_.Room(bytes); }
  Row RowOf(const Entry& entry) const { return Row({bytes_.view().data() + entry.offset, entry.size}); }
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t entry = 0;  ///< Counted from 1.
  };

  void Place(Slot slot) {
    std::size_t at = slot.hash;
    while (slots_[at & (slots_.size() - 1)].entry != 0) ++at;
    slots_[at & (slots_.size() - 1)] = slot;
  }

  Buffer bytes_;
  std::vector<Entry> entries_;
  std::vector<Slot> slots_;
};

void MatchInMemory(const Spool& source, const Spool& dest, const MatchRules& rules, MatchListener& listener) {
  const bool keyed = rules.key_size > 0;
  RowTable table(std::min<std::size_t>(dest.size(), rules.memory_bytes / 64));
  table.Reserve(std::min<std::size_t>(dest.bytes(), rules.memory_bytes));
  ForEachRow(*dest.Read(), [&](Row row) {
    const Row key = KeyOf(row, rules.key_size);
    const auto hash = static_cast<std::uint32_t>(FastHash(key.bytes()));
    RowTable::Entry* entry = table.Find(key, hash);
    if (entry != nullptr && keyed) listener.Repeated(row, false);
    ++(entry != nullptr ? *entry : table.Add(row, hash)).in_dest;
  });
  ForEachRow(*source.Read(), [&](Row row) {
    const Row key = KeyOf(row, rules.key_size);
    const auto hash = static_cast<std::uint32_t>(FastHash(key.bytes()));
    RowTable::Entry* entry = table.Find(key, hash);
    if (entry == nullptr && keyed && !rules.source_is_unique) entry = &table.Add(key, hash);
    if (entry != nullptr && ++entry->in_source > 1 && keyed) listener.Repeated(row, true);
    if (entry == nullptr || entry->in_source > entry->in_dest) {
      listener.OnlyInSource(row);
    } else if (table.RowOf(*entry) != row) {
      listener.Differ(table.RowOf(*entry), row);
    }
  });
  for (const RowTable::Entry& entry : table.entries()) {
    for (std::uint64_t copy = entry.in_source; copy < entry.in_dest; ++copy) listener.OnlyInDest(table.RowOf(entry));
  }
}

/// A bound on the memory that matching at once takes.
std::uint64_t Weight(const Spool& source, const Spool& dest, const MatchRules& rules) {
  constexpr std::uint64_t kPerRow = 56;
  const bool keeps_source = rules.key_size > 0 && !rules.source_is_unique;
  return dest.bytes() + kPerRow * dest.size() + (keeps_source ? source.bytes() + kPerRow * source.size() : 0);
}

void MatchInRound(const Spool& source, const Spool& dest, const MatchRules& rules, MatchListener& listener,
                  std::uint64_t round) {
  ThrowIfStopped(rules.stop);
  const std::uint64_t weight = Weight(source, dest, rules);
  if (weight <= rules.memory_bytes) return MatchInMemory(source, dest, rules, listener);

  SpillSpace space(0);
  const std::size_t count = std::clamp<std::size_t>(2 * weight / rules.memory_bytes, 8, 64);
  Parts source_parts(space, count, rules.key_size, round);
  Parts dest_parts(space, count, rules.key_size, round);
  for (const auto& [rows, parts] : {std::pair(&source, &source_parts), std::pair(&dest, &dest_parts)}) {
    const auto reader = rows->Read();
    for (RowBatch batch; reader->Next(batch); ThrowIfStopped(rules.stop)) parts->Add(batch);
  }
  for (std::size_t i = 0; i < count; ++i) {
    // What does not split is a few huge rows, or copies of one row, of which the table keeps one.
    if (Weight(source_parts[i], dest_parts[i], rules) == weight) {
      MatchInMemory(source_parts[i], dest_parts[i], rules, listener);
    } else {
      MatchInRound(source_parts[i], dest_parts[i], rules, listener, round + 1);
    }
  }
}

}  // namespace

Parts::Parts(SpillSpace& space, std::size_t count, std::size_t key_size, std::uint64_t round)
    : key_size_(key_size), round_(round) {
  constexpr std::size_t kBlockBytes = std::size_t{24} << 10U;
  while (spools_.size() < count) spools_.emplace_back(space, kBlockBytes);
}

void Parts::Add(const RowBatch& batch) {
  const std::lock_guard lock(mutex_);
  if (spools_.size() == 1) return spools_.front().Add(batch);
  for (const Row row : batch) {
    const std::uint64_t hash = FastHash(KeyOf(row, key_size_).bytes(), round_) >> 32U;
    spools_[hash * spools_.size() >> 32U].Add(row);
  }
}

std::size_t Parts::CountFor(std::uint64_t bytes) { return std::clamp<std::size_t>(bytes >> 21U, 1, 256); }

void Match(const Spool& source, const Spool& dest, const MatchRules& rules, MatchListener& listener) {
  MatchInRound(source, dest, rules, listener, 1);
}

std::uint64_t CountUnmatched(const Spool& rows, const Spool& others, const std::stop_token& stop) {
  struct Counter final : MatchListener {
    void OnlyInSource(Row /*row*/) override { ++count; }
    void OnlyInDest(Row /*row*/) override {}
    void Differ(Row /*dest*/, Row /*source*/) override {}
    void Repeated(Row /*row*/, bool /*in_source*/) override {}
    std::uint64_t count = 0;
  } counter;
  Match(rows, others, {.stop = stop}, counter);
  return counter.count;
}

}  // namespace dbsync::capture
