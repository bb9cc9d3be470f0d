#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace hitstream {

/// Where a process stands among those of its machine.
struct NodePlace {
  unsigned rank = 0;
  unsigned ranks = 1;
};

/// All that a job needs of MPI. One thread may use it at a time, and a call waits for other ranks only if it says so.
/// Letters from one rank to another keep their order.
class Network {
 public:
  struct Letter {
    unsigned from;
    std::string bytes;
  };

  Network() = default;
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  /// Waits for all ranks to get here.
  virtual ~Network() = default;

  virtual unsigned rank() const = 0;
  virtual unsigned ranks() const = 0;
  virtual NodePlace nodePlace() const = 0;
  /// Among those of its machine that give the same key. Every rank must call it, and waits for the others.
  virtual NodePlace placeAmongAlike(std::uint32_t key) = 0;

  /// The letter may not leave until receive() is called.
  virtual void send(unsigned to, std::string bytes) = 0;
  virtual std::optional<Letter> receive() = 0;

  /// Ends all ranks at once.
  virtual void abort(int status) = 0;
};

}  // namespace hitstream

/// The entry of the MPI library. The caller owns the result, which is null if MPI cannot serve a process with threads.
extern "C" hitstream::Network* hitstreamJoinMpi();
