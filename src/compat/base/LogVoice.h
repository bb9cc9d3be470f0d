#pragma once

#include <string>

#include "hitstream/base/Log.h"

namespace hitstream {
namespace compat {

inline void setVoice(const bool* muted, const std::string* prefix) {
  static bool isMuted = false;
  static std::string start;
  if (muted != nullptr) isMuted = *muted;
  if (prefix != nullptr) start = *prefix;
  setLogSink([quiet = isMuted, first = start](LogLevel level, std::string_view text) {
    if (!quiet) printMessage(level, text, first);
  });
}

}  // namespace compat

inline void muteLines(bool muted) noexcept { compat::setVoice(&muted, nullptr); }
inline void prefixLines(std::string prefix) { compat::setVoice(nullptr, &prefix); }

}  // namespace hitstream
