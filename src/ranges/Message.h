#pragma once

#include <cstdint>
#include <string>

#include "hitstream/ranges/Range.h"

namespace hitstream {

/// What a rank has to work with.
struct Resources {
  unsigned threads = 0;
  unsigned inFlight = 0;
  unsigned gpus = 0;
  unsigned cores = 0;
};

/// What a rank and the coordinator tell each other.
struct Message {
  enum class Kind : std::uint8_t {
    // From a rank.
    Ready,        ///< it has warmed up, with `resources`; `text` is its host
    Done,         ///< it has done `range` in `seconds`, and is free
    Interrupted,  ///< by the signal `code`
    Failed,       ///< `text` is the error
    Left,         ///< its ranges are durable, and it has let go of the work directory; every rank's last message
    // To a rank.
    Invite,   ///< `text` is the scratch folder in the work directory
    Begin,    ///< all are ready
    Work,     ///< on `range`, which is empty if none is left
    Stop,     ///< at any time: finish the events in flight, and leave
    AllLeft,  ///< to rank 0 alone
    End,      ///< exit with the status `code`
  };

  struct Numbers {
    Range range{};
    double seconds = 0;
    double cpuSeconds = 0;
    Resources resources{};
    std::int64_t code = 0;
  };

  Kind kind;
  Numbers numbers{};
  std::string text{};
};

}  // namespace hitstream
