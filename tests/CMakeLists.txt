find_package(GTest REQUIRED)

# One program for each room, from the files in the folder of its name.
foreach(room core transfer service cli)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${room}/*_test.cpp)
  if(sources)
    add_executable(${room}_test ${sources})
    target_link_libraries(${room}_test PRIVATE dbsync::${room} nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
    target_compile_definitions(${room}_test PRIVATE DBSYNC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_include_directories(${room}_test PRIVATE .)
    target_compile_options(${room}_test PRIVATE -O0)
    add_test(NAME ${room} COMMAND ${room}_test)
  endif()
endforeach()

# The engine's tests reach into its rooms, and have a driver of their own.
file(GLOB memory_driver CONFIGURE_DEPENDS transfer/memory/*.cpp)
target_sources(transfer_test PRIVATE ${memory_driver})
target_include_directories(transfer_test PRIVATE ${PROJECT_SOURCE_DIR}/src)

add_subdirectory(service)
add_subdirectory(fuzz)
