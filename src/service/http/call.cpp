#include "service/http/call.h"

#include <fmt/format.h>
#include <pwd.h>
#include <uriparser/Uri.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "core/contract_parser.h"
#include "core/error.h"
#include "core/text.h"

namespace dbsync::service::http {
namespace {

std::string Unescape(std::string text) {
  text.resize(uriUnescapeInPlaceA(text.data()) - text.data());
  return text;
}

std::map<std::string, std::string> ParseQuery(const std::string& query) {
  UriQueryListA* first = nullptr;
  uriDissectQueryMallocA(&first, nullptr, query.data(), query.data() + query.size());
  const std::unique_ptr<UriQueryListA, decltype(&uriFreeQueryListA)> list(first, uriFreeQueryListA);
  std::map<std::string, std::string> parameters;
  for (const UriQueryListA* entry = first; entry != nullptr; entry = entry->next) {
    parameters[entry->key] = entry->value != nullptr ? entry->value : "";
  }
  return parameters;
}

}  // namespace

Call::Call(Request request, std::string subject, Respond respond)
    : request_(std::move(request)),
      subject_(Unescape(std::move(subject))),
      respond_(std::move(respond)),
      parameters_(ParseQuery(request_.query)) {}

std::string Call::Caller() const {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> texts{};
  if (request_.user) getpwuid_r(*request_.user, &entry, texts.data(), texts.size(), &found);
  return found == nullptr ? request_.Caller() : fmt::format("{}, {}", found->pw_name, request_.Caller());
}

std::string Call::Id() const {
  ValidateId(subject_);
  return subject_;
}

std::vector<std::string> Call::Ids() const {
  std::vector<std::string> ids;
  for (const std::string_view id : text::Split(subject_, ',')) {
    ValidateId(id);
    if (std::ranges::find(ids, id) == ids.end()) ids.emplace_back(id);
  }
  return ids;
}

std::int64_t Call::Number(const std::string& name, std::int64_t absent, std::int64_t highest) const {
  if (!parameters_.contains(name)) return absent;
  const std::int64_t number = text::ToInteger(parameters_.at(name)).value_or(0);
  if (number < 1 || number > highest) {
    throw Error(ErrorKind::kContract, fmt::format("{} must be a number from 1 to {}", name, highest));
  }
  return number;
}

bool Call::WantsItems() const {
  const std::string value = parameters_.contains("items") ? parameters_.at("items") : "true";
  if (value != "true" && value != "false") throw Error(ErrorKind::kContract, "items must be true or false");
  return value == "true";
}

}  // namespace dbsync::service::http
