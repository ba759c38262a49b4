#include "transfer/apply/load.h"

#include <fmt/format.h>

#include <deque>
#include <mutex>

#include "core/error.h"
#include "transfer/apply/verify.h"
#include "transfer/compare/intake.h"
#include "transfer/compare/mention.h"
#include "transfer/support/strings.h"

namespace dbsync {
namespace {

/// Building one index takes about this share of the time that loading the rows took.
constexpr double kIndexShare = 0.3;

double IndexWork(const TableRun& table) {
  const Table& dest = table.plan.dest.table;
  return table.ReadingWork() * kIndexShare * static_cast<double>(dest.indexes.size() - (dest.clustered ? 1 : 0));
}

/// One query on the source, from which one or more loaders take turns to draw.
class Stream {
 public:
  Stream(const TableRun& table, std::string slice, bool shared)
      : table_(table), slice_(std::move(slice)), shared_(shared) {}

  bool Draw(RowBatch& rows) {
    // Loaders that took small turns would keep meeting in the same pages of the destination's index.
    constexpr std::size_t kTurnBytes = std::size_t{2} << 20U;
    SessionPool& pool = table_.context.source;
    const std::lock_guard lock(mutex_);
    ThrowIfStopped(table_.context.crew.stop());
    rows.Clear();
    if (ended_) return false;
    ended_ = true;  // It stays so if reading fails.
    ended_ = !pool.Labelled([&] {
      if (!reader_) Open(pool);
      bool more = reader_->Next(rows);
      while (shared_ && more && rows.bytes().size() < kTurnBytes && (more = reader_->Next(next_))) rows.Append(next_);
      return more;
    });
    if (ended_) {
      reader_.reset();
      session_.reset();
    }
    return !rows.empty();
  }

 private:
  void Open(SessionPool& pool) {
    const Scope& scope = table_.plan.source;
    session_ = pool.Take();
    reader_ = session_->Scan(pool.dialect(), scope, AllOf({table_.selection.source, slice_}));
  }

  const TableRun& table_;
  std::string slice_;
  bool shared_;
  std::mutex mutex_;  // Guards all below.
  SessionPool::Lease session_;
  std::unique_ptr<RowReader> reader_;
  RowBatch next_;
  bool ended_ = false;
};

/// What one loader writes: converted rows, booked as one Transferable after another.
class Feed final : public RowReader {
 public:
  Feed(TableRun& table, Stream& stream, Meter::Step& step)
      : table_(table), stream_(stream), step_(step), intake_(table, true) {}

  bool Next(RowBatch& batch) override {
    if (!stream_.Draw(batch)) {
      if (chunk_) std::exchange(chunk_, std::nullopt)->Flush(Status::kDone);
      return false;
    }
    intake_.FromSource(batch);
    intake_.Loading(batch);
    Book(batch);
    for (const Row row : batch) keys_.Add(row.Prefix(key_cells_));
    return true;
  }

  /// Of all rows given so far. A server names a refused row by its position, and long after it was sent.
  const Spool& keys() const { return keys_; }

 private:
  void Book(const RowBatch& batch) {
    constexpr std::int64_t kFewestRows = 100'000;
    const std::int64_t expected = table_.plan.source.table.rows;
    const std::int64_t size = table_.plan.spec->chunk_size.value_or(std::max(kFewestRows, expected / 1000));
    for (const Row row : batch) {
      if (!chunk_) chunk_ = table_.accounts.Open();
      chunk_->Change(row, &Counts::inserted);
      chunk_->Count({.source = 1});
      if (++in_chunk_ < size) continue;
      std::exchange(chunk_, std::nullopt)->Flush(Status::kDone);
      in_chunk_ = 0;
    }
    if (chunk_) chunk_->Flush();
    // With no estimate to go by, each batch takes a small share of what is left.
    const double share =
        expected > 0 ? static_cast<double>(batch.size()) / static_cast<double>(expected) : (1 - reported_) / 500;
    reported_ += share;
    step_.Advance(share);
  }

  TableRun& table_;
  Stream& stream_;
  Meter::Step& step_;
  Intake intake_;
  std::optional<Accounts::Chunk> chunk_;
  std::int64_t in_chunk_ = 0;
  double reported_ = 0;
  std::size_t key_cells_ = MentionedCells(table_.plan.dest);
  SpillSpace space_{RowBatch::kFullBytes};
  Spool keys_{space_};
};

class Loader {
 public:
  Loader(TableRun& table, std::size_t threads)
      : table_(table),
        dest_(table.context.dest),
        work_(table.plan.dest),
        writers_(std::min(dest_.database().Loaders(threads), dest_.size())) {
    work_.table.name = dest_.database().WorkName(work_.table.name);
  }

  void Run() {
    const Notify notify = [&](std::string notice) { table_.context.job.Notice(std::move(notice)); };
    const std::vector<std::string> slices =
        writers_ > 1 ? table_.context.source.Slices(table_.plan.source) : std::vector<std::string>{""};
    for (const std::string& slice : slices) streams_.emplace_back(table_, slice, slices.size() < writers_);
    // The first loader is on the session that made the table.
    const SessionPool::Lease maker = dest_.Take();
    dest_.Labelled([&] { maker->Create(table_.plan.dest.table, writers_ > 1, notify); });
    const auto start = std::chrono::steady_clock::now();
    {
      Meter::Step step(table_.context.meter, table_.ReadingWork());
      table_.context.crew.ForEach(std::max(writers_, slices.size()), writers_, [&](std::size_t index) {
        index == 0 ? Fill(*maker, streams_[0], step) : Fill(*dest_.Take(), streams_[index % streams_.size()], step);
      });
    }
    const Meter::Step step(table_.context.meter, IndexWork(table_),
                           (std::chrono::steady_clock::now() - start) * IndexWork(table_) / table_.ReadingWork());
    dest_.Labelled([&] { maker->Complete(table_.plan.dest.table, notify); });
  }

  const Scope& work() const { return work_; }

 private:
  void Fill(Session& session, Stream& stream, Meter::Step& step) {
    Feed feed(table_, stream, step);
    try {
      const std::string stamp = dest_.Labelled([&] { return session.Load(work_, feed); });
      const std::lock_guard lock(mutex_);
      if (table_.ledger.IsActive()) table_.ledger.Vouch(stamp);
    } catch (Error& error) {
      NameRow(error, *feed.keys().Read(), work_, dest_.dialect());
      throw;
    }
  }

  TableRun& table_;
  SessionPool& dest_;
  Scope work_;
  std::size_t writers_;
  std::deque<Stream> streams_;
  std::mutex mutex_;  // Guards the ledger's stamps.
};

}  // namespace

double LoadWork(const TableRun& table) { return table.ReadingWork() + IndexWork(table); }

void Load(TableRun& table, std::size_t threads) {
  table.Select();
  if (table.ledger.IsActive()) {
    table.ledger.Mark();
    table.ledger.FindChanged();
  }
  Loader loader(table, threads);
  try {
    loader.Run();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kDuplicate) throw;
    const std::string key = Join(table.plan.source.Key(), ", ", [](const Column& column) { return column.name; });
    throw Error(
        ErrorKind::kData, error.cause(),
        fmt::format("Nothing was changed. The key ({}) must tell the rows apart: choose other idColumns.", key));
  }
  if (table.accounts.Total().source == 0) table.accounts.Open().Flush(Status::kDone);
  if (MayAlterRows(table.plan)) VerifyAll(table, loader.work().table.name);
  if (table.ledger.IsActive()) table.ledger.Loaded(loader.work().table.name);
}

}  // namespace dbsync
