#pragma once

#include <string>

#include "service/http/router.h"
#include "service/http/server.h"
#include "service/node.h"

namespace dbsync::service {

struct ServiceOptions {
  std::string listen;  ///< HOST:PORT. No host means all addresses.
  std::string token;
  NodeOptions node;
};

/// `dbsync serve`: a Node behind HTTP. It serves from construction to destruction, which cancels what still runs.
class Service {
 public:
  /// Throws a contract error for an address beyond loopback without a token.
  explicit Service(const ServiceOptions& options);
  ~Service();

  std::string Url() const { return server_.Url(); }

  /// With `Drain` and `load`, it lets the jobs finish while the service goes on answering.
  schedules::Dispatcher& dispatcher() { return node_.dispatcher; }

 private:
  http::Server server_;  // First, so that a port in use fails before any schedule runs, and outlives all answers.
  Node node_;
  http::Router router_;
};

}  // namespace dbsync::service
