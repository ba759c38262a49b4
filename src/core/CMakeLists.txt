dbsync_room(core)
target_link_libraries(dbsync_core PUBLIC fmt::fmt Threads::Threads)
target_link_libraries(dbsync_core PUBLIC cctz)

pkg_check_modules(PARSERS REQUIRED IMPORTED_TARGET libpq liburiparser libxxhash yaml-cpp)
find_package(OpenSSL REQUIRED)
find_library(SIMDJSON simdjson REQUIRED)
target_link_libraries(dbsync_core PRIVATE PkgConfig::PARSERS ${SIMDJSON} OpenSSL::Crypto)
