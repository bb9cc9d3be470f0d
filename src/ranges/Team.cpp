#include "hitstream/ranges/Team.h"

#include <algorithm>

#include "hitstream/base/ByteReader.h"
#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"
#include "hitstream/job/ExitStatus.h"
#include "hitstream/job/Signals.h"

namespace hitstream {
namespace {

/// MPI cannot wait without spinning, so its users nap between looks.
constexpr std::chrono::microseconds kServerNap{1000};
/// A rank naps for a share of the time that it has waited, within these bounds.
constexpr std::chrono::microseconds kShortestNap{100};
constexpr std::chrono::microseconds kLongestNap{20'000};
constexpr int kNapsInWait = 16;

std::string encode(const Message& message) {
  std::string bytes(1, static_cast<char>(message.kind));
  bytes.append(reinterpret_cast<const char*>(&message.numbers), sizeof(message.numbers));
  return bytes + message.text;
}

Message decode(const Network::Letter& letter) {
  ByteReader reader(fmt::format("a message of rank {}", letter.from), std::as_bytes(std::span(letter.bytes)));
  Message message{reader.read<Message::Kind>("kind"), reader.read<Message::Numbers>("numbers")};
  message.text = letter.bytes.substr(reader.offset());
  return message;
}

}  // namespace

Team::Team(std::unique_ptr<Network> network) : network_(std::move(network)) {
  if (!leads()) return;
  coordinator_.emplace(ranks(), [this](unsigned to, const Message& message) { deliver(to, message); });
  if (ranks() > 1) server_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

void Team::deliver(unsigned to, const Message& message) {
  if (to != rank()) {
    const std::scoped_lock lock(networkMutex_);
    network_->send(to, encode(message));
    return;
  }
  const std::scoped_lock lock(inboxMutex_);
  if (message.kind == Message::Kind::Stop) {
    stopped_ = true;
    stopEvents();
  } else {
    inbox_.push_back(message);
  }
  arrived_.notify_one();
}

std::optional<Network::Letter> Team::receive() {
  const std::scoped_lock lock(networkMutex_);
  return network_->receive();
}

void Team::serve(const std::stop_token& stop) noexcept {
  try {
    while (!stop.stop_requested()) {
      while (const auto letter = receive()) coordinator_->handle(letter->from, decode(*letter));
      if (const auto stuck = coordinator_->stuckRank()) throw InputError("rank {} does not stop; ending all", *stuck);
      std::this_thread::sleep_for(kServerNap);
    }
  } catch (...) {
    printLine(describe(std::current_exception()));
    const std::scoped_lock lock(networkMutex_);
    network_->abort(kFailed);
  }
}

void Team::tell(const Message& message) {
  if (leads()) {
    coordinator_->handle(0, message);
  } else {
    deliver(0, message);
  }
}

void Team::listen() {
  if (stopSignal() != 0 && !std::exchange(signalTold_, true))
    tell({Message::Kind::Interrupted, {.code = stopSignal()}});
  if (leads()) return;
  while (const auto letter = receive()) deliver(rank(), decode(*letter));
}

Message Team::awaitOrStop(Message::Kind kind, bool stoppable) {
  const auto began = std::chrono::steady_clock::now();
  while (true) {
    listen();
    std::unique_lock lock(inboxMutex_);
    if (stoppable && stopped_) return {Message::Kind::Stop};
    if (const auto found = std::ranges::find(inbox_, kind, &Message::kind); found != inbox_.end()) {
      Message message = std::move(*found);
      inbox_.erase(found);
      return message;
    }
    const auto waited = std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::steady_clock::now() - began);
    arrived_.wait_for(lock, std::clamp(waited / kNapsInWait, kShortestNap, kLongestNap));
  }
}

std::optional<Message> Team::await(Message::Kind kind) {
  Message message = awaitOrStop(kind, true);
  return message.kind == kind ? std::optional(std::move(message)) : std::nullopt;
}

void Team::leave() {
  listen();
  signalTold_ = true;
  tell({Message::Kind::Left});
  if (leads()) awaitOrStop(Message::Kind::AllLeft, false);
}

int Team::end(int status) {
  if (!leads()) return static_cast<int>(awaitOrStop(Message::Kind::End, false).numbers.code);
  for (unsigned other = 1; other < ranks(); ++other) deliver(other, {Message::Kind::End, {.code = status}});
  return status;
}

}  // namespace hitstream
