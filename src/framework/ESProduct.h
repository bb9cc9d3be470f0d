#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "hitstream/device/Device.h"

namespace hitstream {

namespace detail {

/// The copies of one set of columns on the devices that have needed them.
class DeviceCopies {
 public:
  using Columns = std::vector<std::span<const std::byte>>;

  DeviceCopies();
  ~DeviceCopies();

  /// Where each column lies on `device`. What is next enqueued on `queue` runs after their upload.
  std::span<std::byte* const> get(Device& device, const Queue& queue, const std::function<Columns()>& columns);

 private:
  struct Copy;
  Copy* find(const Context& context) const;

  /// Guards uploads. Readers follow `newest_` without it.
  std::mutex mutex_;
  std::vector<std::unique_ptr<Copy>> copies_;
  std::atomic<Copy*> newest_{nullptr};
};

}  // namespace detail

/// A type whose view() gives a structure of Spans, which kernels can be given.
template <class T>
concept Uploadable = requires(const T value) { value.view(); };

/// A condition, with its copy on each device. The first queue that needs a copy uploads it and records a fence. Every
/// other queue waits for that fence on the device, until it is seen to be reached.
template <class T>
class ESProduct {
 public:
  explicit ESProduct(T value) : value_(std::make_shared<const T>(std::move(value))) {}
  explicit ESProduct(std::shared_ptr<const T> value) : value_(std::move(value)) {}

  const T& host() const { return *value_; }

  /// The only way to the device's copy. The view is good for work that is enqueued on `queue` from now on, and that
  /// finishes before this object is destroyed.
  auto onDevice(Device& device, const Queue& queue) const
    requires Uploadable<T>
  {
    auto view = value_->view();
    if (device.driver().isHost()) return view;
    auto address = copies_.get(device, queue, [this] { return columns(); }).begin();
    view.visit([&]<class E>(Span<E>& span) { span = {reinterpret_cast<E*>(*address++), span.size()}; });
    return view;
  }

 private:
  detail::DeviceCopies::Columns columns() const {
    detail::DeviceCopies::Columns result;
    value_->view().visit([&](auto& span) { result.push_back(std::as_bytes(std::span(span.data(), span.size()))); });
    return result;
  }

  std::shared_ptr<const T> value_;
  mutable detail::DeviceCopies copies_;
};

}  // namespace hitstream
