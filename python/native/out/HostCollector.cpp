#include "hitstream/framework/state/OrderedSink.h"
#include "hitstream/results/TableModule.h"
#include "out/Collectors.h"

namespace hitstream::python {
namespace {

/// Joins the tables that a result file would have.
class HostCollector : public results::TableModule {
 public:
  HostCollector() : TableModule({"events", "tracks", "vertices"}, Keep::ByParameter) {}

  void setUp(Harvest& harvest) { harvest_ = &harvest; }

  void begin() override {
    harvest_->record = record_;
    harvest_->inputEvents = source().size();
    joiner_ = std::make_unique<Joiner>(contents(), harvest_->threads);
    sink_ = std::make_unique<OrderedSink<Item>>(harvest_->window, [this](Item& item) {
      joiner_->append(item.event, std::move(item.tables));
      if (++held_ != harvest_->chunk) return;
      held_ = 0;
      harvest_->deliver(joiner_->take());
    });
  }

  bool admits(std::uint64_t ordinal) const override { return sink_->admits(ordinal); }

  void produce(Step& step) const {
    if (!step.event().warmUp) sink_->submit(step.event().ordinal, Item{step.event().number, tablesOf(step)});
  }

  void skip(Step& step, Skipped why) const {
    if (!step.event().warmUp) sink_->submit(step.event().ordinal, Item{step.event().number, tablesOf(step, why)});
  }

  void finish(const JobEnd& /*end*/) override {
    sink_->finish();
    if (harvest_->chunk == 0 || held_ != 0) harvest_->tables = joiner_->take();
  }

 private:
  struct Item {
    std::uint64_t event;
    std::vector<Table> tables;
  };

  JobRecord record_ = jobRecord();
  Harvest* harvest_ = nullptr;
  std::unique_ptr<Joiner> joiner_;
  std::uint64_t held_ = 0;
  /// Last, so that its thread ends first.
  std::unique_ptr<OrderedSink<Item>> sink_;
};

}  // namespace

std::string addHostCollector(Registry& registry, Harvest& harvest) {
  constexpr const char* kType = "PythonResult";
  registry.add<HostCollector>(kType, "hands Python the tables",
                              [&harvest](HostCollector& collector) { collector.setUp(harvest); });
  return kType;
}

}  // namespace hitstream::python
