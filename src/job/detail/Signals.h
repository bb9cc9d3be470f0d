#pragma once

#include <atomic>

namespace hitstream::job {

/// From now on, SIGINT and SIGTERM set the returned flag; the same again, over a second later, ends the process at
/// once. SIGHUP sets it too, unless that is ignored. A file that grows past its limit gives an error rather than a
/// signal.
const std::atomic<bool>& catchStopSignals();

/// Sets that flag without a signal.
void stopEvents();

/// The signal that set the flag, or 0.
int stopSignal();

/// Of one of those three, or of 0 for a stop without a signal.
const char* signalName(int signal);

}  // namespace hitstream::job
