#include "hitstream/job/detail/Signals.h"

#include <csignal>

namespace hitstream::job {
namespace {

std::atomic<bool> stopRequested{false};
std::atomic<int> caught{0};

void requestStop(int signal) {
  caught = signal;
  stopRequested = true;
}

}  // namespace

const std::atomic<bool>& catchStopSignals() {
  if (caught != 0) return stopRequested;
  struct sigaction action{};
  action.sa_handler = requestStop;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A terminal that closes sends it twice.
  action.sa_flags = SA_RESTART;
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
