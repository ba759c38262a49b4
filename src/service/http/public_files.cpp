#include "service/http/public_files.h"

#include <array>
#include <string_view>

#include "dashboard_files.h"

namespace dbsync::service::http {
namespace {

struct File {
  std::string_view path;
  std::string_view content_type;
  std::string_view text;
};

constexpr std::array<File, 4> kFiles = {{{"/status", "text/plain", "ok"},
                                         {"/", "text/html; charset=utf-8", kDashboardHtml},
                                         {"/dashboard.css", "text/css; charset=utf-8", kDashboardCss},
                                         {"/dashboard.js", "text/javascript; charset=utf-8", kDashboardJs}}};

constexpr const char* kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

}  // namespace

std::optional<Response> PublicFile(const Request& request) {
  for (const File& file : kFiles) {
    if (request.method != "GET" || request.path != file.path) continue;
    return Response{Code::kOk, std::string(file.text), file.content_type, {{"Content-Security-Policy", kPolicy}}};
  }
  return std::nullopt;
}

}  // namespace dbsync::service::http
