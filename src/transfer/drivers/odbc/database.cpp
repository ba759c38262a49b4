#include "transfer/drivers/odbc/database.h"

#include "core/error.h"

namespace dbsync::odbc {

std::unique_ptr<Database> Open(const Endpoint& /*endpoint*/, const Access& /*access*/) {
  throw Error(ErrorKind::kConnection, "this build has no ODBC driver");
}

}  // namespace dbsync::odbc
