#include "hitstream/device/HostDriver.h"

#include <chrono>
#include <cstring>
#include <new>
#include <vector>

namespace hitstream {
namespace {

using Clock = std::chrono::steady_clock;
using Sequence = std::vector<Launch>;
constexpr std::align_val_t kHostAlignment{256};

Clock::time_point& timeOf(DriverEvent* event) { return *reinterpret_cast<Clock::time_point*>(event); }

class HostDriver final : public Driver {
 public:
  std::string name() const override { return "the CPU"; }
  Backend backend() const override { return Backend::Cpu; }
  bool isHost() const override { return true; }

  void* allocate(Memory /*kind*/, std::size_t bytes) override {
    return operator new(bytes, kHostAlignment, std::nothrow);
  }
  void release(Memory /*kind*/, void* address) override { operator delete(address, kHostAlignment); }

  DriverStream* createStream() override { return nullptr; }
  void destroyStream(DriverStream* /*stream*/) override {}
  bool idle(DriverStream* /*stream*/) override { return true; }
  void synchronize(DriverStream* /*stream*/) override {}
  void* nativeStream(DriverStream* /*stream*/) override { return nullptr; }

  DriverEvent* createEvent(bool /*timed*/) override { return reinterpret_cast<DriverEvent*>(new Clock::time_point); }
  void destroyEvent(DriverEvent* event) override { delete &timeOf(event); }
  void record(DriverEvent* event, DriverStream* /*stream*/) override { timeOf(event) = Clock::now(); }
  bool complete(DriverEvent* /*event*/) override { return true; }
  void wait(DriverStream* /*stream*/, DriverEvent* /*event*/) override {}
  double secondsBetween(DriverEvent* first, DriverEvent* second) override {
    return std::chrono::duration<double>(timeOf(second) - timeOf(first)).count();
  }

  void upload(DriverStream* /*stream*/, void* destination, const void* source, std::size_t bytes) override {
    std::memcpy(destination, source, bytes);
  }
  void download(DriverStream* /*stream*/, void* destination, const void* source, std::size_t bytes) override {
    std::memcpy(destination, source, bytes);
  }
  void fill(DriverStream* /*stream*/, void* destination, std::byte value, std::size_t bytes) override {
    std::memset(destination, std::to_integer<int>(value), bytes);
  }
  void launch(DriverStream* /*stream*/, const Launch& launch) override { runOnHost(launch); }

  DriverGraph* createGraph(std::span<const Launch> launches) override {
    return reinterpret_cast<DriverGraph*>(new Sequence(launches.begin(), launches.end()));
  }
  void destroyGraph(DriverGraph* graph) override { delete reinterpret_cast<Sequence*>(graph); }
  void launchGraph(DriverStream* /*stream*/, DriverGraph* graph) override {
    for (const Launch& launch : *reinterpret_cast<Sequence*>(graph)) runOnHost(launch);
  }
};

}  // namespace

std::unique_ptr<Driver> makeHostDriver() { return std::make_unique<HostDriver>(); }

void runOnHost(const Launch& launch) {
  const auto* calls = static_cast<const std::byte*>(launch.calls);
  for (std::size_t event = 0; event < launch.events; ++event) {
    launch.kernel->hostEntry(calls + event * launch.kernel->callSize);
  }
}

}  // namespace hitstream
