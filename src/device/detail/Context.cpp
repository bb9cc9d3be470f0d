#include "hitstream/device/detail/Context.h"

#include <utility>

namespace hitstream {

void Context::defer(std::exception_ptr error) noexcept {
  const std::scoped_lock lock(mutex_);
  if (!deferred_) deferred_ = std::move(error);
}

void Context::throwDeferred() {
  const std::scoped_lock lock(mutex_);
  if (deferred_) std::rethrow_exception(std::exchange(deferred_, nullptr));
}

}  // namespace hitstream
