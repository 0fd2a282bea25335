// Where C meets C++: arguments are checked on the way in, and exceptions become codes on the way out.
#pragma once

#include <functional>
#include <string>

#include "engine/api/c/pqsign.h"
#include "engine/core/base/bytes.h"
#include "engine/core/base/error.h"

namespace pqsign::api {

struct Result {
  pqsign_code code = PQSIGN_OK;
  std::string message;

  static Result of(const std::exception& exception);
};

// Runs `call`, and gives the caller its result or its exception.
pqsign_code answer(pqsign_error* error, const std::function<Result()>& call) noexcept;

// The same for a call that fails only by throwing.
pqsign_code attempt(pqsign_error* error, const std::function<void()>& call) noexcept;

// These throw RequestError for a null pointer.
template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw RequestError(std::string(name) + " is NULL");
  return *pointer;
}

template <class T>
std::span<T> array_of(T* first, size_t count, const char* name) {
  return count == 0 ? std::span<T>() : std::span<T>(&required(first, name), count);
}

inline ByteView view_of(pqsign_bytes bytes) {
  return array_of(static_cast<const uint8_t*>(bytes.data), bytes.size, "the data of a pqsign_bytes");
}

// The library's name for an option: "signature_dir" for "--signature-dir".
std::string field_for(std::string_view option);

// Also refuses "-".
std::string path_of(const char* path, const char* name);

}  // namespace pqsign::api
