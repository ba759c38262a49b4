#include "service/http/message.h"

#include <fmt/format.h>

#include "service/records/job_json.h"

namespace dbsync::service::http {

std::string_view Request::Header(const std::string& name) const {
  const auto header = headers.find(name);
  return header == headers.end() ? std::string_view() : header->second;
}

std::string Request::Caller() const {
  return user ? fmt::format("uid {} at {}", *user, address) : "a caller at " + address;
}

Response ErrorResponse(Code code, std::string_view message) {
  return {code, R"({"Status":"error","Error":)" + records::QuotedJson(message) + "}"};
}

}  // namespace dbsync::service::http
