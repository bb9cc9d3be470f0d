#pragma once

#include <fmt/format.h>

#include <exception>
#include <memory>
#include <string>
#include <utility>

namespace hitstream {

/// A failure of the program or the machine. It remembers where it was thrown.
class Error : public std::exception {
 public:
  explicit Error(std::string message);

  template <class First, class... Rest>
  Error(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest)
      : Error(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...)) {}

  const char* what() const noexcept override { return message_.c_str(); }

  /// Puts "`context`: " before the message. Callers add what they know as the error travels up.
  void addContext(const std::string& context);

  /// Adds a line after the message.
  void addNote(const std::string& note) { message_ += '\n' + note; }

  /// The call stack at the throw, one frame a line.
  std::string stackTrace() const;

 private:
  struct Trace;
  std::string message_;
  std::shared_ptr<const Trace> trace_;
};

/// A failure that the user can mend: a bad file, flag or job. It is reported without its stack trace.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Throws the exception being handled again, as an Error with `context` before its message.
[[noreturn]] void rethrowWithContext(const std::string& context);

/// The text that tells a user about `error`.
std::string describe(const std::exception_ptr& error);

}  // namespace hitstream
