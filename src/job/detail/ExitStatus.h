#pragma once

namespace hitstream::job {

inline constexpr int kFailed = 1;
inline constexpr int kEventsRefused = 2;
/// Plus the signal.
inline constexpr int kSignalled = 128;

}  // namespace hitstream::job
