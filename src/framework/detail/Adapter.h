#pragma once

// The bridge from a module's typed functions to the scheduler, which knows no types.

#include <concepts>
#include <tuple>
#include <type_traits>

#include "hitstream/framework/Module.h"

namespace hitstream {

/// A module as the scheduler sees it.
class Adapter {
 public:
  Adapter() = default;
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;
  virtual ~Adapter() = default;

  virtual Module& module() = 0;
  /// False for a module that only provides conditions.
  virtual bool seesEvents() const = 0;
  virtual bool hasAcquire() const = 0;
  virtual bool isFilter() const = 0;
  /// Whether it overrides Module::finish().
  virtual bool hasFinish() const = 0;

  /// Returns what is to be passed to produce().
  virtual Boxed acquire(Step& step) const = 0;
  /// Returns false to reject the event.
  virtual bool produce(Step& step, void* acquired) const = 0;
  virtual void skip(Step& step, Skipped why) const = 0;
};

namespace detail {

template <class M>
concept Acquires = requires(const M module, Step& step) { module.acquire(step); };

template <class M>
concept NamesProduce = requires { &M::produce; };

template <class M>
concept InheritsFinish = std::same_as<decltype(&M::finish), decltype(&Module::finish)>;

template <class T>
std::tuple<T> asTuple(T value) {
  return std::tuple<T>(std::move(value));
}

template <class... T>
std::tuple<T...> asTuple(std::tuple<T...> values) {
  return values;
}

template <class M>
auto callAcquire(const M& module, Step& step) {
  if constexpr (!Acquires<M>) {
    return std::tuple<>();
  } else if constexpr (std::is_void_v<decltype(module.acquire(step))>) {
    module.acquire(step);
    return std::tuple<>();
  } else {
    return asTuple(module.acquire(step));
  }
}

template <class M>
using Acquired = decltype(callAcquire(std::declval<const M&>(), std::declval<Step&>()));

template <class M>
auto callProduce(const M& module, Step& step, Acquired<M>& acquired) {
  if constexpr (NamesProduce<M>) {
    return std::apply([&](auto&... values) { return module.produce(step, Arrival::of(values)...); }, acquired);
  }
}

template <std::derived_from<Module> M>
class AdapterFor final : public Adapter {
  static_assert(Acquires<M> || !requires { &M::acquire; }, "acquire must be const, and take a Step&");
  static_assert(NamesProduce<M> || !Acquires<M>, "a module with acquire needs one public produce");

  using Verdict = decltype(callProduce(std::declval<const M&>(), std::declval<Step&>(), std::declval<Acquired<M>&>()));
  static_assert(std::is_void_v<Verdict> || std::same_as<Verdict, bool>, "produce must return void or bool");

 public:
  Module& module() override { return module_; }
  bool seesEvents() const override { return NamesProduce<M>; }
  bool hasAcquire() const override { return Acquires<M>; }
  bool isFilter() const override { return std::same_as<Verdict, bool>; }
  bool hasFinish() const override { return !InheritsFinish<M>; }

  Boxed acquire(Step& step) const override { return box(callAcquire(module_, step)); }

  bool produce(Step& step, void* acquired) const override {
    if constexpr (Acquires<M>) {
      return produceWith(step, *static_cast<Acquired<M>*>(acquired));
    } else {
      Acquired<M> nothing;
      return produceWith(step, nothing);
    }
  }

  void skip(Step& step, Skipped why) const override {
    if constexpr (requires { module_.skip(step, why); }) module_.skip(step, why);
  }

 private:
  bool produceWith(Step& step, Acquired<M>& acquired) const {
    if constexpr (std::is_void_v<Verdict>) {
      callProduce(module_, step, acquired);
      return true;
    } else {
      return callProduce(module_, step, acquired);
    }
  }

  M module_;
};

}  // namespace detail
}  // namespace hitstream
