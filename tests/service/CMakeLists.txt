# The Registry under ThreadSanitizer. It has few sources, so they are compiled again here rather than in a second tree.
# The store, which this test does not reach, comes from the library.
if(NOT DBSYNC_SANITIZE OR DBSYNC_SANITIZE STREQUAL thread)
  set(sources core/job core/time service/jobs/registry service/jobs/run service/records/job_json
              service/records/run_record)
  list(TRANSFORM sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.cpp")
  add_executable(registry_race jobs/registry_race.cpp ${sources})
  target_compile_options(registry_race PRIVATE -fsanitize=thread -O0 -g1)
  target_link_options(registry_race PRIVATE -fsanitize=thread)
  target_link_libraries(registry_race PRIVATE dbsync::service nlohmann_json::nlohmann_json GTest::gtest_main)
  # GCC 12's ThreadSanitizer cannot start under the address randomisation of recent kernels.
  add_test(NAME registry_race COMMAND setarch --addr-no-randomize $<TARGET_FILE:registry_race>)
endif()
