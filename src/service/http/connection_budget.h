#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>

namespace dbsync::service::http {

/// Keeps the connections within a number, and their bodies within a size, by closing those that have kept the server
/// waiting the longest. So callers who stall take no room from others, nor from jobs. For one thread.
class ConnectionBudget {
 public:
  /// One connection's share.
  struct Entry {
    std::function<void()> close;
    std::size_t bytes = 0;
    std::uint64_t turn = 0;  ///< 0 if it is not counted.
  };

  ConnectionBudget(std::size_t connections, std::size_t bytes) : most_connections_(connections), most_bytes_(bytes) {}

  /// From now on the server waits for the caller. `entry` must stay until `Remove`.
  void AwaitCaller(Entry& entry);
  /// From now on the caller waits for the server, and is not closed.
  void AwaitServer(Entry& entry);
  void Remove(Entry& entry);

  /// Sets the size of the connection's body. False if no room can be made for it.
  bool Reserve(Entry& entry, std::size_t bytes);

  /// True if one more caller who waits for a job would leave too little room for GET requests.
  bool IsCrowded() const { return served_ >= most_connections_ - most_connections_ / 16; }

 private:
  static constexpr std::uint64_t kServed = UINT64_MAX;

  void Unlist(Entry& entry);
  void Close(Entry& entry);

  const std::size_t most_connections_;
  const std::size_t most_bytes_;
  std::map<std::uint64_t, Entry*> awaited_;  // By turn, the oldest first.
  std::uint64_t turns_ = 0;
  std::size_t served_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace dbsync::service::http
