#include "service/hooks/hook_sender.h"

#include <spdlog/spdlog.h>

#include <thread>

#include "core/error.h"
#include "service/hooks/hook_call.h"

namespace dbsync::service::hooks {
namespace {

using std::chrono::milliseconds;
using store::Connection;

constexpr int kThreads = 8;
constexpr milliseconds kPoll(250);
constexpr std::chrono::seconds kLongestCall(15);

}  // namespace

HookSender::HookSender(store::Store& store)
    : store_(store), threads_(kThreads), ticker_("hooks", milliseconds(0), [this] {
        // A backlog is not made to wait for the next poll.
        return SendDue() ? milliseconds(5) : kPoll;
      }) {}

HookSender::~HookSender() { stop_.request_stop(); }

void HookSender::Flush(milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  try {
    while (std::chrono::steady_clock::now() < deadline && (SendDue() || under_way_ > 0)) {
      std::this_thread::sleep_for(milliseconds(5));
    }
  } catch (const Error& error) {
    spdlog::warn("undelivered hooks will be called after the next start: {}", error.what());
  }
}

bool HookSender::SendDue() {
  const std::lock_guard lock(taking_);
  const Time now = store_.Now();
  bool is_any_due = false;
  store_.database().Use([&](Connection& connection) { is_any_due = store::hook_table::IsAnyDue(connection, now); });
  if (!is_any_due || under_way_ == kThreads) return false;
  std::vector<store::hook_table::Call> calls;
  store_.Record([&](Connection& connection) {
    calls = store::hook_table::Take(connection, now, now + kLongestCall, kThreads - under_way_);
  });
  for (store::hook_table::Call& call : calls) {
    ++under_way_;
    threads_.Post([this, call = std::move(call)] {
      Send(call);
      --under_way_;
    });
  }
  return !calls.empty();
}

void HookSender::Send(const store::hook_table::Call& call) {
  std::optional<std::string> failure;
  try {
    failure = CallHook(store_.cipher().Decrypt(call.url), call.event, call.body, stop_.get_token());
  } catch (const Error& error) {
    failure = error.cause();
  }
  std::optional<Time> retry_at;
  if (failure && call.attempts < kMostAttempts) {
    retry_at = store_.Now() + HookBackoff(call.attempts);
    spdlog::warn("{}: hooks.{} failed, and will be tried again: {}", call.id, call.event, *failure);
  } else if (failure) {
    spdlog::error("{}: hooks.{} failed {} times, and will not be tried again: {}", call.id, call.event, call.attempts,
                  *failure);
  }
  try {
    store_.Record([&](Connection& connection) { store::hook_table::Finish(connection, call, retry_at); });
  } catch (const Error& error) {
    spdlog::warn("{}: hooks.{} may be called again: {}", call.id, call.event, error.what());
  }
}

}  // namespace dbsync::service::hooks
