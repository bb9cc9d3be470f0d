// The module hitstream._native. python/hitstream/_native.pyi describes it.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <unistd.h>

#include <mutex>

#include "Session.h"
#include "hitstream/base/Log.h"
#include "hitstream/base/Version.h"
#include "hitstream/phase1/HitTable.h"

namespace nb = nanobind;

namespace hitstream::python {
namespace {

using AnyArray = nb::ndarray<nb::ro>;

/// Paths need not be UTF-8.
nb::object toPython(std::string_view text) {
  return nb::steal(PyUnicode_DecodeFSDefaultAndSize(text.data(), static_cast<Py_ssize_t>(text.size())));
}

std::string textOf(nb::handle text) {
  const auto bytes = nb::steal<nb::bytes>(PyUnicode_EncodeFSDefault(text.ptr()));
  if (!bytes.is_valid()) throw nb::python_error();
  return {bytes.c_str(), bytes.size()};
}

/// Messages wait here, since a thread that logs must not wait for the interpreter.
struct Mailbox {
  std::mutex mutex;
  std::vector<std::pair<LogLevel, std::string>> messages;
};

Mailbox& mailbox() {
  static Mailbox box;
  return box;
}

nb::list takeMessages() {
  std::unique_lock lock(mailbox().mutex);
  const auto messages = std::exchange(mailbox().messages, {});
  lock.unlock();
  nb::list list;
  for (const auto& [level, text] : messages) list.append(nb::make_tuple(static_cast<int>(level), toPython(text)));
  return list;
}

void raiseAs(const char* type, const char* message) {
  PyErr_SetObject(nb::module_::import_("hitstream.errors").attr(type).ptr(), toPython(message).ptr());
}

void translate(const std::exception_ptr& error, void* /*payload*/) {
  try {
    std::rethrow_exception(error);
  } catch (const Unordered& unordered) {
    raiseAs("UnorderedError", unordered.what());
  } catch (const InputError& input) {
    raiseAs("InputError", input.what());
  } catch (const Error& failure) {
    raiseAs("Error", failure.what());
  }
}

nb::dlpack::dtype dtypeOf(ColumnType type) {
  const auto code = isInteger(type) ? nb::dlpack::dtype_code::Int : nb::dlpack::dtype_code::Float;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * bytesOf(type)), 1};
}

nb::object columnOf(const JoinedTable& table, std::size_t place, std::optional<int> gpu) {
  using Owner = std::shared_ptr<std::byte>;
  const nb::capsule owner(new Owner(table.columns[place]),
                          [](void* held) noexcept { delete static_cast<Owner*>(held); });
  const nb::dlpack::dtype dtype = dtypeOf(table.info.columns[place].type);
  void* data = table.columns[place].get();
  if (!table.onDevice || !gpu) return nb::cast(nb::ndarray<nb::numpy>(data, {table.rows}, owner, {}, dtype));
  return nb::cast(nb::ndarray<nb::array_api>(data, {table.rows}, owner, {}, dtype, nb::device::cuda::value, *gpu));
}

nb::dict tablesOf(const std::vector<JoinedTable>& tables, std::optional<int> gpu = {}) {
  nb::dict all;
  for (const JoinedTable& table : tables) {
    nb::dict columns;
    nb::dict units;
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      const ColumnInfo& info = table.info.columns[i];
      const nb::object name = toPython(info.name);
      columns[name] = columnOf(table, i, gpu);
      if (!info.unit.empty()) units[name] = toPython(info.unit);
    }
    all[toPython(table.info.name)] = nb::make_tuple(columns, units, table.rows);
  }
  return all;
}

Array arrayOf(const AnyArray& given, const std::string& name) {
  using Code = nb::dlpack::dtype_code;
  const auto code = static_cast<Code>(given.dtype().code);
  const bool isReal = code == Code::Float && given.itemsize() >= sizeof(float);
  const bool isNumber = isReal || code == Code::Int || code == Code::UInt || code == Code::Bool;
  if (given.itemsize() > sizeof(double) || !isNumber) {
    throw InputError("hits: {} must hold integers, or real numbers of 32 or 64 bits", name);
  }
  if (given.ndim() != 1) throw InputError("hits: {} has {} dimensions, not one", name, given.ndim());
  if (given.stride(0) < 0) throw InputError("hits: {} runs backwards in memory; give a copy", name);
  const bool onHost = given.device_type() == nb::device::cpu::value;
  const auto whole = code == Code::Int ? Array::Kind::Signed : Array::Kind::Unsigned;
  return {static_cast<const std::byte*>(given.data()), (onHost ? 1 : given.stride(0)) * given.itemsize(),
          isReal ? Array::Kind::Real : whole, static_cast<std::uint8_t>(given.itemsize())};
}

/// Reads a hitstream.inputs.Arrays. Returns what keeps the memory alive.
std::vector<AnyArray> takeArrays(nb::handle source, GivenHits& hits, Session::Request& request) {
  std::vector<AnyArray> held;
  for (const nb::handle column : source.attr("columns")) {
    const std::string name = textOf(column[0]);
    const AnyArray& given = held.emplace_back(nb::cast<AnyArray>(column[2], false));
    hits.columns.push_back({name, textOf(column[1]), arrayOf(given, name)});
    if (held.size() == 1) hits.rows = given.size();
    if (given.size() != hits.rows) {
      throw InputError("hits: {} has {} rows, but {} has {}", name, given.size(), hits.columns[0].name, hits.rows);
    }
    if (given.device_type() != nb::device::cpu::value) request.gpuOfHits = given.device_id();
  }
  if (const nb::object origins = source.attr("origins"); !origins.is_none()) {
    hits.origins = arrayOf(held.emplace_back(nb::cast<AnyArray>(origins, false)), "origins");
  }
  hits.asResults = nb::cast<bool>(source.attr("as_results"));
  request.hits = &hits;
  return held;
}

