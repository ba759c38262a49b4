cmake_minimum_required(VERSION 3.22)
project(dbsync VERSION 0.1.0 DESCRIPTION "Makes tables in one database equal to those in another" LANGUAGES CXX)

include(cmake/Compiler.cmake)
include(cmake/Room.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(src/core)
add_subdirectory(src/transfer)
add_subdirectory(src/service)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
