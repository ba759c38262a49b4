# Makes the static library dbsync_NAME from every source below the current folder but main.cpp.
#
# Its include path holds a link to that folder alone, so code sees "NAME/file.h" only if it links the room.
function(dbsync_room name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(dbsync_${name} STATIC ${sources})
  add_library(dbsync::${name} ALIAS dbsync_${name})
  set(view ${PROJECT_BINARY_DIR}/rooms/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${name} SYMBOLIC)
  target_include_directories(dbsync_${name} PUBLIC $<BUILD_INTERFACE:${view}>)
endfunction()
