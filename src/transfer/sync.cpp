#include "transfer/sync.h"

#include "core/error.h"

namespace dbsync {

void Sync(const Contract&, const SyncOptions&, Job&, const std::stop_token&) {
  throw Error(ErrorKind::kConnection, "this build has no drivers");
}

std::vector<TableOutline> Outline(const Contract&, const SyncOptions&, const std::stop_token&) {
  throw Error(ErrorKind::kConnection, "this build has no drivers");
}

}  // namespace dbsync
