#include "Functions.h"

#include <algorithm>

#include "Demote.h"
#include "hitstream/results/TableModule.h"

namespace hitstream::python {
namespace {

/// Every event of a batch leaves its tables in acquire(), and the first to reach produce() asks for all of them.
class Asker : public results::TableModule {
 public:
  struct Errand {
    std::uint64_t event;
    std::vector<Table> tables;
    std::optional<Table> answer{};
  };
  using Ticket = std::shared_ptr<Errand>;

  Asker() : TableModule({}, Keep::Listed) {}

  void setUp(const Functions& functions, bool batched) {
    functions_ = &functions;
    function_ = &*std::ranges::find(functions.all, label(), &Function::label);
    batched_ = batched;
  }

  void begin() override { contents_ = contents(); }

  Ticket acquire(Step& step) const {
    auto ticket = std::make_shared<Errand>(Errand{step.event().number, tablesOf(step)});
    step.get(open_).push_back(ticket);
    // It only holds produce() back until the other events have come this far.
    if (batched_) step.download(step.zeroed<std::uint32_t>(1));
    return ticket;
  }

 protected:
  const Function& function() const { return *function_; }

  Table answerTo(Step& step, const Ticket& own) const {
    if (own->answer) return std::move(*own->answer);
    std::vector<Ticket> tickets;
    Question question{function_, {}, {}};
    Joiner joiner(contents_);
    // Those of an attempt that was given up have expired.
    for (const std::weak_ptr<Errand>& waiting : std::exchange(step.get(open_), {})) {
      if (waiting.expired()) continue;
      const Ticket& ticket = tickets.emplace_back(waiting.lock());
      // Answers go by the events' numbers, so an event that is repeated is asked for once.
      if (std::ranges::count(question.events, ticket->event) != 0) continue;
      question.events.push_back(ticket->event);
      joiner.append(ticket->event, std::exchange(ticket->tables, {}));
    }
    question.tables = joiner.take();
    const std::vector<std::uint64_t> asked = question.events;
    const std::vector<Table> answers = functions_->ask(std::move(question));
    for (const Ticket& ticket : tickets) {
      ticket->answer = answers.at(static_cast<std::size_t>(std::ranges::find(asked, ticket->event) - asked.begin()));
    }
    return std::move(own->answer).value();
  }

 private:
  PerSlot<std::vector<std::weak_ptr<Errand>>> open_ = perSlot();
  const Functions* functions_ = nullptr;
  const Function* function_ = nullptr;
  bool batched_ = false;
  results::Contents contents_;
};

class Producer : public Asker {
 public:
  void setUp(const Functions& functions, bool batched) {
    Asker::setUp(functions, batched);
    table_.port().layout = &function().columns;
  }

  void produce(Step& step, const Ticket& ticket) const { step.put(table_, answerTo(step, ticket)); }

 private:
  Writes<Table> table_ = output(label());
};

class Filter : public Asker {
 public:
  bool produce(Step& step, const Ticket& ticket) const { return answerTo(step, ticket).rows != 0; }
};

class Selector : public Asker {
 public:
  void produce(Step& step, const Ticket& ticket) const {
    const Table answer = answerTo(step, ticket);
    const auto rejected = step.upload<std::uint32_t>(static_cast<std::uint32_t>(answer.rows));
    std::ranges::copy(answer.columns.at(0), std::as_writable_bytes(rejected.host).begin());
    pixel::Tracks tracks = step.get(candidates_);
    const List<pixel::TrackStatus> before = tracks.statuses;
    tracks.statuses = step.column<pixel::TrackStatus>(before);
    launchEach(step, Demote{before, rejected.device, tracks.statuses});
    step.put(selected_, tracks);
  }

 private:
  Reads<pixel::Tracks> candidates_ = input("tracks");
  Writes<pixel::Tracks> selected_ = output("selected");
};

/// A table of tracks needs vertices, but those of the job come after a selector.
class NoVertices : public Module {
 public:
  static constexpr const char* kLabel = "noVertices";

  void produce(Step& step) const {
    step.put(vertices_, {step.list<pixel::Vertex>(0), step.list<std::uint32_t>(0), step.list<pixel::VertexTrack>(0)});
  }

 private:
  Writes<pixel::Vertices> vertices_ = output(kLabel);
};

template <class M>
job::Edit editFor(job::Job& job, const Functions& functions, const Function& function, const char* type,
                  const std::string& quality) {
  const auto isTaken = [&](const job::Edit& edit) { return edit.label == function.label && !edit.type.empty(); };
  if (std::ranges::any_of(job.description().spelledOut().edits, isTaken)) {
    throw InputError("the job already has a module '{}'; give the function another label", function.label);
  }
  if (!job.registry().entries().contains(type)) {
    const bool batched = job.description().eventsPerLaunch.value_or(1) != 1;
    job.registry().add<M>(type, "calls a Python function",
                          [&functions, batched](M& module) { module.setUp(functions, batched); });
  }
  job::Edit edit = job::editOf(function.label + ".tables", {function.reads}, "the function " + function.label);
  edit.type = type;
  if (!quality.empty()) edit.parameters.emplace("quality", job::Edit::Value{quality});
  return edit;
}

}  // namespace

void addProducersAndFilters(job::Job& job, const Functions& functions, const std::string& quality) {
  for (const Function& function : functions.all) {
    if (function.kind == Function::Kind::Selector) continue;
    job.overlay({.edits = {function.kind == Function::Kind::Producer
                               ? editFor<Producer>(job, functions, function, "PythonProducer", quality)
                               : editFor<Filter>(job, functions, function, "PythonFilter", quality)}});
  }
}

void addSelectors(job::Job& job, const Functions& functions) {
  constexpr const char* kNoVertices = "PythonNoVertices";
  const auto givesTracks = [](const Port& port) {
    return port.kind == Port::Kind::Writes && port.type == typeid(pixel::Tracks) && port.label == "tracks";
  };
  for (const Function& function : functions.all) {
    if (function.kind != Function::Kind::Selector) continue;
    job::Edit selector = editFor<Selector>(job, functions, function, "PythonSelector", "loose");
    const std::string candidates = function.label + "Candidates";
    selector.inputs = {{"tracks", candidates}, {"vertices", NoVertices::kLabel}};
    selector.outputs = {{"selected", "tracks"}};
    std::vector<job::Edit> edits{{.label = NoVertices::kLabel, .type = kNoVertices}, selector};
    for (const Schedule::Node& node : job.plan().nodes()) {
      const auto& ports = node.declarations().ports;
      const auto port = std::ranges::find_if(ports, givesTracks);
      if (port != ports.end()) edits.push_back({.label = node.label(), .outputs = {{port->name, candidates}}});
    }
    if (!job.registry().entries().contains(kNoVertices)) job.registry().add<NoVertices>(kNoVertices, "gives none");
    job.overlay({.edits = edits});
  }
}

}  // namespace hitstream::python
