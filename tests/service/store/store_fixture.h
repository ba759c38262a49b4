#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <type_traits>

#include "../../core/scratch_folder.h"
#include "service/store/store.h"
#include "service/support/variable.h"

namespace dbsync::service::store {

/// An empty store with a clock that the test sets. It is a SQLite file, or the PostgreSQL database that
/// DBSYNC_TEST_STORE names, which is wiped; the end-to-end tests run the `Stored*` suites again in that way.
class StoreFixture : public testing::Test {
 protected:
  StoreFixture() {
    if (endpoint_.engine == Engine::kPostgres) Bare()->Execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
  }

  /// Another node on the same store.
  std::unique_ptr<Store> Open(RunRecorder::Rules rules = {}) {
    return std::make_unique<Store>(endpoint_, StoreOptions{.rules = rules, .clock = [this] { return now_; }});
  }

  /// A connection that neither migrates nor joins.
  std::unique_ptr<Connection> Bare() const {
    return endpoint_.engine == Engine::kSqlite ? ConnectToSqliteStore(endpoint_) : ConnectToPostgresStore(endpoint_);
  }

  /// Returns `work(connection)`, run in a transaction.
  template <typename Work>
  static auto In(Store& store, const Work& work) {
    std::invoke_result_t<Work, Connection&> result{};
    store.Record([&](Connection& connection) { result = work(connection); });
    return result;
  }

  void End(Store& store, const records::RunTicket& ticket, Status status = Status::kDone) const {
    const records::RunRecord run = {ticket,
                                    {.id = ticket.id, .run_id = ticket.run_id, .status = status, .end_time = now_}};
    store.Record([&](Connection& connection) { store.recorder().End(connection, run); });
  }

  std::size_t FailLostRuns(Store& store) const {
    return In(store, [&](Connection& connection) { return store.recorder().FailLostRuns(connection, now_, false); });
  }

  const ScratchFolder folder_;
  const std::string url_ = support::Variable("DBSYNC_TEST_STORE");
  const Endpoint endpoint_ = LocateStore(url_.empty() ? "sqlite:" + (folder_.path() / "store.db").string() : url_);
  Time now_ = std::chrono::sys_days(std::chrono::year(2027) / 1 / 1);
};

/// Rules under which a node's runs count as lost as soon as they begin.
constexpr RunRecorder::Rules kSilentNode = {.lease = std::chrono::seconds(-1)};

}  // namespace dbsync::service::store
