#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "service/http/address.h"
#include "service/http/message.h"

namespace dbsync::service::http {

/// An HTTP/1.1 server on one thread. A connection costs no thread, whether it is idle or waits for its answer.
class Server {
 public:
  static constexpr std::size_t kLargestBody = 1 << 20;
  static constexpr std::size_t kLargestHead = 32 << 10;
  static constexpr std::size_t kMostFields = 200;
  static constexpr std::size_t kMostConnections = 2000;    ///< Or half of the files that the process may open.
  static constexpr std::size_t kMostBodyBytes = 64 << 20;  ///< Of all requests that have no answer yet.

  /// Both run on the server's thread, and must neither block nor throw.
  struct Handler {
    /// Sees a request before its body is read, and may refuse it.
    std::function<std::optional<Response>(const Request&)> screen;
    std::function<void(Request, Respond)> serve;
  };

  /// Takes the address, on which callers wait until `Start`. An empty host means all addresses.
  /// Throws a connection error.
  explicit Server(const Address& address);

  /// Every `Respond` must be gone by now.
  ~Server();

  void Start(Handler handler);

  /// Gives the answers under way a moment to be sent, and then calls the handler no more.
  void Stop();

  /// As "http://127.0.0.1:8081", with the port that the system chose if it was 0.
  std::string Url() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace dbsync::service::http
