#include "transfer/write/load.h"

#include <fmt/format.h>

#include <deque>

#include "core/error.h"
#include "core/strings.h"
#include "transfer/convert/format_key.h"
#include "transfer/ports/cuts.h"
#include "transfer/run/resume.h"
#include "transfer/write/feed.h"
#include "transfer/write/pipe.h"
#include "transfer/write/rendezvous.h"
#include "transfer/write/verify.h"

namespace dbsync {
namespace {

/// Building one index takes about this share of the time that loading the rows took.
constexpr double kIndexShare = 0.3;

double IndexWork(const TableRun& table) {
  const Table& dest = table.plan.dest.table;
  return table.ReadingWork() * kIndexShare * static_cast<double>(dest.indexes.size() - (dest.clustered ? 1 : 0));
}

/// Passes rows on, and keeps their keys. A server names a refused row by its position, and long after it was sent.
class KeyLog final : public RowReader {
 public:
  KeyLog(RowReader& rows, const Scope& scope) : rows_(rows), cells_(NamingCells(scope)) {}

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

class TableLoad {
 public:
  TableLoad(TableRun& table, std::size_t threads)
      : table_(table), context_(table.context), dest_(context_.dest), threads_(threads), work_(table.plan.dest) {
    work_.table.name = dest_.database().WorkName(work_.table.name);
  }

  void Run() {
    const Notify notify = [&](std::string notice) { context_.job.Notice(std::move(notice)); };
    const std::optional<Resumption> resumed = Resume(table_, threads_);
    LoadStyle style = dest_.database().StyleOfLoad(threads_);
    style.loaders = std::min(style.loaders, dest_.size());
    readers_ = std::min(style.loaders, context_.source.size());
    route_ = resumed ? resumed->route : PlanRoute(table_, style, readers_);
    while (sessions_.size() < style.loaders) sessions_.push_back(dest_.Take());
    Session& maker = *sessions_.front();
    if (!resumed) dest_.Labelled([&] { maker.loader().Create(table_.plan.dest.table, style.loaders > 1, notify); });

    table_.loading_time = LoadRows(resumed ? resumed->rows : 0);
    table_.unbuilt = resumed ? resumed->unbuilt : table_.plan.dest.table;
  }

 private:
  /// Returns how long all rows took, or would have.
  Seconds LoadRows(std::int64_t kept) {
    const auto start = std::chrono::steady_clock::now();
    ProgressEstimator::Step step(context_.meter, table_.ReadingWork());
    const double kept_share =
        static_cast<double>(kept) / static_cast<double>(std::max(table_.plan.source.table.rows, kept) + 1);
    if (kept > 0) {
      context_.job.Notice(fmt::format("{}: kept {} rows of an earlier load", table_.plan.label, kept));
      RowCounters::Chunk chunk = table_.accounts.Open();
      chunk.Count({.source = kept, .inserted = kept});
      chunk.Flush(Status::kDone);
      step.Advance(kept_share);
    }
    std::deque<Feed> feeds;
    while (feeds.size() < sessions_.size()) feeds.emplace_back(table_, step);
    while (route_.done < route_.cuts.size()) {
      LoadRound(feeds);
      if (IsResumable(table_)) table_.ledger.Checkpoint(*sessions_.front(), work_.table.name, Bookmark(table_, route_));
    }
    for (Feed& feed : feeds) feed.CloseChunk();
    return std::chrono::steady_clock::now() - start + Seconds(kept_share * table_.ReadingWork());
  }

  void LoadRound(std::deque<Feed>& feeds) {
    const std::size_t loaders = sessions_.size();
    const std::size_t slices = std::min(readers_, route_.cuts.size() - route_.done);
    std::deque<SliceStream> streams;
    for (; streams.size() < slices; ++route_.done) {
      streams.emplace_back(table_, Between(context_.source.dialect(), route_.cuts, route_.done, route_.done + 1),
                           slices < loaders);
    }
    std::vector<TransactionIds> stamps(loaders);
    Rendezvous finished(loaders);
    context_.tasks.ForEach(loaders, loaders, [&](std::size_t i) {
      feeds[i].Tap(streams[i % slices]);
      // Loaders commit together, so that the work table holds whole rounds nearly all of the time. They do not
      // insist, since one may be waiting for another's row with the same key.
      const auto await_others = [&] { finished.ArriveAndWait(std::chrono::seconds(1), context_.tasks.stop()); };
      const auto write = [&](RowReader& rows) { stamps[i] = Write(*sessions_[i], rows, await_others); };
      NeedsPipe() ? Pipe(context_.tasks, feeds[i], write) : write(feeds[i]);
    });
    for (const TransactionIds& ids : stamps) table_.ledger.RecordTransaction(ids);
  }

  /// A server reads or writes beside us. A side that works on our own thread would leave the other one waiting.
  bool NeedsPipe() const {
    return threads_ > 1 && !(context_.source.database().traits().parallel && dest_.database().traits().parallel);
  }

  TransactionIds Write(Session& session, RowReader& rows, const std::function<void()>& before_commit) const {
    KeyLog log(rows, work_);
    try {
      return dest_.Labelled([&] { return session.loader().Load(work_, log, before_commit); });
    } catch (Error& error) {
      NameRow(error, *log.keys().Read(), work_, dest_.dialect());
      throw;
    }
  }

  TableRun& table_;
  const RunContext& context_;
  SessionPool& dest_;
  std::size_t threads_;
  Scope work_;
  LoadPlan route_;
  std::size_t readers_ = 1;
  std::vector<SessionPool::Lease> sessions_;  ///< One for each loader. The first makes the table.
};

/// In a new table, a duplicate can only come from the source.
void BlamingKey(const TableRun& table, const std::function<void()>& work) {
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

double LoadWork(const TableRun& table) { return table.ReadingWork() + IndexWork(table); }

std::size_t LoadSessions(const TableRun& table) {
  const bool compares = MayAlterRows(table.plan) || (IsResumable(table) && table.ledger.Stored());
  return compares ? table.Threads() : table.context.dest.database().StyleOfLoad(table.Threads()).loaders;
}

void Load(TableRun& table, std::size_t threads) {
  table.Select();
  if (table.ledger.IsActive()) {
    table.ledger.Mark();
    table.ledger.FindChanged(table.selection);
  }
  BlamingKey(table, [&] { TableLoad(table, threads).Run(); });
  if (table.accounts.Total().source == 0) table.accounts.Open().Flush(Status::kDone);
  if (MayAlterRows(table.plan)) VerifyAll(table, table.context.dest.database().WorkName(table.plan.dest.table.name));
}

void BuildIndexes(TableRun& table) {
  SessionPool& dest = table.context.dest;
  const Notify notify = [&](std::string notice) { table.context.job.Notice(std::move(notice)); };
  const SessionPool::Lease session = dest.Take();
  const ProgressEstimator::Step step(table.context.meter, IndexWork(table),
                                     table.loading_time * IndexWork(table) / table.ReadingWork());
  BlamingKey(table, [&] { dest.Labelled([&] { session->loader().Complete(*table.unbuilt, notify); }); });
  table.unbuilt.reset();
  if (table.ledger.IsActive()) table.ledger.MarkLoaded(*session, dest.database().WorkName(table.plan.dest.table.name));
}

}  // namespace dbsync
