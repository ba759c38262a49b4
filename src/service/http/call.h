#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "service/http/message.h"

namespace dbsync::service::http {

/// A request that has found its route. The accessors throw a contract error for what the caller got wrong.
class Call {
 public:
  /// `subject` is the segment of the path that stands for the route's `{id}` or `{ids}`, as it was sent.
  Call(Request request, std::string subject, Respond respond);

  const std::string& body() const { return request_.body; }

  /// Who sent it, for the log. It may wait for the system's list of users.
  std::string Caller() const;

  /// For a route that answers later.
  const Respond& respond() const { return respond_; }

  std::string Id() const;

  /// Without repeats, in the caller's order.
  std::vector<std::string> Ids() const;

  /// A parameter of the query, from 1 to `highest`.
  std::int64_t Number(const std::string& name, std::int64_t absent, std::int64_t highest) const;

  /// False for `?items=false`.
  bool WantsItems() const;

 private:
  Request request_;
  std::string subject_;
  Respond respond_;
  std::map<std::string, std::string> parameters_;
};

}  // namespace dbsync::service::http
