#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "hitstream/device/detail/Recorder.h"
#include "hitstream/framework/Declarations.h"
#include "hitstream/framework/Event.h"

namespace hitstream {

/// A download that has been asked for. Return it from acquire(), and produce() gets the Arrived<T>.
template <class T>
class Pending {
 private:
  friend class Step;
  template <class>
  friend class Arrived;
  Pending(T columns, Landing* landings) : columns_(columns), landings_(landings) {}

  T columns_;
  Landing* landings_;
};

namespace detail {
struct Arrival;
class Deriver;
}  // namespace detail

/// A product whose columns the host can read, until the event ends. It can be put in the event for other modules.
template <class T>
class Arrived {
 public:
  const T& operator*() const { return columns_; }
  const T* operator->() const { return &columns_; }

 private:
  friend struct detail::Arrival;
  explicit Arrived(const Pending<T>& pending) : columns_(pending.columns_) {
    if (Landing* next = pending.landings_) columns_.visit([&](auto& column) { land(column, *next++); });
  }

  template <class E>
  static void land(Span<E>& span, Landing& landing) {
    span = {reinterpret_cast<E*>(landing.data), landing.size};
  }

  template <class E>
  static void land(List<E>& list, Landing& landing) {
    list = {reinterpret_cast<E*>(landing.data), &landing.size, landing.size};
  }

  T columns_;
};

/// Thrown to refuse an event that is beyond a limit. The job goes on without it.
class EventRefused : public InputError {
 public:
  using InputError::InputError;
};

/// An object of a type that only its owner knows.
using Boxed = std::unique_ptr<void, void (*)(void*)>;

template <class T>
Boxed box(T value) {
  return {new T(std::move(value)), [](void* address) { delete static_cast<T*>(address); }};
}

/// A module's access to one event: its products and conditions, and, through Recorder, its memory and launches.
class Step : public Recorder {
 public:
  const EventId& event() const { return event_; }
  /// For an observer's produce() and skip(). No path takes a refused event.
  const Decisions& decisions() const { return decisions_; }

  template <class T>
  const T& get(const Reads<T>& input) const {
    return *static_cast<const T*>(products_[input.port().index].get());
  }

  /// A module must put each of its outputs, once.
  template <class T>
  const T& put(const Writes<T>& output, std::type_identity_t<T> product) {
    return *static_cast<const T*>(store(output.port(), box(std::move(product))));
  }

  /// The view of a condition that kernels can be given.
  template <Uploadable T>
  auto get(const ESProduct<T>& product) {
    return product.onDevice(resources().device, resources().queue);
  }

  template <Uploadable T>
  auto get(const Needs<T>& condition) {
    return get(version(condition));
  }

  /// The value of a condition, on the host.
  template <class T>
  const T& host(const Needs<T>& condition) {
    return version(condition).host();
  }

  template <class T>
  T& get(const PerSlot<T>& state) const {
    return state.of(slot_);
  }

  /// The size to give a buffer: `estimate`, or more if an earlier attempt at this event ran out, within the limit.
  Room room(const Capacity& capacity, std::uint64_t estimate);

  /// Asks for the filled part of a product, a List or a Span.
  template <class T>
  Pending<T> download(const T& columns) {
    return Pending<T>(columns, fetch(columns));
  }

  template <class T>
  Pending<T> download(const Reads<T>& input) {
    return download(get(input));
  }

 protected:
  Step(BatchResources& resources, unsigned slot, unsigned products);

  /// Starts the first attempt at an event.
  void assign(const EventId& event);
  /// Forgets the products of an attempt.
  void clear();
  void decide(const Decisions& decisions) { decisions_ = decisions; }
  bool has(const Port& output) const { return products_[output.index] != nullptr; }
  /// Makes the next attempt give at least `needed` to a capacity. Throws EventRefused if that is beyond its limit.
  void grow(const CapacityInfo& capacity, std::uint32_t needed);

 private:
  friend class detail::Deriver;

  template <class T>
  const ESProduct<T>& version(const Needs<T>& condition) {
    const Versions<T>& versions = condition.versions();
    if (const auto* product = versions.constant()) return *product;
    auto product = versions.at(event_.number);
    conditions_.push_back(product);
    return *product;
  }

  const void* store(const Port& output, Boxed product);

  EventId event_;
  Decisions decisions_;
  unsigned slot_;
  std::vector<Boxed> products_;
  /// The versions of changing conditions that this event reads.
  std::vector<std::shared_ptr<const void>> conditions_;
  std::array<std::uint32_t, kMaxCapacities> rooms_{};
};

}  // namespace hitstream
