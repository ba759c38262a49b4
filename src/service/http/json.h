#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "core/time.h"
#include "service/http/message.h"

namespace dbsync::service::http {

using Json = nlohmann::json;

/// Bytes that are not UTF-8, as in a server's message or a file's name, become U+FFFD.
inline Response JsonResponse(const Json& json) {
  return {.body = json.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

inline Json TimeOrNull(std::optional<Time> time) { return time ? Json(FormatTime(*time)) : Json(); }

}  // namespace dbsync::service::http
