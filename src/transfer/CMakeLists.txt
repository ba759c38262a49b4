dbsync_room(transfer)
target_link_libraries(dbsync_transfer PUBLIC dbsync::core)
