#include "hitstream/ranges/Ranks.h"

#include <algorithm>

#include "hitstream/base/ByteReader.h"
#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"
#include "hitstream/job/detail/ExitStatus.h"
#include "hitstream/job/detail/Signals.h"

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

Ranks::Ranks(std::unique_ptr<Network> network) : network_(std::move(network)) {
  if (!leads()) return;
  coordinator_.emplace(count(), [this](unsigned to, const Message& message) { deliver(to, message); });
  if (count() > 1) server_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

Rank Ranks::own() const {
  if (!network_) return {};
  return {network_->rank(), network_->ranks(), network_->nodePlace().rank, network_->nodePlace().ranks};
}

void Ranks::deliver(unsigned to, const Message& message) {
  if (to != own().index) {
    const std::scoped_lock lock(networkMutex_);
    network_->send(to, encode(message));
    return;
  }
  const std::scoped_lock lock(inboxMutex_);
  if (message.kind == Message::Kind::Stop) {
    stopped_ = true;
    job::stopEvents();
  } else {
    inbox_.push_back(message);
  }
  arrived_.notify_one();
}

std::optional<Network::Letter> Ranks::receive() {
  const std::scoped_lock lock(networkMutex_);
  return network_->receive();
}

void Ranks::serve(const std::stop_token& stop) noexcept {
  try {
    while (!stop.stop_requested()) {
      while (const auto letter = receive()) coordinator_->handle(letter->from, decode(*letter));
      if (const auto stuck = coordinator_->stuckRank()) throw InputError("rank {} does not stop; ending all", *stuck);
      std::this_thread::sleep_for(kServerNap);
    }
  } catch (...) {
    logMessage(LogLevel::Error, describe(std::current_exception()));
    const std::scoped_lock lock(networkMutex_);
    network_->abort(job::kFailed);
  }
}

void Ranks::tell(const Message& message) {
  if (leads()) {
    coordinator_->handle(0, message);
  } else {
    deliver(0, message);
  }
}

void Ranks::listen() {
  if (job::stopSignal() != 0 && !std::exchange(signalTold_, true))
    tell({Message::Kind::Interrupted, {.code = job::stopSignal()}});
  if (leads()) return;
  while (const auto letter = receive()) deliver(own().index, decode(*letter));
}

Message Ranks::awaitOrStop(Message::Kind kind, bool stoppable) {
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

std::optional<Message> Ranks::await(Message::Kind kind) {
  Message message = awaitOrStop(kind, true);
  return message.kind == kind ? std::optional(std::move(message)) : std::nullopt;
}

void Ranks::leave() {
  listen();
  signalTold_ = true;
  tell({Message::Kind::Left});
  if (leads()) awaitOrStop(Message::Kind::AllLeft, false);
}

int Ranks::end(int status) {
  if (!leads()) return static_cast<int>(awaitOrStop(Message::Kind::End, false).numbers.code);
  for (unsigned other = 1; other < count(); ++other) deliver(other, {Message::Kind::End, {.code = status}});
  return status;
}

}  // namespace hitstream
