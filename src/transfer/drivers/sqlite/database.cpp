#include "transfer/drivers/sqlite/database.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include "core/digest.h"
#include "transfer/drivers/sqlite/dialect.h"
#include "transfer/drivers/sqlite/session.h"
#include "transfer/ports/queries.h"
#include "transfer/ports/session_pool.h"

namespace dbsync::drivers::sqlite {
namespace {

/// There is no network, so the rows are simply read and hashed.
class ReadingDetector final : public ChangeDetector {
 public:
  ReadingDetector(const Dialect& dialect, const Scope& scope, const KeyHashing& hashing)
      : dialect_(dialect), scope_(scope), hashing_(hashing) {}

  Traits traits() const override { return {"XXH3 sums of the file's rows", 3e8}; }
  std::uint64_t Hash(Row row) const override { return FastHash(row.bytes()); }

  BucketSet Changed(SessionPool& pool, const std::string& part, const BucketChecksums& checksums,
                    const std::string& /*then*/, const std::string& /*now*/) const override {
    BucketChecksums now(checksums.size(), true);
    ForEachSlice(pool, scope_, part, [&](Session& session, const std::string& slice) {
      KeyHasher hasher(hashing_);
      const Codec codec = dialect_.traits().codec;
      ForEachRow(*session.Read(dialect_.Select(scope_, scope_.columns, slice), scope_.columns),
                 [&](Row row) { now.Add(hasher.Of(row, scope_, codec), 1, Hash(row)); });
    });
    BucketSet changed(checksums.size());
    now.MarkDifferences(checksums, changed);
    return changed;
  }

 private:
  const Dialect& dialect_;
  const Scope& scope_;
  const KeyHashing& hashing_;
};

class SqliteDatabase final : public Database {
 public:
  SqliteDatabase(Endpoint endpoint, Access access) : endpoint_(std::move(endpoint)), access_(std::move(access)) {}

  const Dialect& dialect() const override { return dialect_; }
  Traits traits() const override { return {.parallel = false, .has_work_tables = false}; }

  std::unique_ptr<Session> Connect(const std::stop_token& stop) override {
    return std::make_unique<SqliteSession>(endpoint_, access_, dialect_, stop);
  }

  std::unique_ptr<ChangeDetector> DetectChanges(const Scope& scope, const KeyHashing& hashing,
                                                std::string& /*why_not*/) const override {
    return std::make_unique<ReadingDetector>(dialect_, scope, hashing);
  }

 private:
  Endpoint endpoint_;
  Access access_;
  SqliteDialect dialect_;
};

}  // namespace

std::string IdentityOf(const std::string& path) {
  struct stat file = {};
  return stat(path.c_str(), &file) == 0 ? fmt::format("file {} {}", file.st_dev, file.st_ino) : path;
}

std::unique_ptr<Database> Open(const Endpoint& endpoint, const Access& access) {
  return std::make_unique<SqliteDatabase>(endpoint, access);
}

}  // namespace dbsync::drivers::sqlite
