#include "transfer/write/load.h"

#include <fmt/format.h>

#include <deque>

#include "core/strings.h"
#include "transfer/convert/messages.h"
#include "transfer/model/spool.h"
#include "transfer/ports/queries.h"
#include "transfer/write/feed.h"

namespace dbsync::write {
namespace {

/// Passes rows on, and keeps their keys. A server names a refused row by its position, and long after it was sent.
class KeyLog final : public RowReader {
 public:
  KeyLog(RowReader& rows, const Scope& scope) : rows_(rows), cells_(convert::NamingCells(scope)) {}

  bool Next(RowBatch& batch) override {
    if (!rows_.Next(batch)) return false;
    for (const Row row : batch) keys_.Add(row.Prefix(cells_));
    return true;
  }

  const Spool& keys() const { return keys_; }

 private:
  RowReader& rows_;
  std::size_t cells_;
  SpillSpace space_{RowBatch::kFullBytes};
  Spool keys_{space_};
};

/// Some slices, which the loaders write and commit together.
struct Round {
  explicit Round(std::size_t loaders) : written(loaders), committed(loaders) {}

  std::deque<SliceStream> streams;
  Rendezvous written;
  Rendezvous committed;
};

class Loaders {
 public:
  explicit Loaders(const Load& load) : load_(load), table_(load.table), work_(table_.plan.dest) {
    work_.table.name = table_.dest.database().WorkName(work_.table.name);
    LoadStyle style = table_.dest.database().StyleOfLoad(load.threads);
    style.loaders = std::min(style.loaders, table_.dest.size());
    const std::size_t readers = std::min(style.loaders, table_.source.size());
    plan_ = load.resumed ? *load.resumed : PlanLoad(table_, style, readers, load.on_round != nullptr);
    for (std::size_t slice = plan_.done; slice < plan_.cuts.size();) {
      const std::size_t slices = std::min(readers, plan_.cuts.size() - slice);
      for (Round& round = rounds_.emplace_back(style.loaders); round.streams.size() < slices; ++slice) {
        const std::string rows = Between(table_.source.dialect(), plan_.cuts, slice, slice + 1);
        round.streams.emplace_back(table_, AllOf({table_.plan.shard_rows.source, rows}), slices < style.loaders);
      }
    }
    while (sessions_.size() < style.loaders) sessions_.push_back(table_.dest.Take());
    ids_.resize(style.loaders);
  }

  void Run(capture::TransferablePool& pool) {
    const std::size_t count = sessions_.size();
    if (!load_.resumed)
      table_.dest.Labelled(
          [&] { sessions_.front()->loader().Create(table_.plan.dest.table, count > 1, load_.notify); });
    // A server reads or writes beside us. A side that works on our own thread would leave the other one waiting.
    const bool needs_pipe =
        load_.threads > 1 && !(table_.source.database().traits().parallel && table_.dest.database().traits().parallel);
    pool.Run(count, count, [&](std::size_t i, capture::TransferablePool::Task& task) {
      Feed feed(table_, load_.checksums, task, load_.on_rows);
      for (Round& round : rounds_) {
        feed.Tap(round.streams[i % round.streams.size()]);
        const auto write = [&](RowReader& rows) { ids_[i] = Write(*sessions_[i], rows, round); };
        needs_pipe ? Pipe(table_.tasks, feed, write) : write(feed);
        round.committed.ArriveAndWait(std::chrono::years(1), table_.tasks.stop(), [&] { End(round); });
      }
    });
  }

 private:
  TransactionIds Write(Session& session, RowReader& rows, Round& round) const {
    // Loaders commit together, so that the work table holds whole rounds nearly all of the time. They do not
    // insist, since one may be waiting for another's row with the same key.
    const auto await_others = [&] { round.written.ArriveAndWait(std::chrono::seconds(1), table_.tasks.stop()); };
    KeyLog log(rows, work_);
    try {
      return table_.dest.Labelled([&] { return session.loader().Load(work_, log, await_others); });
    } catch (Error& error) {
      convert::NameRow(error, *log.keys().Read(), work_, table_.dest.dialect());
      throw;
    }
  }

  void End(Round& round) {
    plan_.done += std::exchange(round.streams, {}).size();
    for (const TransactionIds& ids : ids_) {
      if (load_.checksums != nullptr) load_.checksums->RecordTransactions(ids);
    }
    if (load_.on_round) load_.on_round(*sessions_.front(), plan_);
  }

  const Load& load_;
  const TableSides& table_;
  Scope work_;
  LoadPlan plan_;
  std::deque<Round> rounds_;
  std::vector<SessionPool::Lease> sessions_;  ///< One for each loader. The first makes the table.
  std::vector<TransactionIds> ids_;           ///< Each loader's in the last round.
};

/// In a new table, a duplicate can only come from the source.
void BlamingKey(const TableSides& table, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kDuplicate) throw;
    const std::string key = Join(table.plan.source.Key(), ", ", [](const Column& column) { return column.name; });
    throw Error(
        ErrorKind::kData, error.cause(),
        fmt::format("Nothing was changed. The key ({}) must tell the rows apart: choose other idColumns.", key));
  }
}

}  // namespace

void Fill(const Load& load, capture::TransferablePool& pool) {
  BlamingKey(load.table, [&] { Loaders(load).Run(pool); });
}

void BuildIndexes(const TableSides& table, const Table& unbuilt, Session& session, const Notify& notify) {
  BlamingKey(table, [&] { table.dest.Labelled([&] { session.loader().Complete(unbuilt, notify); }); });
}

}  // namespace dbsync::write
