#pragma once

namespace hitstream {

/// This thread's own T, as work space that a CPU traversal keeps from event to event. It is not inlined, because the
/// compiler would then look the thread's storage up again inside the caller's loops.
template <class T>
__attribute__((noinline)) T& threadScratch() {
  thread_local T scratch;
  return scratch;
}

}  // namespace hitstream
