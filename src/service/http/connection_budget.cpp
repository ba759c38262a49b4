#include "service/http/connection_budget.h"

#include <utility>

namespace dbsync::service::http {

void ConnectionBudget::AwaitCaller(Entry& entry) {
  Unlist(entry);
  while (!awaited_.empty() && awaited_.size() + served_ >= most_connections_) Close(*awaited_.begin()->second);
  entry.turn = ++turns_;
  awaited_[entry.turn] = &entry;
}

void ConnectionBudget::AwaitServer(Entry& entry) {
  Unlist(entry);
  entry.turn = kServed;
  ++served_;
}

void ConnectionBudget::Remove(Entry& entry) {
  Unlist(entry);
  bytes_ -= std::exchange(entry.bytes, 0);
}

bool ConnectionBudget::Reserve(Entry& entry, std::size_t bytes) {
  bytes_ -= std::exchange(entry.bytes, 0);
  for (auto next = awaited_.begin(); next != awaited_.end() && bytes_ + bytes > most_bytes_;) {
    if (Entry& other = *(next++)->second; other.bytes > 0) Close(other);
  }
  if (bytes_ + bytes > most_bytes_) return false;
  entry.bytes = bytes;
  bytes_ += bytes;
  return true;
}

void ConnectionBudget::Unlist(Entry& entry) {
  if (entry.turn == kServed) --served_;
  awaited_.erase(std::exchange(entry.turn, 0));
}

void ConnectionBudget::Close(Entry& entry) {
  Remove(entry);
  entry.close();
}

}  // namespace dbsync::service::http
