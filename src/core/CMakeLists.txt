dbsync_room(core)
target_link_libraries(dbsync_core PUBLIC fmt::fmt Threads::Threads)
target_link_libraries(dbsync_core PUBLIC cctz)
