#pragma once

#include <memory>
#include <optional>

#include "hitstream/framework/Module.h"
#include "hitstream/framework/state/Divisible.h"
#include "hitstream/framework/state/OrderedSink.h"
#include "hitstream/framework/state/Part.h"

namespace hitstream {

/// A base for an observer that writes the timed events in their order, which makes it Divisible. Workers make an Item
/// of each event, and a thread of its own passes them to `File::append(const Item&)`. In a job that is done in ranges
/// they go there by way of parts, so an Item must be a value that a part can hold (see Part.h).
template <class Item, class File>
class OrderedOutput : public Module, public Divisible {
 public:
  void divide(bool gathers) override {
    divided_ = true;
    gathers_ = gathers;
  }

  void begin() override {
    if (divided_) {
      // A trial: a bad path fails before the first event, but a job that is killed leaves no draft behind.
      if (gathers_) open();
      return;
    }
    sink_.emplace(window_, [&file = file()](const Item& item) { file.append(item); });
  }

  bool admits(std::uint64_t ordinal) const override { return !sink_ || sink_->admits(ordinal); }

  /// Leaves the event out. A module that has something to write for it declares its own.
  void skip(Step& step, Skipped /*why*/) const {
    if (!step.event().warmUp) sink_.value().leaveOut(step.event().ordinal);
  }

  void beginRange(const std::filesystem::path& folder) override {
    sink_.reset();
    sink_.emplace(window_, [&part = part_.emplace(folder)](const Item& item) { part.write(item); });
  }

  void endRange(const std::filesystem::path& /*folder*/) override {
    sink_.value().finish();
    part_.value().close();
  }

  void gather(const std::filesystem::path& folder) override {
    PartReader part(folder);
    for (Item item{}; part.read(item);) file().append(item);
  }

 protected:
  /// `window` is how far the events that start may be ahead of those that are written.
  explicit OrderedOutput(std::uint64_t window) : window_(window) {}

  /// A File that is destroyed before it is committed must leave nothing behind.
  virtual std::unique_ptr<File> open() const = 0;

  /// Every timed event must come once, from produce() or skip(); give nothing for one that is left out.
  void submit(const EventId& event, std::optional<Item> item) const {
    sink_.value().submit(event.ordinal, std::move(item));
  }

  /// For finish(): the file, once it has been given every item.
  File& filled() {
    if (!divided_) sink_.value().finish();
    return file();
  }

 private:
  File& file() {
    if (!file_) file_ = open();
    return *file_;
  }

  std::uint64_t window_;
  bool divided_ = false;
  bool gathers_ = false;
  std::unique_ptr<File> file_;
  std::optional<PartWriter> part_;
  /// Last, so that its thread ends first.
  mutable std::optional<OrderedSink<Item>> sink_;
};

}  // namespace hitstream
