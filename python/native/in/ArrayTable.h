#pragma once

#include <deque>

#include "in/GivenHits.h"
#include "in/MakeHits.h"

namespace hitstream::python {

/// Says what each of a caller's columns is for, and can give the rows of an event to HitReader.
class ArrayTable : public pixel::HitTable {
 public:
  /// The arrays of one event.
  struct Arrays {
    std::array<Array, kHitColumns> read{};
    std::array<Array, 2> constants{};
    /// Of passed().
    std::vector<Array> passed{};
  };

  /// Throws InputError for a column that is missing, or has the wrong unit or type.
  ArrayTable(const GivenHits& hits, const Form& form);

  /// `hits` has the signature of those that it was made for. `move` may put an array elsewhere.
  Arrays arraysOf(const GivenHits& hits, const GivenHits::Event& event, const std::function<Array(Array)>& move) const;
  const std::array<MakeHits::Range, kHitColumns>& ranges() const { return ranges_; }
  /// Of passed(), by name.
  Layout labels() const;

  /// Makes read() give the rows of an event, which it fetches from the GPU if it must.
  void turnTo(const GivenHits& hits, const GivenHits::Event& event);
  bool read(Row& row) override;
  void skipTo(const TextTable::Bookmark& place) override { next_ = place.line; }
  std::vector<std::string> ignoredColumns() const override { return ignored_; }
  std::string rowName(std::size_t line) const override;
  const std::string& name() const override { return name_; }

 private:
  using Place = std::optional<std::size_t>;

  void choosePassed(const GivenHits& hits, Column located);
  void checkUnit(const GivenHits::Column& given, std::string_view inCentimetres) const;

  std::string name_ = "hits";
  /// Among GivenHits::columns.
  std::array<Place, kHitColumns> read_{};
  std::array<Place, 2> constants_{};
  std::vector<std::size_t> passedPlaces_;
  std::array<MakeHits::Range, kHitColumns> ranges_{};
  std::vector<std::string> ignored_;

  GivenHits::Event event_{};
  Array origins_;
  Arrays arrays_;
  std::deque<std::vector<std::byte>> fetched_;
  std::size_t next_ = 0;
};

}  // namespace hitstream::python
