#pragma once

// What a module declares, each in one line: inputs, outputs, conditions, parameters, capacities and state.

#include <cstdint>
#include <deque>
#include <filesystem>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <typeindex>
#include <vector>

#include "hitstream/base/Table.h"
#include "hitstream/framework/EventSetup.h"
#include "hitstream/framework/ModuleConfig.h"

namespace hitstream {

namespace detail {
struct Derivation;
template <class T>
const Derivation* derivationOfInput();
template <class T>
const Derivation* derivationOfOutput();
}  // namespace detail

/// A product or condition that a module takes or gives.
struct Port {
  enum class Kind : std::uint8_t { Reads, Writes, Needs, Provides };

  Kind kind;
  std::type_index type;
  std::string name;
  std::string label;
  /// Among the products of an event, or in the EventSetup. The schedule sets it.
  unsigned index = 0;
  const EventSetup* setup = nullptr;
  /// Of a provided condition: its Versions<T>.
  std::shared_ptr<void> versions{};
  /// What the schedule can add: the download for an input Arrived<T>, and the Table of an output with columns.
  const detail::Derivation* derivation = nullptr;
  /// Of a Table, from begin() on.
  const Layout* layout = nullptr;
  /// Of an input on the device: it is the product that a helper downloads under this label, if there is such a helper.
  bool followsHelpers = false;

  bool takes() const { return kind == Kind::Reads || kind == Kind::Needs; }
  bool isCondition() const { return kind == Kind::Needs || kind == Kind::Provides; }
  /// The type as a user would write it.
  std::string typeName() const;
};

/// What a parameter bears on. That says whether it is recorded with the results, and whether --resume lets it change.
enum class Bearing : std::uint8_t {
  Results,
  Nothing,    ///< such as a number of threads, or where an output goes
  Events,     ///< which of the job's events this process takes
  JobText,    ///< filled in by the job; see JobRecord
  JobInputs,  ///< likewise
};

/// What a user needs to know to set a parameter.
struct About {
  std::string description{};
  std::string unit{};
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
  /// For a string: what it may be. Empty allows anything.
  std::vector<std::string> choices{};
  Bearing bearing = Bearing::Results;
};

/// For a parameter that does not decide results.
inline About incidental(About about) {
  about.bearing = Bearing::Nothing;
  return about;
}

/// A file that a module reads or writes. The job refuses files that clash, and checks its outputs before the first
/// event and after the last.
struct FileUse {
  enum class Kind : std::uint8_t {
    Input,   ///< its contents are recorded with the results, and must not change before a --resume
    Aid,     ///< read, but it decides nothing, like an index
    Output,  ///< it may lend its name to the work directory
    Report,  ///< written, beside the results
  };

  Kind kind;
  std::filesystem::path path;
  /// Whether an existing file may be replaced.
  bool replace = true;
  /// For a file that stands for others too: whether `other` is one of them.
  bool (*covers)(const std::filesystem::path& own, const std::filesystem::path& other) = nullptr;

  bool isWritten() const { return kind == Kind::Output || kind == Kind::Report; }
};

/// What an output needs to record how its results were made.
struct JobRecord {
  /// The data directory.
  std::string data;
  /// A job file with only what decides the results.
  std::string job;
  /// The input files of those modules, one a line, but for those of a source that IdentifiesInput.
  std::string inputs;
};

/// Where this process stands among those that share a job.
struct Rank {
  unsigned index = 0;
  unsigned count = 1;
  /// The same among those of its machine.
  unsigned indexOnMachine = 0;
  unsigned countOnMachine = 1;
};

struct ParameterInfo {
  std::string name;
  Setting fallback;
  Setting value;
  About about;
  /// Whether it takes a list of files too, although its default is a string.
  bool takesList = false;
};

struct CapacityInfo {
  std::string what;
  /// The parameter that sets the limit.
  std::string parameter;
  std::uint32_t limit;
  std::uint32_t id = 0;
};

class Menu;
class Source;

/// The declarations of one module, gathered while it is constructed.
struct Declarations {
  Port& addPort(Port::Kind kind, std::type_index type, const std::string& name);
  /// Throws InputError if the value is out of range.
  void addParameter(ParameterInfo parameter);
  /// Declares a parameter, and returns the job's value.
  template <class T>
  T parameter(const std::string& name, const T& fallback, About about) {
    T value = config.parameters.get(name, fallback);
    addParameter({name, Setting::of(fallback), Setting::of(value), std::move(about)});
    return value;
  }
  /// Null if there is none of that name.
  const ParameterInfo* findParameter(const std::string& name) const;
  /// Throws InputError if the configuration names something that was not declared.
  void checkAllUsed() const;

