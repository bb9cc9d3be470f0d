#pragma once

#include "hitstream/framework/Module.h"
#include "hitstream/framework/state/Divisible.h"
#include "hitstream/framework/state/Part.h"

namespace hitstream {

/// A base for an observer that sums something over the events, which makes it Divisible. A T starts as the sum of no
/// events, has `+=`, and is a value that a part can hold (see Part.h). The order of the additions varies, so sum
/// integers, not floats.
template <class T>
class Accumulator : public Module, public Divisible {
 public:
  void divide(bool /*gathers*/) override { divided_ = true; }

  void beginRange(const std::filesystem::path& /*folder*/) override {
    slots_.forEach([](T& sum) { sum = T{}; });
  }

  void endRange(const std::filesystem::path& folder) override { savePart(folder, sumOfSlots()); }

  void gather(const std::filesystem::path& folder) override {
    T part{};
    loadPart(folder, part);
    addGathered(part);
  }

 protected:
  /// Where this event adds its share.
  T& sum(Step& step) const { return step.get(slots_); }

  /// Of the whole job, for finish().
  T total() const { return divided_ ? gathered_ : sumOfSlots(); }

  // The rest is for a module that overrides endRange() and gather() to save more than its sum.

  bool divided() const { return divided_; }

  T sumOfSlots() const {
    T all{};
    slots_.forEach([&](const T& sum) { all += sum; });
    return all;
  }

  void addGathered(const T& part) { gathered_ += part; }

 private:
  PerSlot<T> slots_ = perSlot();
  T gathered_{};
  bool divided_ = false;
};

}  // namespace hitstream
