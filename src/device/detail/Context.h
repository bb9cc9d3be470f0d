#pragma once

#include <exception>
#include <memory>
#include <mutex>

#include "hitstream/device/Driver.h"

namespace hitstream {

/// The root of a device's ownership chain. Every buffer, queue and fence shares it, so the driver outlives them all.
class Context {
 public:
  explicit Context(std::unique_ptr<Driver> driver) : driver_(std::move(driver)) {}

  Driver& driver() const { return *driver_; }

  /// Calls action(driver) on behalf of a destructor, and returns whether it succeeded. The first failure is kept for
  /// throwDeferred().
  template <class Action>
  bool attempt(Action action) noexcept {
    try {
      action(*driver_);
      return true;
    } catch (...) {
      defer(std::current_exception());
      return false;
    }
  }

  void throwDeferred();

 private:
  void defer(std::exception_ptr error) noexcept;

  std::unique_ptr<Driver> driver_;
  std::mutex mutex_;
  std::exception_ptr deferred_;
};

}  // namespace hitstream
