# One libFuzzer program for each NAME_fuzz.cpp; run.sh builds and runs it. Other builds only compile these files.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source ${fuzzers})
  cmake_path(GET source STEM name)
  if(DBSYNC_SANITIZE MATCHES "fuzzer")
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
  endif()

  # The engine takes long to build, so it is linked only where it is used.
  file(STRINGS ${source} uses_engine REGEX "#include \"transfer/")
  target_link_libraries(${name} PRIVATE $<IF:$<BOOL:${uses_engine}>,dbsync::transfer,dbsync::core>)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
endforeach()
