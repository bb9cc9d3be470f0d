#include "base/Log.h"

#include <cstdio>

namespace hitstream {

void printLine(std::string_view text) noexcept {
  // There is nowhere left to report a failure to write a report.
  flockfile(stdout);
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));
  static_cast<void>(std::fputc('\n', stdout));
  static_cast<void>(std::fflush(stdout));
  funlockfile(stdout);
}

}  // namespace hitstream
