#include "hitstream/base/Error.h"

#include <boost/stacktrace.hpp>
#include <new>

namespace hitstream {

struct Error::Trace {
  boost::stacktrace::stacktrace frames;
};

Error::Error(std::string message) : message_(std::move(message)), trace_(std::make_shared<Trace>()) {}

void Error::addContext(const std::string& context) { message_ = context + ": " + message_; }

std::string Error::stackTrace() const { return boost::stacktrace::to_string(trace_->frames); }

void rethrowWithContext(const std::string& context) {
  try {
    throw;
  } catch (Error& error) {
    error.addContext(context);
    throw;
  } catch (const std::bad_alloc&) {
    throw Error("{}: out of host memory", context);
  } catch (const std::exception& error) {
    throw Error("{}: {}", context, error.what());
  } catch (...) {
    throw Error("{}: an exception of unknown type", context);
  }
}

std::string describe(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const InputError& input) {
    return fmt::format("Error: {}", input.what());
  } catch (const Error& failure) {
    return fmt::format("Error: {}\nStack trace:\n{}", failure.what(), failure.stackTrace());
  } catch (const std::bad_alloc&) {
    return "Error: out of host memory";
  } catch (const std::exception& other) {
    return fmt::format("Error: {}", other.what());
  } catch (...) {
    return "Error: an exception of unknown type";
  }
}

}  // namespace hitstream
