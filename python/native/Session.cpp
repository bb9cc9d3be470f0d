#include "Session.h"

#include <algorithm>

#include "hitstream/cli/Options.h"
#include "hitstream/job/detail/ExitStatus.h"

namespace hitstream::python {
namespace {

Options optionsOf(const Session::Recipe& recipe) {
  const std::string program = job::sharedDirectory().parent_path().parent_path() / "bin/cuda";
  std::vector<const char*> words{program.c_str()};
  for (const std::string& word : recipe.arguments) words.push_back(word.c_str());
  if (recipe.fromArrays) words.push_back("--hits=arrays");
  std::optional<Options> options = parseOptions(Program::Cuda, static_cast<int>(words.size()), words.data());
  if (!options || options->dumpConfig || options->ranges.wanted()) {
    throw InputError("--help, --version, --dumpConfig, --mpi and --resume are for the command line");
  }
  return *options;
}

/// Twice the events in flight, so that joining them holds none back.
std::uint64_t windowOf(const job::Description& job) {
  constexpr unsigned kLargestAutomaticBatch = 32;
  constexpr unsigned kSpare = 8;
  const unsigned batch = job.eventsPerLaunch.value_or(1);
  return std::uint64_t{2} * std::max(job.threadCount(), job.streams.value_or(0)) *
             (batch == kAutomaticBatches ? kLargestAutomaticBatch : batch) +
         kSpare;
}

}  // namespace

Session::Session(const Recipe& recipe) : onDevice_(recipe.onDevice), functions_{recipe.functions} {
  Options options = optionsOf(recipe);
  options.settings.stop = &stop_;
  options.settings.progress = [this](std::uint64_t events) {
    if (request_->progress(events, harvest_.inputEvents)) stop_ = true;
  };
  length_ = options.length;
  job_ = job::Job(options.job, options.settings);
  job_.checkReports();
  addProducersAndFilters(job_, functions_, recipe.quality);
  addSelectors(job_, functions_);
  if (recipe.fromArrays) readFromArrays(job_, feed_);

  harvest_.window = windowOf(options.job);
  harvest_.threads = options.job.threadCount();
  harvest_.deliver = [this](std::vector<JoinedTable> tables) {
    if (request_->deliver(std::move(tables))) stop_ = true;
  };
  job::Edit collector{.label = "python",
                      .type = onDevice_ ? addDeviceCollector(job_.registry(), harvest_, recipe.fromArrays)
                                        : addHostCollector(job_.registry(), harvest_),
                      .parameters = {{"keep", {recipe.keep}}}};
  if (!recipe.quality.empty()) collector.parameters.emplace("quality", job::Edit::Value{recipe.quality});
  job_.overlay({.additions = {collector}});
  feed_.needsLabels = std::ranges::any_of(job_.plan().nodes(), [](const Schedule::Node& node) {
    return std::ranges::any_of(node.declarations().ports,
                               [](const Port& port) { return port.takes() && port.type == typeid(pixel::HitLabels); });
  });
}

const Workbench& Session::bench() {
  if (job_.devices().size() != 1)
    throw InputError("arrays on a device need a job on one device; choose it with devices=");
  return bench_ ? *bench_ : bench_.emplace(job_.devices().front());
}

std::optional<int> Session::gpu() {
  if (bench().device()->driver().isHost()) return std::nullopt;
  return job_.settings().devices.empty() ? 0 : job_.settings().devices.front();
}

void Session::takeHits(const Request& request) {
  GivenHits& hits = *request.hits;
  if (request.gpuOfHits) {
    const std::optional<int> own = gpu();
    if (own != request.gpuOfHits) {
      throw InputError("the hits are on GPU {}, but the job runs on {}", *request.gpuOfHits,
                       own ? fmt::format("GPU {}", *own) : "the CPU");
    }
    hits.bench = &bench();
    // DLPack has ordered the caller's work before CUDA's default stream.
    bench().device()->driver().synchronize(nullptr);
  }
  hits.findEvents();
  feed_.hits = &hits;
  const bool isSharded = std::ranges::any_of(job_.description().edits,
                                             [](const job::Edit& edit) { return edit.parameters.contains("shard"); });
  const bool isNew = std::exchange(signature_, hits.signature()) != signature_;
  if (isNew || isSharded) job_.overlay({});
  if (isNew) leftOut_.reset();
}

Session::Outcome Session::run(const Request& request) {
  request_ = &request;
  stop_ = false;
  functions_.ask = request.ask;
  harvest_.chunk = request.chunk;
  if (onDevice_) harvest_.bench = &bench();
  if (request.hits != nullptr) takeHits(request);
  job::Length length = length_;
  if (request.events) length.events = request.events;
  try {
    job_.run(length);
  } catch (...) {
    // That ends the threads of its modules.
    job_.overlay({});
    // An input that is cut has whole events before that.
    const std::vector<JoinedTable> last = std::exchange(harvest_.tables, {});
    if (request.chunk != 0 && !last.empty()) request.deliver(last);
    throw;
  }
  if (request.hits != nullptr) request.hits->remark(leftOut_);
  const job::Summary& summary = job_.summary();
  const int status = summary.refused != 0 ? job::kEventsRefused : 0;
  job_.writeReports(status, "");
  return {std::exchange(harvest_.tables, {}), jsonOf(summary, "python", status, ""), summary.refused};
}

}  // namespace hitstream::python
