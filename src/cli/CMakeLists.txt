find_package(CLI11 REQUIRED)
find_package(SQLite3 REQUIRED)

dbsync_room(cli)
target_link_libraries(dbsync_cli
  PUBLIC dbsync::service
  PRIVATE SQLite::SQLite3 nlohmann_json::nlohmann_json spdlog::spdlog)

add_executable(dbsync main.cpp)
target_link_libraries(dbsync PRIVATE dbsync::cli CLI11::CLI11 SQLite::SQLite3 spdlog::spdlog)
target_compile_definitions(dbsync PRIVATE DBSYNC_VERSION="${PROJECT_VERSION}")
