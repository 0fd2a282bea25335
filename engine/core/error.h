#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace pqsign {

// A failure that a user can act on: what went wrong and where, and optionally the next step.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::string hint = {})
      : std::runtime_error(message), hint_(std::move(hint)) {}

  const std::string& hint() const { return hint_; }

 private:
  std::string hint_;
};

// A back end failed or gave a wrong result. Another back end may still do the work.
class DeviceError : public Error {
 public:
  using Error::Error;
};

// Runs `action`, and puts "`subject`: " before the message of any Error that it throws.
template <class Action>
auto concerning(const std::string& subject, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(subject + ": " + error.what(), error.hint());
  }
}

}  // namespace pqsign
