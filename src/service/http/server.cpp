#include "service/http/server.h"

#include <fmt/format.h>
#include <linux/sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <sstream>
#include <thread>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "service/http/connection_budget.h"
#include "service/http/peer.h"

namespace dbsync::service::http {
namespace {

namespace asio = boost::asio;
namespace wire = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using std::chrono::seconds;

constexpr seconds kIdleTimeout(60);  // Also for a whole request to arrive, and for a whole answer to leave.
constexpr seconds kLinger(2);

std::size_t MostConnections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::min<std::size_t>(Server::kMostConnections, files.rlim_cur / 2);
}

// What the connections share. It outlives them.
struct Shared {
  Server::Handler handler;
  ConnectionBudget budget{MostConnections(), Server::kMostBodyBytes};
  std::atomic<int> unanswered = 0;
};

Request ReadHead(const wire::request_header<>& head) {
  const std::string target(head.target());
  const std::size_t mark = std::min(target.find('?'), target.size());
  Request request = {.method = head.method() == wire::verb::head ? "GET" : std::string(head.method_string()),
                     .path = target.substr(0, mark),
                     .query = target.substr(std::min(mark + 1, target.size()))};
  for (const auto& field : head) {
    std::string& value = request.headers[text::Lower(std::string(field.name_string()))];
    value += (value.empty() ? "" : ",") + std::string(field.value());
  }
  return request;
}

// Reads a request, waits for its answer, writes that, and starts again. Its pending operations keep it alive.
class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(tcp::socket socket, Shared& shared)
      : socket_(std::move(socket)), deadline_(socket_.get_executor()), shared_(shared) {
    error_code ignored;
    socket_.set_option(tcp::no_delay(true), ignored);
  }

  ~Session() { SetAnswering(false); }

  void Read() {
    parser_.emplace();
    parser_->header_limit(Server::kLargestHead);
    parser_->body_limit(Server::kLargestBody);
    CloseAfter(kIdleTimeout);
    wire::async_read_header(socket_, buffer_, *parser_, Then(&Session::OnHead));
  }

 private:
  // One type for all completions, so that each of Beast's operations is compiled once.
  std::function<void(error_code, std::size_t)> Then(void (Session::*step)()) {
    return [self = shared_from_this(), step](error_code error, std::size_t /*bytes*/) {
      error || !self->socket_.is_open() ? self->OnError(error) : std::invoke(step, *self);
    };
  }

  // Every connection ends here.
  void OnError(error_code error) {
    shared_.budget.Remove(share_);
    if (error == wire::error::body_limit) return Refuse(TooLarge());
    if (error == wire::error::header_limit) return Refuse(HeadTooLarge());
    const bool is_syntax = error.category() == make_error_code(wire::error::bad_method).category() &&
                           error != wire::error::end_of_stream && error != wire::error::partial_message;
    if (is_syntax) Refuse(ErrorResponse(Code::kBadRequest, "this is not HTTP/1.1: " + error.message()));
  }

  static Response TooLarge() {
    return ErrorResponse(Code::kTooLarge, fmt::format("a body has at most {} bytes", Server::kLargestBody));
  }

  static Response HeadTooLarge() {
    return ErrorResponse(Code::kHeadersTooLarge, "the request's headers are too large");
  }

  void Identify() {
    error_code ignored;
    const tcp::endpoint peer = socket_.remote_endpoint(ignored);
    request_.address = (std::ostringstream() << peer).str();
    if (peer.address().is_loopback()) request_.user = PeerUser(socket_.native_handle());
  }

  void OnHead() {
    const auto& head = parser_->get();
    if (std::cmp_greater(std::distance(head.begin(), head.end()), Server::kMostFields)) return Refuse(HeadTooLarge());
    request_ = ReadHead(head);
    if (request_.MayChange()) Identify();
    if (std::optional<Response> refusal = shared_.handler.screen(request_)) return Refuse(*std::move(refusal));
    if (parser_->content_length().value_or(0) > Server::kLargestBody) return Refuse(TooLarge());
    const std::size_t size = parser_->is_done() ? 0 : parser_->content_length().value_or(Server::kLargestBody);
    if ((request_.MayChange() && shared_.budget.IsCrowded()) || !shared_.budget.Reserve(share_, size)) {
      return Refuse(ErrorResponse(Code::kTooManyRequests, "too many requests wait for their answers"));
    }
    if (parser_->is_done()) return OnBody();
    if (text::Lower(request_.Header("expect")) != "100-continue") return ReadBody();
    static constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
    asio::async_write(socket_, asio::buffer(kContinue), Then(&Session::ReadBody));
  }

  void ReadBody() { wire::async_read(socket_, buffer_, *parser_, Then(&Session::OnBody)); }

  void OnBody() {
    deadline_.cancel();  // A job may take hours.
    request_.body = std::move(parser_->get().body());
    shared_.budget.AwaitServer(share_);
    shared_.budget.Reserve(share_, request_.body.size());
    SetAnswering(true);
    shared_.handler.serve(std::move(request_), [self = shared_from_this()](Response response) {
      asio::post(self->socket_.get_executor(), [self, answer = std::move(response)]() mutable {
        self->Write(std::move(answer), self->parser_->keep_alive());
      });
    });
  }

