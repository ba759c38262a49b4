find_package(Boost 1.74 REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(SQLite3 3.35 REQUIRED)
pkg_check_modules(pqxx REQUIRED IMPORTED_TARGET libpqxx)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

dbsync_room(service)
target_link_libraries(dbsync_service
  PUBLIC dbsync::core dbsync::transfer
  PRIVATE Boost::headers CURL::libcurl OpenSSL::Crypto PkgConfig::pqxx PkgConfig::xxhash SQLite::SQLite3
          nlohmann_json::nlohmann_json spdlog::spdlog)
