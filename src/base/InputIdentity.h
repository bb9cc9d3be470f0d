#pragma once

#include <cstdint>
#include <optional>

namespace hitstream {

/// What tells one input from another, so that the results of two are never merged. None of it depends on the input's
/// path, on how it is stored, or on the events that a job took. What is not known is empty.
struct InputIdentity {
  std::optional<std::uint64_t> events{};
  /// A CRC-32 of the input, or of its start.
  std::optional<std::uint32_t> checksum{};
  /// SizeDigest::value() of all its events.
  std::optional<std::uint64_t> sizes{};
};

/// The sizes of a row of events as one number, which changes with their order: the sum of size * kBase^(events after).
class SizeDigest {
 public:
  SizeDigest() = default;

  void add(std::uint64_t size) { append({size, kBase, 1}); }
  void append(const SizeDigest& later) {
    value_ = value_ * later.power_ + later.value_;
    power_ *= later.power_;
    events_ += later.events_;
  }

  std::uint64_t value() const { return value_; }
  std::uint64_t events() const { return events_; }

 private:
  static constexpr std::uint64_t kBase = 0x9e3779b97f4a7c15;

  SizeDigest(std::uint64_t value, std::uint64_t power, std::uint64_t events)
      : value_(value), power_(power), events_(events) {}

  std::uint64_t value_ = 0;
  std::uint64_t power_ = 1;
  std::uint64_t events_ = 0;
};

/// A second base for a source that knows more of its input than the number of entries.
class IdentifiesInput {
 public:
  IdentifiesInput() = default;
  IdentifiesInput(const IdentifiesInput&) = delete;
  IdentifiesInput& operator=(const IdentifiesInput&) = delete;
  virtual ~IdentifiesInput() = default;

  /// Called after the source's finish().
  virtual InputIdentity inputIdentity() const = 0;
};

template <class Source>
InputIdentity inputIdentityOf(const Source& source) {
  const auto* knowing = dynamic_cast<const IdentifiesInput*>(&source);
  return knowing != nullptr ? knowing->inputIdentity() : InputIdentity{source.entries()};
}

}  // namespace hitstream
