#include "hitstream/generator/Digitiser.h"

#include <algorithm>
#include <optional>
#include <span>

#include "hitstream/generator/Sensor.h"
#include "hitstream/phase1/Nominal.h"

namespace hitstream::generator {
namespace {

/// A kind of readout chip. Charges are in electrons.
struct Chip {
  double threshold;
  /// The chance that a crossing finds its double columns busy, and is lost.
  double deadTime;
  pixel::ChargeScale scale;
};

constexpr Chip kLayer1Chip{3000, 0.03, pixel::kLayer1ChargeScale};
constexpr Chip kOuterChip{2000, 0.015, pixel::kOuterChargeScale};
constexpr double kNoise = 350;
/// A pixel this far below the threshold never fires.
constexpr double kLargestNoise = 4 * kNoise;
constexpr double kHighestAdc = 255;

class Digitiser {
 public:
  Digitiser(const Conditions& conditions, const Packer& packer, Event& event, Random& random)
      : conditions_(conditions), packer_(packer), event_(event), random_(random) {}

  void digitiseModule(unsigned module, std::span<const Crossing> crossings) {
    const Chip& chip = module < pixel::kLayer1Modules ? kLayer1Chip : kOuterChip;
    deposits_.clear();
    ends_.clear();
    for (const Crossing& crossing : crossings) {
      if (!random_.chance(chip.deadTime)) {
        collectCharge(conditions_.geometry.modules[module], crossing, deposits_, random_);
      }
      ends_.push_back(deposits_.size());
    }
    for (const Deposit& deposit : deposits_) cellOf(deposit).electrons += deposit.electrons;
    for (const Deposit& deposit : deposits_) readOut(module, chip, deposit);

    std::size_t begin = 0;
    for (std::size_t i = 0; i < crossings.size(); ++i) {
      if (const auto range = litRange(std::span(deposits_).subspan(begin, ends_[i] - begin))) {
        event_.crossings.push_back({crossings[i], *range});
      }
      begin = ends_[i];
    }
    for (const Deposit& deposit : deposits_) cellOf(deposit) = {};
  }

 private:
  struct Cell {
    float electrons = 0;
    bool tested = false;
    bool lit = false;
  };

  Cell& cellOf(const Deposit& deposit) { return cells_[deposit.column * pixel::kRows + deposit.row]; }

  void readOut(unsigned module, const Chip& chip, const Deposit& place) {
    Cell& cell = cellOf(place);
    if (cell.tested || cell.electrons < chip.threshold - kLargestNoise) return;
    cell.tested = true;
    const double electrons = cell.electrons + random_.gaussian(kNoise);
    if (electrons < chip.threshold || !packer_.reads(module, place.row, place.column)) return;
    const pixel::GainScale& scale = conditions_.gains.scale;
    const pixel::GainCodes codes = conditions_.gains.at(module, place.row, place.column);
    if (!scale.usable(codes)) return;

    const double height = (electrons - chip.scale.offset) / chip.scale.electronsPerUnit;
    const double adc = math::min(kHighestAdc, math::max(0.0, height / scale.gain(codes) + scale.pedestal(codes)));
    event_.pixels.push_back(
        {static_cast<std::uint16_t>(module), place.row, place.column, static_cast<std::uint8_t>(math::nearest(adc))});
    cell.lit = true;
  }

  std::optional<PixelRange> litRange(std::span<const Deposit> deposits) {
    PixelRange range{pixel::kRows, 0, pixel::kColumns, 0};
    for (const Deposit& deposit : deposits) {
      if (!cellOf(deposit).lit) continue;
      const unsigned row = deposit.row;
      const unsigned column = deposit.column;
      range = {std::min(range.firstRow, row), std::max(range.lastRow, row), std::min(range.firstColumn, column),
               std::max(range.lastColumn, column)};
    }
    return range.firstRow <= range.lastRow ? std::optional(range) : std::nullopt;
  }

  const Conditions& conditions_;
  const Packer& packer_;
  Event& event_;
  Random& random_;
  /// The pixels of one module; all are clear between modules.
  std::vector<Cell> cells_ = std::vector<Cell>(std::size_t{pixel::kRows} * pixel::kColumns);
  std::vector<Deposit> deposits_;
  /// Where the deposits of each crossing end.
  std::vector<std::size_t> ends_;
};

}  // namespace

void digitise(const Conditions& conditions, const Packer& packer, std::span<const Crossing> crossings, Event& event,
              Random& random) {
  std::vector<std::vector<Crossing>> byModule(pixel::kModules);
  for (const Crossing& crossing : crossings) byModule[crossing.module].push_back(crossing);
  Digitiser digitiser(conditions, packer, event, random);
  for (unsigned module = 0; module < pixel::kModules; ++module) digitiser.digitiseModule(module, byModule[module]);
}

}  // namespace hitstream::generator
