#include "hitstream/job/detail/Signals.h"

#include <semaphore.h>

#include <chrono>
#include <csignal>
#include <mutex>
#include <thread>

namespace hitstream::job {
namespace {

std::atomic<bool> stopRequested{false};
std::atomic<int> caught{0};
/// Counts the times that a signal has come to be ignored. Unlike C++'s semaphores, a handler may post it.
sem_t ignored;

/// One request may come twice: `timeout` signals its child and then its group. So the kernel is to drop the signal for
/// a second. A handler could not tell how soon it came again, since it runs late if its thread waits for a disk.
void requestStop(int signal) {
  caught = signal;
  stopRequested = true;
  if (signal == SIGHUP) return;
  static_cast<void>(std::signal(signal, SIG_IGN));
  sem_post(&ignored);
}

bool isIgnored(int signal) {
  struct sigaction now{};
  return sigaction(signal, nullptr, &now) == 0 && now.sa_handler == SIG_IGN;
}

[[noreturn]] void makeIgnoredSignalsDeadly() {
  for (;;) {
    if (sem_wait(&ignored) != 0) continue;
    const bool interrupted = isIgnored(SIGINT);
    const bool terminated = isIgnored(SIGTERM);
    std::this_thread::sleep_for(std::chrono::seconds(1));
    if (interrupted) static_cast<void>(std::signal(SIGINT, SIG_DFL));
    if (terminated) static_cast<void>(std::signal(SIGTERM, SIG_DFL));
  }
}

}  // namespace

const std::atomic<bool>& catchStopSignals() {
  if (caught != 0) return stopRequested;
  static std::once_flag started;
  std::call_once(started, [] {
    sem_init(&ignored, 0, 0);
    std::thread(makeIgnoredSignalsDeadly).detach();
  });
  struct sigaction action{};
  action.sa_handler = requestStop;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  if (!isIgnored(SIGHUP)) sigaction(SIGHUP, &action, nullptr);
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
