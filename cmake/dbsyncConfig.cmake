# Gives find_package(dbsync) the targets dbsync::core and dbsync::transfer.
# They are static libraries, so all that they link is found again here.
include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)
find_dependency(Threads)
find_dependency(OpenSSL)
find_dependency(ZLIB)
find_dependency(fmt)
find_dependency(nlohmann_json)
pkg_check_modules(DRIVERS REQUIRED IMPORTED_TARGET libpq libpqxx libmariadb sqlite3 odbc)
pkg_check_modules(PARSERS REQUIRED IMPORTED_TARGET libpq liburiparser libxxhash yaml-cpp)

include(${CMAKE_CURRENT_LIST_DIR}/dbsyncTargets.cmake)
