#include "hitstream/results/TableModule.h"

#include <algorithm>
#include <sstream>

#include "hitstream/framework/Menu.h"

namespace hitstream::results {
namespace {

void addListed(const std::string& text, std::vector<std::string>& names) {
  std::istringstream list(text);
  for (std::string name; std::getline(list >> std::ws, name, ',');) {
    names.push_back(name.substr(0, name.find_last_not_of(' ') + 1));
  }
}

}  // namespace

TableModule::TableModule(std::vector<std::string> tables, Keep keep) : names_(std::move(tables)) {
  if (keep == Keep::Listed) addListed(parameter<std::string>("tables", "", {"the tables, with commas"}), names_);
  if (keep == Keep::ByParameter) {
    const About about{"further tables, with commas: hits, clusters, digis, errors, or any product with columns"};
    addListed(parameter<std::string>("keep", "", about), names_);
    if (menu() != nullptr) names_.emplace_back(Menu::kTable);
  }
  std::ranges::sort(names_, comesBefore);
  names_.erase(std::ranges::unique(names_).begin(), names_.end());
  declareStandardInputs();
  for (const std::string& name : names_) {
    if (const StandardTable* table = findStandardTable(name)) {
      standard_.push_back(table);
    } else if (menu() != nullptr && name == Menu::kTable) {
      others_.emplace_back();
    } else {
      others_.emplace_back(input(name));
    }
  }
}

void TableModule::declareStandardInputs() {
  const auto has = [&](const char* table) { return std::ranges::count(names_, table) != 0; };

  const bool needsTracks = has("events") || has("tracks") || has(kTrackHitsTable);
  const bool loose = needsTracks && parameter<std::string>("quality", "all", aboutQuality()) == "loose";
  // EventCounts are taken from all the tracks, which would then cross the link.
  if (loose || (has("clusters") && !has("events"))) {
    clusterCounts_.emplace(input("clusters"));
  } else if (has("events")) {
    counts_.emplace(input("counts"));
  }
  if (has("events")) dormantInput(loose ? "counts" : "clusters");
  if (loose) looseTracks_.emplace(input("tracks"));
  if (needsTracks && !loose) tracks_.emplace(input("tracks"));
  if (needsTracks || has("vertices")) vertices_.emplace(input("vertices"));
  if (has("hits")) hits_.emplace(input("hits"));
  if (has("clusters")) clusters_.emplace(input("clusters"));
  if (has("digis") || has("errors")) digis_.emplace(input("digis"));
  if (has("errors")) fragmentErrors_.emplace(input("fragmentErrors"));
  if (has(kTrackHitsTable)) {
    trackHits_.emplace(input("trackHits"));
    labels_.emplace(input("hits"));
  }
}

const Layout* TableModule::hitLayout() const {
  if (!labels_) return nullptr;
  const Layout* labels = labels_->port().layout;
  std::call_once(hitLayoutIsMade_, [&] { hitLayout_ = labelledHits(labels != nullptr ? *labels : Layout{}); });
  return &hitLayout_;
}

Contents TableModule::contents() const {
  Contents contents;
  for (const StandardTable* table : standard_) {
    const bool labelled = labels_ && table == findStandardTable("hits");
    contents.push_back(TableInfo::of(table->name, labelled ? *hitLayout() : *table->layout));
  }
  for (const auto& table : others_) {
    if (!table) {
      contents.push_back(TableInfo::of(Menu::kTable, menu()->layout()));
      continue;
    }
    const Port& port = table->port();
    if (port.layout == nullptr) throw InputError("the table '{}' does not declare its columns", port.label);
    contents.push_back(TableInfo::of(port.name, *port.layout));
  }
  return contents;
}

std::vector<Table> TableModule::tablesOf(Step& step) const {
  EventProducts event;
  if (counts_) event.counts = step.get(*counts_);
  if (clusterCounts_) {
    const pixel::ClusterCounts found = (*step.get(*clusterCounts_))[0];
    event.counts = {found.modules, found.digis, found.clusters};
  }
  if (tracks_) event.tracks = &*step.get(*tracks_);
  if (looseTracks_) {
    event.tracks = &step.get(*looseTracks_)->tracks;
    event.trackNumbers = &step.get(*looseTracks_)->numbers;
  }
  if (vertices_) event.vertices = &*step.get(*vertices_);
  if (hits_) event.hits = &*step.get(*hits_);
  if (clusters_) event.clusters = &*step.get(*clusters_);
  if (digis_) event.digis = &*step.get(*digis_);
  if (fragmentErrors_) event.fragmentErrors = &step.get(*fragmentErrors_);
  if (trackHits_) event.trackHits = &*step.get(*trackHits_);
  if (labels_) event.labels = &step.get(*labels_);
  event.hitLayout = hitLayout();

  std::vector<Table> tables;
  tables.reserve(names_.size());
  for (const StandardTable* table : standard_) tables.push_back(table->rowsOf(event));
  for (const auto& table : others_) tables.push_back(table ? step.get(*table) : menu()->tableOf(step.decisions()));
  return tables;
}

std::vector<Table> TableModule::tablesOf(const Step& step, Skipped why) const {
  std::vector<Table> tables;
  if (why == Skipped::Refused) tables.push_back(standardTables().front().rowsOf({pixel::EventStatusCode::Refused}));
  const auto decisions = std::ranges::find_if(others_, [](const auto& table) { return !table; });
  if (decisions == others_.end()) return tables;
  tables.resize(standard_.size() + static_cast<std::size_t>(decisions - others_.begin()) + 1);
  tables.back() = menu()->tableOf(step.decisions());
  return tables;
}

}  // namespace hitstream::results
