#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <thread>

#include "hitstream/framework/Declarations.h"
#include "hitstream/ranges/Coordinator.h"
#include "hitstream/ranges/Network.h"

namespace hitstream {

/// One rank's line to the coordinator, for its main thread. On rank 0 it holds the coordinator, and a thread that
/// passes on the other ranks' messages while this one works. Whoever waits sleeps.
class Ranks {
 public:
  /// Without a network, the process is the only rank.
  explicit Ranks(std::unique_ptr<Network> network);
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks() = default;

  Rank own() const;
  unsigned count() const { return own().count; }
  bool leads() const { return own().index == 0; }
  /// Only on rank 0.
  Coordinator& coordinator() { return *coordinator_; }

  void tell(const Message& message);
  /// Passes a signal on to the coordinator, and its Stop on to the events of this process.
  void listen();
  /// Waits for a message of this kind. Returns nothing once the ranks are to stop.
  std::optional<Message> await(Message::Kind kind);

  /// Says that this rank is through. Rank 0 then waits until all are.
  void leave();
  /// Returns rank 0's status on every rank, once that has called it.
  int end(int status);

 private:
  void deliver(unsigned to, const Message& message);
  std::optional<Network::Letter> receive();
  Message awaitOrStop(Message::Kind kind, bool stoppable);
  void serve(const std::stop_token& stop) noexcept;

  std::unique_ptr<Network> network_;
  std::mutex networkMutex_;
  std::optional<Coordinator> coordinator_;

  std::mutex inboxMutex_;
  std::condition_variable arrived_;
  std::deque<Message> inbox_;
  bool stopped_ = false;

  /// Whether the coordinator has been told of a signal, or is past caring.
  bool signalTold_ = false;
  /// Last, so that it ends first.
  std::jthread server_;
};

}  // namespace hitstream
