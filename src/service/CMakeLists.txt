find_package(Boost 1.74 REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(SQLite3 3.35 REQUIRED)
pkg_check_modules(pqxx REQUIRED IMPORTED_TARGET libpqxx)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(uriparser REQUIRED IMPORTED_TARGET liburiparser)

dbsync_room(service)
target_link_libraries(dbsync_service
  PUBLIC dbsync::core dbsync::transfer
  PRIVATE Boost::headers CURL::libcurl OpenSSL::Crypto PkgConfig::pqxx PkgConfig::prometheus PkgConfig::uriparser
          SQLite::SQLite3 nlohmann_json::nlohmann_json spdlog::spdlog)

# The dashboard is compiled in.
foreach(kind html css js)
  file(READ dashboard/dashboard.${kind} ${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS dashboard/dashboard.${kind})
endforeach()
configure_file(dashboard/dashboard_files.h.in generated/dashboard_files.h @ONLY)
target_include_directories(dbsync_service PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# Asio has fences, which GCC warns that ThreadSanitizer does not see. Its mutexes order the same accesses.
set_source_files_properties(http/server.cpp support/thread_pool.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
