#pragma once

#include <optional>
#include <string>

#include "service/http/guard.h"
#include "service/http/message.h"
#include "service/node.h"
#include "service/support/thread_pool.h"

namespace dbsync::http {

/// Takes requests to their routes, on threads that may wait for the store. It is a `Server::Handler`.
class Router {
 public:
  Router(Node& node, std::string token);

  std::optional<Response> Screen(const Request& request) const;
  void Serve(Request request, Respond respond);

 private:
  Node& node_;
  const Guard guard_;
  // Apart, so that writers that wait for the store's lock never hold up a poller.
  ThreadPool readers_;
  ThreadPool writers_;
};

}  // namespace dbsync::http
