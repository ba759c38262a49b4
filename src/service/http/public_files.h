#pragma once

#include <optional>

#include "service/http/message.h"

namespace dbsync::service::http {

/// The answer if the request is for liveness or one of the dashboard's files, which are compiled in.
std::optional<Response> PublicFile(const Request& request);

}  // namespace dbsync::service::http
