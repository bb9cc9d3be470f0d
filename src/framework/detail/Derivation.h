#pragma once

// The products that the schedule makes of others, when a module reads them and none gives them.

#include <typeindex>

#include "hitstream/framework/Step.h"

namespace hitstream::detail {

/// Turns what acquire() returned into the arguments of produce().
struct Arrival {
  template <class T>
  static T&& of(T& value) {
    return std::move(value);
  }
  template <class T>
  static Arrived<T> of(Pending<T>& pending) {
    return Arrived<T>(pending);
  }
};

/// How one product is made of another with the same label, with their types erased.
struct Derivation {
  std::type_index from;
  /// How that in turn is made, or null.
  const Derivation* before;
  /// Null if there is nothing to wait for.
  Boxed (*acquire)(Step& step, const void* product);
  Boxed (*produce)(const void* product, void* acquired);
  /// Of a Table.
  const Layout* layout = nullptr;
};

template <class T>
const Derivation* downloadOf(const Arrived<T>* /*tag*/) {
  static const Derivation kDownload{
      typeid(T), nullptr,
      [](Step& step, const void* product) { return box(step.download(*static_cast<const T*>(product))); },
      [](const void* /*product*/, void* pending) { return box(Arrival::of(*static_cast<Pending<T>*>(pending))); }};
  return &kDownload;
}

inline const Derivation* downloadOf(const void* /*tag*/) { return nullptr; }

template <class T>
const Derivation* derivationOfInput() {
  return downloadOf(static_cast<const T*>(nullptr));
}

template <class T>
const Derivation* derivationOfOutput() {
  if constexpr (!HasColumns<T>) {
    return nullptr;
  } else if constexpr (requires(T product) { product.visit([](auto& /*column*/) {}); }) {
    static const Derivation kOfDevice{
        typeid(Arrived<T>), derivationOfInput<Arrived<T>>(), nullptr,
        [](const void* product, void* /*acquired*/) { return box(tableOf(**static_cast<const Arrived<T>*>(product))); },
        &layoutOf<T>()};
    return &kOfDevice;
  } else {
    static const Derivation kOfHost{
        typeid(T), nullptr, nullptr,
        [](const void* product, void* /*acquired*/) { return box(tableOf(*static_cast<const T*>(product))); },
        &layoutOf<T>()};
    return &kOfHost;
  }
}

}  // namespace hitstream::detail
