#pragma once

// The modules through which a program gives a job its events, and takes its products.

#include <functional>
#include <memory>
#include <vector>

#include "hitstream/framework/Menu.h"
#include "hitstream/framework/Module.h"

namespace hitstream::job {

struct GivenEvents {
  /// A std::vector of the events' type.
  std::shared_ptr<const void> all;
  std::uint64_t size = 0;
};

template <class T>
struct GivenSource : Source {
  Writes<T> product = output("product");
  const GivenEvents* given = nullptr;

  std::optional<std::uint64_t> size() const override { return given->size; }
  EventId identify(std::uint64_t position) const override { return {position + 1, position % given->size}; }

  void produce(Step& step) const {
    step.put(product, (*static_cast<const std::vector<T>*>(given->all.get()))[step.event().entry]);
  }
};

template <class T>
struct Watcher : Module {
  Reads<T> product = input("product");
  std::function<void(const EventId&, const T&)> take;

  void produce(Step& step) const {
    if (!step.event().warmUp) take(step.event(), step.get(product));
  }
};

struct DecisionWatcher : Module {
  std::function<void(const EventId&, const Table&)> take;

  void produce(Step& step) const {
    if (!step.event().warmUp) take(step.event(), menu()->tableOf(step.decisions()));
  }
  void skip(Step& step, Skipped /*why*/) const { produce(step); }
};

}  // namespace hitstream::job
