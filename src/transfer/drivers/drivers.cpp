#include "transfer/drivers/drivers.h"

#include <array>

#include "transfer/drivers/mysql/database.h"
#include "transfer/drivers/odbc/database.h"
#include "transfer/drivers/postgres/database.h"
#include "transfer/drivers/sqlite/database.h"

namespace dbsync::drivers {

std::span<const Driver> AllDrivers() {
  static constexpr std::array kDrivers = {
      Driver{Engine::kPostgres, postgres::Open, postgres::Evict},
      Driver{Engine::kMysql, mysql::Open, mysql::Evict},
      Driver{Engine::kSqlite, sqlite::Open},
      Driver{Engine::kOdbc, odbc::Open},
  };
  return kDrivers;
}

}  // namespace dbsync::drivers
