#include "hitstream/job/detail/Signals.h"

#include <chrono>
#include <csignal>

namespace hitstream::job {
namespace {

std::atomic<bool> stopRequested{false};
std::atomic<int> caught{0};

/// One request may come twice: `timeout` signals its child and then its group, and so does a terminal that closes.
bool isSecondRequest(int signal) {
  using Clock = std::chrono::steady_clock;
  static constinit std::atomic<Clock::time_point> interrupted{Clock::time_point::max()};
  static constinit std::atomic<Clock::time_point> terminated{Clock::time_point::max()};
  if (signal == SIGHUP) return false;
  const Clock::time_point now = Clock::now();
  Clock::time_point first = Clock::time_point::max();
  return !(signal == SIGINT ? interrupted : terminated).compare_exchange_strong(first, now) &&
         now - first > std::chrono::seconds(1);
}

void requestStop(int signal) {
  caught = signal;
  stopRequested = true;
  if (!isSecondRequest(signal)) return;
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

}  // namespace

const std::atomic<bool>& catchStopSignals() {
  if (caught != 0) return stopRequested;
  struct sigaction action{};
  action.sa_handler = requestStop;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  struct sigaction before{};
  if (sigaction(SIGHUP, nullptr, &before) == 0 && before.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  return stopRequested;
}

void stopEvents() { stopRequested = true; }

int stopSignal() { return caught; }

const char* signalName(int signal) {
  if (signal == 0) return "the program";
  if (signal == SIGHUP) return "SIGHUP";
  return signal == SIGINT ? "SIGINT" : "SIGTERM";
}

}  // namespace hitstream::job
