#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace dbsync::service::http {

enum class Code {
  kOk = 200,
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kConflict = 409,
  kTooLarge = 413,
  kUnprocessable = 422,
  kTooManyRequests = 429,
  kHeadersTooLarge = 431,
  kInternalError = 500,
  kBadGateway = 502,
  kUnavailable = 503,
};

struct Request {
  std::string method;                          ///< HEAD comes as GET.
  std::string path;                            ///< Still percent-encoded.
  std::string query;                           ///< Likewise, without its `?`.
  std::map<std::string, std::string> headers;  ///< By lower-case name. Repeated ones are joined with commas.
  std::string body;
  std::string address;        ///< The caller's. This and the next are set unless it is a GET.
  std::optional<uid_t> user;  ///< The caller's, if it is known to be on this machine.

  /// Every route that changes something has another method than GET.
  bool MayChange() const { return method != "GET"; }

  /// Who sent it, for the log.
  std::string Caller() const;

  /// Empty if there is none.
  std::string_view Header(const std::string& name) const;
};

struct Response {
  Code code = Code::kOk;
  std::string body;
  std::string_view content_type = "application/json";
  std::map<std::string, std::string> headers;
};

/// `{"Status": "error", "Error": message}`
Response ErrorResponse(Code code, std::string_view message);

/// Sends the answer to a request. Call it once, from any thread, at any time.
using Respond = std::function<void(Response)>;

}  // namespace dbsync::service::http
