#include "hitstream/job/monitors/Timing.h"

#include <algorithm>

#include "hitstream/base/Log.h"

namespace hitstream::job {

void Timing::add(std::vector<Row>& rows, std::string_view module, std::string_view kernel, double seconds) {
  auto row =
      std::ranges::find_if(rows, [&](const Row& known) { return known.kernel == kernel && known.module == module; });
  if (row == rows.end()) row = rows.insert(row, {std::string(module), std::string(kernel)});
  row->seconds += seconds;
}

void Timing::eventsBegan(unsigned slot, std::span<const EventId> events) {
  slots_[slot].warmUp = events.front().warmUp;
}

void Timing::stepBegan(const StepInfo& step) { slots_[step.slot].stepBegan = std::chrono::steady_clock::now(); }

void Timing::stepEnded(const StepInfo& step) {
  PerSlot& own = slots_[step.slot];
  if (own.warmUp) return;
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - own.stepBegan;
  if (own.modules.size() <= step.module) own.modules.resize(step.module + 1);
  Row& row = own.modules[step.module];
  if (row.module.empty()) row.module = step.label;
  row.seconds += taken.count();
}

void Timing::kernelRan(unsigned slot, const KernelTime& time) {
  if (!slots_[slot].warmUp) add(slots_[slot].kernels, time.origin, time.kernel->name, time.seconds);
}

void Timing::print(std::uint64_t events) const {
  const auto table = [&](const char* title, std::vector<Row> PerSlot::* which) {
    std::vector<Row> rows;
    double total = 0;
    for (const PerSlot& slot : slots_) {
      for (const Row& row : slot.*which) {
        if (!row.module.empty()) add(rows, row.module, row.kernel, row.seconds);
        total += row.seconds;
      }
    }
    if (rows.empty()) return;
    rows.push_back({"total", "", total});
    report("{:<44} {:>10} {:>7}", title, "us/event", "share");
    for (const Row& row : rows) {
      report("  {:<20} {:<21} {:10.1f} {:6.1f}%", row.module, row.kernel,
             1e6 * row.seconds / static_cast<double>(events), total > 0 ? 100 * row.seconds / total : 0);
    }
  };
  table("Modules, on the host", &PerSlot::modules);
  table("Kernels, on their device", &PerSlot::kernels);
}

}  // namespace hitstream::job
