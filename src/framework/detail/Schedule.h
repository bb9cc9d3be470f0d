#pragma once

#include <optional>
#include <span>
#include <vector>

#include "hitstream/framework/Menu.h"
#include "hitstream/framework/Registry.h"

namespace hitstream {

/// The modules of a job, constructed, wired and put in an order in which each follows those that it takes from.
class Schedule {
 public:
  struct Node {
    Instance instance;
    /// Earlier nodes: those that give this one's inputs and conditions, and the filters before it that are on no
    /// path.
    std::vector<unsigned> after{};
    std::vector<const Port*> outputs{};
    /// Whether it is a filter that decides paths, and so hides nothing.
    bool onPath = false;

    Adapter& adapter() const { return *instance.adapter; }
    /// The name of adapter() in release 0.1.
    Adapter& worker() const { return adapter(); }
    const Declarations& declarations() const { return *instance.declarations; }
    const std::string& label() const { return instance.label(); }
    bool isObserver() const { return outputs.empty() && !adapter().isFilter(); }
  };

  struct CapacityOwner {
    const CapacityInfo* capacity;
    const Node* node;
  };

  /// Throws InputError, naming the modules, for a missing input, a product that is written twice, or a cycle.
  Schedule(const Registry& registry, const ModuleList& job, unsigned slots, std::shared_ptr<const Menu> menu = {});
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  ~Schedule();

  std::span<const Node> nodes() const { return nodes_; }
  Source& source() const { return *source_; }
  unsigned productCount() const { return productCount_; }
  /// By Room::id.
  std::span<const CapacityOwner> capacities() const { return capacities_; }

  /// Null if the job has no paths.
  const Menu* menu() const { return menu_.get(); }
  /// The filter that applies the menu's selection.
  std::optional<unsigned> gate() const { return gate_; }
  /// The nodes of the filters of one of its paths.
  std::span<const unsigned> filtersOf(std::size_t path) const { return pathFilters_[path]; }

  /// Calls begin() of each module, in order.
  void begin(const Rank& rank = {}, std::span<const std::shared_ptr<Device>> slots = {});
  /// From begin() on.
  EventChoice& choice() const { return *choice_; }

  /// After finish(): constructs and begins anew each module that has one, so that the job can run again. Returns false,
  /// and changes nothing, if that would take the source or a condition with it.
  bool renew(const Registry& registry);

 private:
  void wire();
  void wirePaths();
  unsigned find(const std::string& label) const;
  void sort();
  [[noreturn]] void refuseCycle(const std::vector<bool>& placed) const;
  void index();
  void begin(const Node& node);

  std::shared_ptr<const Menu> menu_;
  std::optional<unsigned> gate_;
  std::vector<std::vector<unsigned>> pathFilters_;
  std::vector<Node> nodes_;
  EventSetup setup_;
  Source* source_ = nullptr;
  std::unique_ptr<EventChoice> choice_;
  unsigned productCount_ = 0;
  std::vector<CapacityOwner> capacities_;
};

}  // namespace hitstream
