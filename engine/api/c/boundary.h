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
  std::string hint;

  static Result of(const std::exception& exception, const Spelling& spelling);
};

// Runs `work` on this thread, and gives the caller its result or its exception. Work that needs devices, libcrypto or
// much stack is for a Call (call.h).
pqsign_code report(pqsign_error* error, const std::function<Result()>& work) noexcept;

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

// The library's name for an option: "signature_dir" for "--signature-dir", and "file" for "FILE".
std::string library_name(std::string_view option);

// Throws RequestError for an empty path, and for "-".
std::string path_of(const char* path, const char* name);

// A key's own text is often given in place of its file. These throw Error, without repeating it, for a text that holds
// a private key, and for a name that leads to no file and could be a key in any form.
void refuse_private_key(std::string_view text);
void refuse_key_for_a_file(const std::string& name);

}  // namespace pqsign::api
