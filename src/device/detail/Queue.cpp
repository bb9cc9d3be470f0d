#include "hitstream/device/detail/Queue.h"

#include <atomic>

namespace hitstream {

struct Fence::State {
  State(std::shared_ptr<Context> owner, bool timed)
      : context(std::move(owner)), event(context->driver().createEvent(timed)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    context->attempt([this](Driver& driver) { driver.destroyEvent(event); });
  }

  std::shared_ptr<Context> context;
  DriverEvent* event;
};

bool Fence::reached() const { return state_->context->driver().complete(state_->event); }

double Fence::secondsSince(const Fence& earlier) const {
  return state_->context->driver().secondsBetween(earlier.state_->event, state_->event);
}

namespace {
std::uint64_t nextQueueId() {
  static std::atomic<std::uint64_t> last{0};
  return ++last;
}
}  // namespace

Queue::State::State(std::shared_ptr<Context> owner)
    : context(std::move(owner)), stream(context->driver().createStream()), id(nextQueueId()) {}

Queue::State::~State() {
  context->attempt([this](Driver& driver) { driver.destroyStream(stream); });
}

Queue::Queue(std::shared_ptr<Context> context) : state_(std::make_shared<State>(std::move(context))) {}

Fence Queue::record(bool timed) const {
  auto fence = std::make_shared<Fence::State>(state_->context, timed);
  driver().record(fence->event, stream());
  return Fence(std::move(fence));
}

void Queue::wait(const Fence& fence) const { driver().wait(stream(), fence.state_->event); }

}  // namespace hitstream
