#include "service/service.h"

#include <fmt/format.h>

#include <limits>
#include <utility>

#include "core/text.h"

namespace dbsync::service {
namespace {

http::Address SafeAddress(const ServiceOptions& options) {
  http::Address address = http::SplitAddress(options.listen);
  const std::int64_t port = text::ToInteger(address.port).value_or(-1);
  if (port < 0 || port > std::numeric_limits<std::uint16_t>::max()) {
    throw Error(ErrorKind::kContract, fmt::format("--listen: '{}' is not HOST:PORT", options.listen),
                "Write it as 127.0.0.1:8081 or [::1]:8081.");
  }
  if (options.token.empty() && !http::IsLoopback(address.host)) {
    throw Error(ErrorKind::kContract, fmt::format("--listen: other machines could reach {}", options.listen),
                "Set DBSYNC_TOKEN to a secret, such as the output of 'openssl rand -hex 32', or listen on 127.0.0.1.");
  }
  return address;
}

}  // namespace

Service::Service(const ServiceOptions& options)
    : server_(SafeAddress(options)), node_(options.node), router_(node_, options.token) {
  server_.Start({.screen = [this](const http::Request& request) { return router_.Screen(request); },
                 .serve = [this](http::Request request,
                                 http::Respond respond) { router_.Serve(std::move(request), std::move(respond)); }});
}

Service::~Service() {
  node_.dispatcher.CancelAll();
  server_.Stop();  // It waits for the answers to those who wait for a job.
  node_.hooks.Flush(std::chrono::seconds(2));
}

}  // namespace dbsync::service