  ModuleConfig config;
  unsigned slots = 1;
  /// Of the job. The schedule sets it.
  const Source* source = nullptr;
  Rank rank{};
  std::vector<std::shared_ptr<Device>> devices{};
  /// Whether it only passes on what others have found: a helper, or what the schedule has derived.
  bool isHelper = false;
  // Deques, since the module's members point into them.
  std::deque<Port> ports{};
  std::deque<CapacityInfo> capacities{};
  std::vector<ParameterInfo> parameters{};
  std::vector<FileUse> files{};
  /// Inputs that it has with other parameters. A job may name them, but not rewire them.
  std::vector<std::string> dormantInputs{};
  /// Of the job; null if it has no paths.
  std::shared_ptr<const Menu> menu{};
};

/// "; did you mean 'x'?" if a candidate shares half of its letters with `name`; else the candidates, if they are few.
std::string suggestion(const std::string& name, std::span<const std::string> candidates);

/// A declaration whose type is still to be learnt from the member that it initialises.
template <Port::Kind Kind>
struct Declared {
  Declarations* declarations;
  std::string name;
};

template <class T, Port::Kind Kind>
class Handle {
 public:
  Handle(const Declared<Kind>& declared) : port_(&declared.declarations->addPort(Kind, typeid(T), declared.name)) {
    if constexpr (Kind == Port::Kind::Reads) port_->derivation = detail::derivationOfInput<T>();
    if constexpr (Kind == Port::Kind::Writes) port_->derivation = detail::derivationOfOutput<T>();
  }
  Port& port() const { return *port_; }

 private:
  Port* port_;
};

template <class T>
using Reads = Handle<T, Port::Kind::Reads>;

template <class T>
using Writes = Handle<T, Port::Kind::Writes>;

template <class T>
class Needs : public Handle<T, Port::Kind::Needs> {
 public:
  using Handle<T, Port::Kind::Needs>::Handle;

  const Versions<T>& versions() const { return this->port().setup->template versions<T>(this->port().index); }

  /// The value, for a module that derives its own tables in begin(). The condition must not change during the job.
  const T& constant() const {
    if (const auto* product = versions().constant()) return product->host();
    throw InputError("the condition {} must be the same for all events", this->port().typeName());
  }
};

template <class T>
class Provides : public Handle<T, Port::Kind::Provides> {
 public:
  Provides(const Declared<Port::Kind::Provides>& declared) : Handle<T, Port::Kind::Provides>(declared) {
    this->port().versions = std::make_shared<Versions<T>>();
  }

  /// Gives the value for the events from `firstEvent` up to the next version. Call it in begin().
  void set(T value, std::uint64_t firstEvent = 1) {
    static_cast<Versions<T>*>(this->port().versions.get())->add(firstEvent, std::move(value));
  }
};

/// The size of a buffer that kernels fill. See Step::room().
class Capacity {
 public:
  explicit Capacity(const CapacityInfo& info) : info_(&info) {}
  const CapacityInfo& info() const { return *info_; }

 private:
  const CapacityInfo* info_;
};

struct SlotCount {
  unsigned slots;
};

/// One T for each slot, for a module that accumulates without a lock. Merge them in finish().
template <class T>
class PerSlot {
 public:
  PerSlot(SlotCount count) : states_(count.slots) {}

  T& of(unsigned slot) const { return states_[slot].value; }

  template <class F>
  void forEach(F f) const {
    for (Padded& state : states_) f(state.value);
  }

 private:
  /// Two cache lines, which processors fetch together.
  struct alignas(128) Padded {
    T value{};
  };

  mutable std::vector<Padded> states_;
};

}  // namespace hitstream
