# Lets `target`, and what links it, include `path` under the name `name`. Code can include nothing else of the project,
# so an include that points back fails to build.
function(dbsync_expose target path name)
  set(view ${PROJECT_BINARY_DIR}/rooms/${target})
  cmake_path(GET name PARENT_PATH folder)
  file(MAKE_DIRECTORY ${view}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${path} ${view}/${name} SYMBOLIC)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${view}>)
endfunction()

# Makes the static library dbsync_NAME from every source below the current folder but main.cpp.
function(dbsync_room name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(dbsync_${name} STATIC ${sources})
  add_library(dbsync::${name} ALIAS dbsync_${name})
  dbsync_expose(dbsync_${name} . ${name})
endfunction()

# Makes the target dbsync_NAME of one folder in src/transfer, and puts its objects into dbsync_transfer. The other
# arguments are the rooms and libraries that it may use.
function(dbsync_engine_room name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(dbsync_${name} OBJECT ${sources})
  dbsync_expose(dbsync_${name} ${name} transfer/${name})
  target_link_libraries(dbsync_${name} PUBLIC ${ARGN})
  target_sources(dbsync_transfer PRIVATE $<TARGET_OBJECTS:dbsync_${name}>)
endfunction()
