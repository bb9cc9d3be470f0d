#include "hitstream/ranges/Coordinator.h"

#include <algorithm>

#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"

namespace hitstream {
namespace {
/// How long ranks get to save their ranges after another has failed.
constexpr std::chrono::seconds kGraceAfterFailure{20};
}  // namespace

Coordinator::Coordinator(unsigned ranks, std::function<void(unsigned, const Message&)> send)
    : send_(std::move(send)), state_{std::vector<Rank>(ranks)} {}

void Coordinator::invite(const std::string& scratch, std::vector<Range> todo, std::uint64_t fixedEvents,
                         std::uint64_t grain) {
  const std::scoped_lock lock(mutex_);
  todo_ = std::move(todo);
  fixedEvents_ = fixedEvents;
  grain_ = grain;
  tellAll({.kind = Message::Kind::Invite, .text = scratch});
}

void Coordinator::handle(unsigned from, const Message& message) {
  const std::scoped_lock lock(mutex_);
  Rank& rank = state_.ranks.at(from);
  switch (message.kind) {
    case Message::Kind::Ready:
      rank.host = message.text;
      rank.resources = message.numbers.resources;
      if (++ready_ == state_.ranks.size() && !stopped_) begin();
      return;
    case Message::Kind::Done:
      book(from, message.numbers);
      if (!stopped_) send_(from, {Message::Kind::Work, {plan_->take(from)}});
      return;
    case Message::Kind::Interrupted:
      if (state_.signal == 0) state_.signal = static_cast<int>(message.numbers.code);
      return stop();
    case Message::Kind::Failed:
      return fail(from, message.text);
    case Message::Kind::Left:
      rank.left = true;
      if (++left_ == state_.ranks.size()) send_(0, {Message::Kind::AllLeft});
      return;
    default:
      throw Error("rank {} has sent a message of the unknown kind {}", from, static_cast<int>(message.kind));
  }
}

void Coordinator::begin() {
  std::vector<unsigned> inFlight;
  inFlight.reserve(state_.ranks.size());
  for (const Rank& rank : state_.ranks) inFlight.push_back(rank.resources.inFlight);
  plan_.emplace(todo_, inFlight, fixedEvents_, grain_);
  began_ = Clock::now();
  tellAll({Message::Kind::Begin});
  for (unsigned rank = 0; rank < state_.ranks.size(); ++rank) send_(rank, {Message::Kind::Work, {plan_->take(rank)}});
}

void Coordinator::book(unsigned from, const Message::Numbers& done) {
  Rank& rank = state_.ranks[from];
  rank.events += done.range.events;
  rank.busySeconds += done.seconds;
  ++rank.ranges;
  state_.events += done.range.events;
  state_.cpuSeconds += done.cpuSeconds;
  state_.seconds = std::chrono::duration<double>(Clock::now() - began_).count();
  plan_->measured(from, done.range.events, done.seconds);
}

void Coordinator::fail(unsigned from, const std::string& error) {
  if (errors_.empty()) {
    failed_ = Clock::now();
    state_.error = error;
  }
  // A bad file or flag usually fails every rank alike.
  if (errors_.insert(error).second)
    logMessage(LogLevel::Error, state_.ranks.size() > 1 ? fmt::format("Rank {}: {}", from, error) : error);
  stop();
}

void Coordinator::dismiss() {
  const std::scoped_lock lock(mutex_);
  stop();
}

void Coordinator::stop() {
  if (!std::exchange(stopped_, true)) tellAll({Message::Kind::Stop});
}

void Coordinator::tellAll(const Message& message) const {
  for (unsigned rank = 0; rank < state_.ranks.size(); ++rank) send_(rank, message);
}

Coordinator::State Coordinator::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

std::optional<unsigned> Coordinator::stuckRank() const {
  const std::scoped_lock lock(mutex_);
  if (errors_.empty() || left_ == state_.ranks.size() || Clock::now() - failed_ < kGraceAfterFailure) return {};
  return static_cast<unsigned>(std::ranges::find(state_.ranks, false, &Rank::left) - state_.ranks.begin());
}

}  // namespace hitstream
