#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "hitstream/base/Error.h"
#include "hitstream/framework/ESProduct.h"

namespace hitstream {

/// The versions of one condition, each valid from some event number on. The values stay on the host. A version's
/// device copies are freed when another version has been asked for and its own last reader has finished.
template <class T>
class Versions {
 public:
  /// Only before the first event.
  void add(std::uint64_t firstEvent, T value) {
    auto shared = std::make_shared<const T>(std::move(value));
    if (!versions_.emplace(firstEvent, Version{shared, {}}).second) {
      throw InputError("two versions of a condition start at event {}", firstEvent);
    }
    only_ = versions_.size() == 1 && firstEvent <= 1 ? std::make_unique<ESProduct<T>>(shared) : nullptr;
  }

  bool empty() const { return versions_.empty(); }

  /// The version of every event, or null if the condition changes.
  const ESProduct<T>* constant() const { return only_.get(); }

  /// Event 0, which a table of hits may have, gets the version of event 1.
  std::shared_ptr<const ESProduct<T>> at(std::uint64_t eventNumber) const {
    auto found = versions_.upper_bound(eventNumber != 0 ? eventNumber : 1);
    if (found == versions_.begin()) throw InputError("a condition has no version for event {}", eventNumber);
    const Version& version = (--found)->second;
    // Declared before the lock, so that a version is not destroyed under it.
    std::shared_ptr<const ESProduct<T>> previous;
    const std::scoped_lock lock(mutex_);
    auto product = version.live.lock();
    if (!product) version.live = product = std::make_shared<ESProduct<T>>(version.value);
    if (product != newest_) previous = std::exchange(newest_, product);
    return product;
  }

 private:
  struct Version {
    std::shared_ptr<const T> value;
    mutable std::weak_ptr<const ESProduct<T>> live;
  };

  std::map<std::uint64_t, Version> versions_;
  std::unique_ptr<const ESProduct<T>> only_;
  mutable std::mutex mutex_;
  /// Keeps the version that was last asked for on the devices between events.
  mutable std::shared_ptr<const ESProduct<T>> newest_;
};

/// The conditions of a job: one Versions<T> for each that a module provides.
class EventSetup {
 public:
  /// Returns the index by which it is found.
  unsigned add(std::shared_ptr<void> versions) {
    conditions_.push_back(std::move(versions));
    return static_cast<unsigned>(conditions_.size() - 1);
  }

  template <class T>
  Versions<T>& versions(unsigned index) const {
    return *static_cast<Versions<T>*>(conditions_[index].get());
  }

 private:
  std::vector<std::shared_ptr<void>> conditions_;
};

}  // namespace hitstream
