#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "service/http/guard.h"
#include "service/http/message.h"
#include "service/node.h"
#include "service/support/thread_pool.h"

namespace dbsync::service::http {

/// Takes requests to their routes, on threads that may wait for the store. It is a `Server::Handler`.
class Router {
 public:
  Router(Node& node, std::string token);

  std::optional<Response> Screen(const Request& request);
  void Serve(Request request, Respond respond);

 private:
  void LogRefusal(const Request& request, Code code);

  Node& node_;
  const Guard guard_;
  std::chrono::steady_clock::time_point refusals_since_;  // This and the next are the server thread's.
  int refusals_ = 0;
  // Apart, so that writers that wait for the store's lock never hold up a poller.
  support::ThreadPool readers_;
  support::ThreadPool writers_;
};

}  // namespace dbsync::service::http
