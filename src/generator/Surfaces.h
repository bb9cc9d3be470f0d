#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "hitstream/generator/Helix.h"
#include "hitstream/tracker/Detector.h"

namespace hitstream::generator {

/// The sensors of a layer that lie at one depth in it. Neighbours lie at different depths and overlap, so a cylinder
/// has two such sheets of staves, and a disc four of wedges in rings.
class Sheet {
 public:
  static std::vector<Sheet> of(const pixel::Layer& layer, unsigned number);

  unsigned layer() const { return number_; }
  /// Its radius, or its z.
  double position() const { return position_; }
  /// The number in the layer of the sensor that covers this point of the sheet.
  std::optional<unsigned> sensorAt(Vector point) const;

 private:
  Sheet(const pixel::Layer& layer, unsigned number);

  pixel::Layer layer_;
  unsigned number_;
  double position_;
  /// Of the whole layer: its sensors around the beam, and its rings.
  int sectors_;
  int rings_;
  /// 1 if this sheet has the odd ones, 0 if the even ones, or -1 if it has all, without overlaps.
  int sectorParity_ = -1;
  int ringParity_ = -1;
};

/// Divides a detector into cells, by the cylinders and planes of its sheets, and by more planes where the field
/// changes. In a cell the field is uniform, and a helix can only meet its four walls.
class Surfaces {
 public:
  explicit Surfaces(const pixel::Detector& detector);

  /// How many of the cylinders, and of the planes, lie below it.
  struct Cell {
    std::size_t shell;
    std::size_t slab;
  };

  struct Exit {
    /// In cm; infinite if the helix never leaves the cell.
    double path;
    Cell next;
    /// Null for a wall without sensors.
    const Sheet* sheet;
    /// Towards larger r, or z.
    bool rising;
  };

  Cell cellOf(Vector point) const;
  /// False beyond the outermost walls, from where nothing comes back.
  bool contains(Cell cell) const {
    return cell.shell < cylinders_.size() && cell.slab > 0 && cell.slab < planes_.size();
  }
  /// These two need a cell that the detector contains. The field is as in Helix::of.
  double fieldIn(Cell cell) const { return fields_[cell.slab - 1]; }
  Exit exit(const Helix& helix, Cell cell) const;

  const std::vector<Sheet>& sheetsOf(std::size_t layer) const { return sheets_[layer]; }
  double radius() const { return cylinders_.back().position; }
  double halfLength() const { return planes_.back().position; }

 private:
  struct Wall {
    double position;
    std::optional<Sheet> sheet;
  };

  void sliceField(const pixel::Detector& detector, double halfLength);

  std::vector<std::vector<Sheet>> sheets_;
  std::vector<Wall> cylinders_;
  std::vector<Wall> planes_;
  /// Between each plane and the next.
  std::vector<double> fields_;
};

}  // namespace hitstream::generator
