// Failures that a caller can act on.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "engine/core/base/hint.h"

namespace pqsign {

enum class ErrorCode {
  Request,  // what was asked for cannot be done
  Key,      // a key or its passphrase cannot be used
  Input,    // an input is malformed, or past a limit
  Refused,  // an output would replace a file that it must not
  System,   // a call to the operating system or to libcrypto failed
  Device,   // a back end failed or gave a wrong result; another may still do the work
};

// The message says what went wrong and where.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, Hint hint)
      : std::runtime_error(message), code_(code), hint_(std::move(hint)) {}

  ErrorCode code() const { return code_; }
  const Hint& hint() const { return hint_; }

 private:
  ErrorCode code_;
  Hint hint_;
};

template <ErrorCode Code>
class CodedError : public Error {
 public:
  explicit CodedError(const std::string& message, Hint hint = {}) : Error(Code, message, std::move(hint)) {}
};

using RequestError = CodedError<ErrorCode::Request>;
using KeyError = CodedError<ErrorCode::Key>;
using InputError = CodedError<ErrorCode::Input>;
using RefusedError = CodedError<ErrorCode::Refused>;
using SystemError = CodedError<ErrorCode::System>;
using DeviceError = CodedError<ErrorCode::Device>;

// Runs `action`, and puts "`subject`: " before the message of any Error that it throws.
template <class Action>
auto concerning(const std::string& subject, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(error.code(), subject + ": " + error.what(), error.hint());
  }
}

}  // namespace pqsign