/// Cuts the answer of hitstream.functions.Function.answer() into a table for each event.
std::vector<Table> answersOf(nb::handle answer, const Layout& layout) {
  std::vector<Table> tables;
  for (const nb::handle rows : answer[0]) tables.push_back({&layout, nb::cast<std::size_t>(rows)});
  for (const nb::handle column : answer[1]) {
    const auto values = nb::cast<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>(column);
    const auto* next = static_cast<const std::byte*>(values.data());
    for (Table& table : tables) {
      const std::byte* first = std::exchange(next, next + table.rows * values.itemsize());
      table.columns.emplace_back(first, next);
    }
  }
  return tables;
}

Session::Recipe recipeOf(nb::handle given) {
  Session::Recipe recipe{{},
                         nb::cast<bool>(given.attr("from_arrays")),
                         textOf(given.attr("keep")),
                         textOf(given.attr("quality")),
                         nb::cast<bool>(given.attr("on_device")),
                         {}};
  for (const nb::handle word : given.attr("arguments")) recipe.arguments.push_back(textOf(word));
  for (const nb::handle function : given.attr("functions")) {
    Function made{
        static_cast<Function::Kind>(nb::cast<int>(function[0])), textOf(function[1]), textOf(function[2]), {}};
    for (const nb::handle column : function[3]) {
      made.columns.push_back({textOf(column[0]), static_cast<ColumnType>(nb::cast<int>(column[1])), "", "from Python"});
    }
    recipe.functions.push_back(std::move(made));
  }
  return recipe;
}

nb::tuple recordOf(const Session& session) {
  const Harvest& harvest = session.harvest();
  return nb::make_tuple(toPython(harvest.record.job), toPython(harvest.record.data), harvest.inputEvents.value_or(0));
}

/// `caller` is a hitstream.running.Run.
nb::tuple run(Session& session, nb::handle caller) {
  // The first exception of a callback, which is raised once the events in flight have ended. The interpreter's lock
  // guards it.
  std::optional<nb::python_error> raised;
  const auto call = [&](const auto& work) {
    const nb::gil_scoped_acquire acquired;
    try {
      if (!raised) work();
    } catch (nb::python_error& error) {
      if (!raised) raised.emplace(std::move(error));
    }
    return raised.has_value();
  };

  Session::Request request{.events = {}, .chunk = nb::cast<std::uint64_t>(caller.attr("chunk"))};
  if (const nb::object events = caller.attr("max_events"); !events.is_none()) {
    request.events = nb::cast<std::uint64_t>(events);
  }
  GivenHits hits;
  const nb::object arrays = caller.attr("arrays");
  const std::vector<AnyArray> held = arrays.is_none() ? std::vector<AnyArray>{} : takeArrays(arrays, hits, request);
  request.progress = [&](std::uint64_t events, std::optional<std::uint64_t> total) {
    return call([&] { caller.attr("tick")(events, total.value_or(0)); });
  };
  request.deliver = [&](const std::vector<JoinedTable>& tables) {
    return call([&] { caller.attr("deliver")(tablesOf(tables), recordOf(session)); });
  };
  request.ask = [&](const Question& question) {
    std::vector<Table> answers;
    call([&] {
      nb::list events;
      for (const std::uint64_t event : question.events) events.append(event);
      const Function& function = *question.function;
      answers =
          answersOf(caller.attr("ask")(toPython(function.label), events, tablesOf(question.tables)), function.columns);
    });
    if (answers.empty()) throw InputError("Python has raised an exception");
    return answers;
  };

  Session::Outcome outcome;
  try {
    const nb::gil_scoped_release released;
    outcome = session.run(request);
  } catch (const Error&) {
    if (!raised) throw;
  }
  if (raised) throw std::move(*raised);
  const bool onDevice = !outcome.tables.empty() && outcome.tables.back().onDevice;
  return nb::make_tuple(tablesOf(outcome.tables, onDevice ? session.gpu() : std::nullopt), recordOf(session),
                        toPython(outcome.summary), outcome.refused);
}

/// After a fork a session's threads are the parent's, so the child must not destroy it.
struct OwnedSession {
  struct Destroy {
    pid_t owner = getpid();
    void operator()(Session* session) const {
      if (getpid() == owner) std::default_delete<Session>()(session);
    }
  };

  std::unique_ptr<Session, Destroy> session;
};

void define(nb::module_& module) {
  nb::register_exception_translator(translate);
  setLogSink([&box = mailbox()](LogLevel level, std::string_view text) {
    const std::scoped_lock lock(box.mutex);
    box.messages.emplace_back(level, text);
  });
  nb::list columns;
  for (const auto& column : pixel::HitTable::kColumns) columns.append(toPython(column.heading.name));
  module.attr("HIT_COLUMNS") = columns;
  nb::list others;
  for (const char* name : pixel::HitTable::kOtherEventColumns) others.append(name);
  module.attr("OTHER_EVENT_COLUMNS") = others;
  module.attr("VERSION") = toPython(version());
  module.attr("SHARED_DIRECTORY") = toPython(job::sharedDirectory().string());
  module.def("take_messages", takeMessages);
  nb::class_<OwnedSession>(module, "Session")
      .def("__init__",
           [](OwnedSession* self, nb::handle recipe) {
             new (self) OwnedSession{{new Session(recipeOf(recipe)), OwnedSession::Destroy{}}};
           })
      .def("run", [](OwnedSession& self, nb::handle caller) { return run(*self.session, caller); });
}

}  // namespace
}  // namespace hitstream::python

NB_MODULE(_native, module) { hitstream::python::define(module); }  // NOLINT: the macro's own code
