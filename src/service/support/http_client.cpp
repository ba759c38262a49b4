#include "service/support/http_client.h"

#include <curl/curl.h>

#include <memory>

#include "core/error.h"

namespace dbsync::service::support {
namespace {

std::size_t Keep(const char* bytes, std::size_t /*always_one*/, std::size_t count, std::string* body) {
  if (body != nullptr) body->append(bytes, count);
  return count;
}

int AbortIfStopped(const std::stop_token* stop, curl_off_t /*unused*/, curl_off_t /*unused*/, curl_off_t /*unused*/,
                   curl_off_t /*unused*/) {
  return stop->stop_requested() ? 1 : 0;
}

}  // namespace

HttpAnswer Fetch(const HttpCall& call, const std::stop_token& stop) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(), curl_easy_cleanup);
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl_slist_free_all);
  for (const std::string& header : call.headers) headers.reset(curl_slist_append(headers.release(), header.c_str()));
  HttpAnswer answer;
  CURL* curl = handle.get();
  curl_easy_setopt(curl, CURLOPT_URL, call.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "dbsync");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, call.timeout.count());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Keep);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, call.body ? nullptr : &answer.body);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, AbortIfStopped);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &stop);
  if (call.body) curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call.body->c_str());
  if (const CURLcode result = curl_easy_perform(curl); result != CURLE_OK) {
    throw Error(ErrorKind::kConnection, curl_easy_strerror(result));
  }
  long status = 0;  // NOLINT(google-runtime-int): curl's own type.
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  answer.status = static_cast<int>(status);
  return answer;
}

std::string EscapeForUrl(const std::string& text) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return escaped.get();
}

}  // namespace dbsync::service::support