  void Refuse(Response refusal) { Write(std::move(refusal), false); }

  void Write(Response response, bool keep_alive) {
    response_ = {static_cast<wire::status>(response.code), parser_->get().version() == 10 ? 10U : 11U};
    response_.set(wire::field::content_type, std::string(response.content_type));
    response_.set(wire::field::cache_control, "no-store");
    response_.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : response.headers) response_.set(name, value);
    response_.keep_alive(keep_alive);
    response_.content_length(response.body.size());
    if (parser_->get().method() != wire::verb::head) response_.body() = std::move(response.body);
    parser_->get().clear();
    std::string().swap(parser_->get().body());
    shared_.budget.Reserve(share_, 0);
    CloseAfter(kIdleTimeout);
    wire::async_write(socket_, response_, Then(&Session::OnWritten));
  }

  void OnWritten() {
    SetAnswering(false);
    if (std::exchange(response_, {}).keep_alive()) return Read();
    // Closing with unread bytes would reset the connection, and the caller might never see the answer.
    error_code ignored;
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
    CloseAfter(kLinger);
    Discard();
  }

  void Discard() {
    buffer_.clear();
    socket_.async_read_some(buffer_.prepare(Server::kLargestHead), Then(&Session::Discard));
  }

  void SetAnswering(bool is_answering) {
    if (std::exchange(is_answering_, is_answering) != is_answering) shared_.unanswered += is_answering ? 1 : -1;
  }

  void CloseAfter(seconds delay) {
    shared_.budget.AwaitCaller(share_);
    deadline_.expires_after(delay);
    deadline_.async_wait([session = weak_from_this()](error_code error) {
      if (const std::shared_ptr<Session> self = session.lock(); self && !error) self->Close();
    });
  }

  void Close() {
    error_code ignored;
    socket_.close(ignored);
  }

  tcp::socket socket_;
  asio::steady_timer deadline_;
  Shared& shared_;
  ConnectionBudget::Entry share_{.close = [this] { Close(); }};
  boost::beast::flat_buffer buffer_;
  std::optional<wire::request_parser<wire::string_body>> parser_;
  Request request_;
  wire::response<wire::string_body> response_;
  bool is_answering_ = false;
};

// From Linux 6.12, a thread with a short time slice gets a busy core sooner, though no more of it. Older kernels
// ignore the request. glibc 2.36 declares neither the call nor its argument.
void AskForShortSlices() {
  struct {
    std::uint32_t size = sizeof(*this);
    std::uint32_t policy = 0;
    std::uint64_t flags = SCHED_FLAG_KEEP_POLICY;
    std::int32_t nice = getpriority(PRIO_PROCESS, 0);
    std::uint32_t priority = 0;
    std::uint64_t slice_nanoseconds = 500'000;
    std::uint64_t deadline = 0;
    std::uint64_t period = 0;
  } attributes;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

tcp::endpoint Resolve(asio::io_context& io, const Address& address) {
  // Not left to the resolver: without a token, this name is trusted to mean loopback.
  const std::string host = text::Lower(address.host) == "localhost" ? "127.0.0.1" : address.host;
  return *tcp::resolver(io)
              .resolve(host, address.port, tcp::resolver::passive | tcp::resolver::numeric_service)
              .begin();
}

}  // namespace

struct Server::State {
  void Accept() {
    acceptor.async_accept([this](error_code error, tcp::socket socket) {
      if (!error) {
        std::make_shared<Session>(std::move(socket), shared)->Read();
        return Accept();
      }
      // Most likely there are no descriptors left, and trying again at once would spin.
      pause.expires_after(std::chrono::milliseconds(50));
      pause.async_wait([this](error_code /*error*/) { Accept(); });
    });
  }

  Shared shared;
  asio::io_context io{1};
  tcp::acceptor acceptor{io};
  asio::steady_timer pause{io};
  std::jthread thread;
};

Server::Server(const Address& address) : state_(std::make_unique<State>()) {
  try {
    state_->acceptor = tcp::acceptor(state_->io, Resolve(state_->io, address));
  } catch (const boost::system::system_error& error) {
    throw Error(ErrorKind::kConnection,
                fmt::format("cannot listen on {}:{}: {}", address.host, address.port, error.code().message()),
                "Choose another address with --listen.");
  }
}

Server::~Server() { Stop(); }

void Server::Start(Handler handler) {
  state_->shared.handler = std::move(handler);
  state_->Accept();
  state_->thread = std::jthread([this] {
    AskForShortSlices();
    state_->io.run();
  });
}

void Server::Stop() {
  if (!state_->thread.joinable()) return;
  const auto deadline = std::chrono::steady_clock::now() + kLinger;
  while (state_->shared.unanswered > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  state_->io.stop();
  state_->thread.join();
}

std::string Server::Url() const {
  std::ostringstream url;
  url << "http://" << state_->acceptor.local_endpoint();
  return url.str();
}

}  // namespace dbsync::service::http
