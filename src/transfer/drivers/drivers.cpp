#include "transfer/drivers/drivers.h"

#include <array>
#include "transfer/drivers/mysql/database.h"
#include "transfer/drivers/mysql/eviction.h"
#include "transfer/drivers/odbc/database.h"
#include "transfer/drivers/postgres/database.h"
#include "transfer/drivers/postgres/eviction.h"
#include "transfer/drivers/sqlite/database.h"

namespace dbsync {

std::span<const Driver> AllDrivers() {
  static constexpr std::array kDrivers = {
      Driver{Engine::kPostgres, postgres::Open, postgres::Evict},
      Driver{Engine::kMysql, mysql::Open, mysql::Evict},
      Driver{Engine::kSqlite, sqlite::Open},
      Driver{Engine::kOdbc, odbc::Open},
  };
  return kDrivers;
}

}  // namespace dbsync
