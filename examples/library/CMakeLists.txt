cmake_minimum_required(VERSION 3.22)
project(sync_contract LANGUAGES CXX)

find_package(dbsync 0.2 REQUIRED)

add_executable(sync_contract sync_contract.cpp)
target_link_libraries(sync_contract PRIVATE dbsync::transfer)
