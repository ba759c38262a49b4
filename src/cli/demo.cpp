#include <fmt/format.h>
#include <sqlite3.h>

#include <cstdlib>
#include <filesystem>
#include <memory>

#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/differences.h"

namespace dbsync::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMakeShop = R"(
  create table customers (id integer primary key, name text not null, city text);
  create table orders (id integer primary key, customer integer not null references customers, cents integer, status text);
  with recursive n(i) as (select 1 union all select i + 1 from n where i < 2000)
    insert into customers select i, 'Customer ' || i, case i % 3 when 0 then 'Oslo' when 1 then 'Lima' end from n;
  with recursive n(i) as (select 1 union all select i + 1 from n where i < 200000)
    insert into orders select i, 1 + i % 2000, i * 7919 % 50000, 'paid' from n;)";

constexpr const char* kChangeShop = R"(  update orders set status = 'refunded' where id = 1041;
  delete from orders where id = 77;
  insert into customers values (2001, 'Customer 2001', 'Accra');
)";

/// A temporary folder that is removed with its contents.
class DemoFolder {
 public:
  DemoFolder() : path_(fs::temp_directory_path() / "dbsync-demo-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw Error(ErrorKind::kConnection, "cannot make a folder like " + path_);
  }
  DemoFolder(const DemoFolder&) = delete;
  DemoFolder& operator=(const DemoFolder&) = delete;
  ~DemoFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string Url(std::string_view file) const { return fmt::format("sqlite:{}/{}", path_, file); }

 private:
  std::string path_;
};

void Execute(const Endpoint& endpoint, const char* script) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open(endpoint.database.c_str(), &opened);
  const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database(opened, sqlite3_close);
  if (status != SQLITE_OK || sqlite3_exec(opened, script, nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw Error(ErrorKind::kConnection, fmt::format("{}: {}", endpoint.database, sqlite3_errmsg(opened)));
  }
}

/// Shows a command, and does what it would do. False if that fails.
bool Step(Batch& batch, const Contract& contract, std::string_view remark, bool dry_run) {
  Print(fmt::format("\n{}\n\n$ dbsync {} --from sqlite:shop.db --to sqlite:replica.db\n", remark,
                    dry_run ? "diff" : "run"));
  Flush();
  std::string rows;
  SyncOptions options{.dry_run = dry_run};
  options.on_difference = [&rows](const Difference& difference) {
    rows += DifferenceText(difference);
    return true;
  };
  const service::jobs::Outcome outcome = batch.Execute(contract, options);
  if (!rows.empty()) Print(rows + "\n");
  batch.Summarize(outcome.job, dry_run);
  return !outcome.failure;
}

}  // namespace

int DemoCommand() {
  const DemoFolder folder;
  const JobArguments arguments{
      .from = folder.Url("shop.db"), .to = folder.Url("replica.db"), .store = folder.Url("store.db")};
  const Contract contract = LoadContracts(arguments).front();
  Batch batch(arguments);

  Print("This demo makes a SQLite file, shop.db, in a temporary folder.\n");
  Execute(contract.source, kMakeShop);
  if (!Step(batch, contract, "The first run creates the replica.", false)) return kFailure;
  Print(fmt::format("\nNow the shop changes:\n\n{}", kChangeShop));
  Execute(contract.source, kChangeShop);
  const bool done = Step(batch, contract, "diff finds those rows, and writes nothing.", true) &&
                    Step(batch, contract, "The next run writes them and no others.", false) &&
                    Step(batch, contract, "After that there is nothing to do.", false);
  if (done) Print("\nFor your own databases: dbsync init --from URL --to URL > contract.yaml\n");
  return done ? kSuccess : kFailure;
}

}  // namespace dbsync::cli
