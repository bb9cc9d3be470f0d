#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "hitstream/framework/Module.h"
#include "hitstream/results/LooseTracks.h"
#include "hitstream/results/Tables.h"

namespace hitstream::results {

/// Of the parameter `quality`.
inline About aboutQuality() { return {.description = "the tracks to take", .choices = {"all", "loose"}}; }

/// A base for a module that takes an event as tables: standard ones, and any product with columns. It declares the
/// inputs that they need, and the parameter `quality`. The counts of the events table are those of its own tables.
class TableModule : public Module {
 protected:
  enum class Keep : std::uint8_t { Nothing, ByParameter, Listed };

  /// With Keep::ByParameter, the labels in the parameter `keep` join `tables`, and so do the paths' decisions.
  /// With Keep::Listed, only those in the parameter `tables` do.
  TableModule(std::vector<std::string> tables, Keep keep);

  /// In the order of comesBefore(), as are the results of the functions below.
  const std::vector<std::string>& tableNames() const { return names_; }
  bool takesOnlyLoose() const { return looseTracks_.has_value(); }

  /// From begin() on.
  Contents contents() const;

  std::vector<Table> tablesOf(Step& step) const;
  /// Such an event has rows only in the decisions, and if it is refused in the first table, which must be that of the
  /// events. Tables at the end may be left out, and those without rows may lack their layout.
  std::vector<Table> tablesOf(const Step& step, Skipped why) const;

 private:
  void declareStandardInputs();
  /// From begin() on. Null unless the hits have labels.
  const Layout* hitLayout() const;

  std::vector<std::string> names_;
  std::vector<const StandardTable*> standard_;
  /// Empty for the decisions.
  std::vector<std::optional<Reads<Table>>> others_;

  std::optional<Reads<pixel::EventCounts>> counts_;
  std::optional<Reads<Arrived<Span<pixel::ClusterCounts>>>> clusterCounts_;
  std::optional<Reads<Arrived<pixel::Tracks>>> tracks_;
  std::optional<Reads<Arrived<pixel::LooseTracks>>> looseTracks_;
  std::optional<Reads<Arrived<pixel::Vertices>>> vertices_;
  std::optional<Reads<Arrived<pixel::Hits>>> hits_;
  std::optional<Reads<Arrived<pixel::Clusters>>> clusters_;
  std::optional<Reads<Arrived<pixel::Digis>>> digis_;
  std::optional<Reads<pixel::FragmentErrors>> fragmentErrors_;
  std::optional<Reads<Arrived<pixel::TrackHits>>> trackHits_;
  std::optional<Reads<pixel::HitLabels>> labels_;
  mutable std::once_flag hitLayoutIsMade_;
  mutable Layout hitLayout_;
};

}  // namespace hitstream::results
