find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(DRIVERS REQUIRED IMPORTED_TARGET libpq libpqxx libmariadb sqlite3 odbc libxxhash)
find_library(MYSQL_CONNECTOR mysqlcppconn REQUIRED)
find_library(SIMDJSON simdjson REQUIRED)

dbsync_room(transfer)
target_link_libraries(dbsync_transfer
  PUBLIC dbsync::core
  PRIVATE PkgConfig::DRIVERS ${MYSQL_CONNECTOR} ${SIMDJSON} OpenSSL::Crypto ZLIB::ZLIB nlohmann_json::nlohmann_json)
