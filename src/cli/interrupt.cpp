#include "cli/interrupt.h"

#include <pthread.h>

#include <cstdlib>

namespace dbsync::cli {

Interrupt::Interrupt() {
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  waiter_ = std::jthread([this](const std::stop_token& closing) { Wait(closing); });
}

Interrupt::~Interrupt() {
  waiter_.request_stop();
  pthread_kill(waiter_.native_handle(), SIGINT);
}

void Interrupt::Wait(const std::stop_token& closing) {
  constexpr int kKilledBySignal = 128;
  // Cancelling may wait for a server, and the second signal must get through meanwhile.
  std::jthread canceller;
  for (int signal = 0; sigwait(&signals_, &signal) == 0 && !closing.stop_requested();) {
    if (canceller.joinable()) std::_Exit(kKilledBySignal + signal);
    canceller = std::jthread([this] { stop_.request_stop(); });
  }
}

}  // namespace dbsync::cli
