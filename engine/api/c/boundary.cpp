#include "engine/api/c/boundary.h"

#include "formats/text/text.h"

namespace pqsign::api {
namespace {

pqsign_code code_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::Request: return PQSIGN_ERROR_REQUEST;
    case ErrorCode::Key: return PQSIGN_ERROR_KEY;
    case ErrorCode::Input: return PQSIGN_ERROR_INPUT;
    case ErrorCode::Refused: return PQSIGN_ERROR_REFUSED;
    case ErrorCode::System: return PQSIGN_ERROR_SYSTEM;
    case ErrorCode::Device: return PQSIGN_ERROR_DEVICE;
  }
  return PQSIGN_ERROR_SYSTEM;
}

// A message that is too long is cut between two characters.
pqsign_code fill(pqsign_error* error, pqsign_code code, std::string_view message) {
  if (error == nullptr) return code;
  const auto is_continuation = [](char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; };
  size_t size = std::min(message.size(), sizeof error->message - 1);
  while (size > 0 && size < message.size() && is_continuation(message[size])) --size;
  error->message[message.copy(error->message, size)] = '\0';
  return error->code = code;
}

}  // namespace

Result Result::of(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const Error*>(&exception)) return {code_of(error->code()), error->what()};
  if (dynamic_cast<const std::bad_alloc*>(&exception) != nullptr) return {PQSIGN_ERROR_MEMORY, "out of memory"};
  return {PQSIGN_ERROR_SYSTEM, exception.what()};
}

pqsign_code answer(pqsign_error* error, const std::function<Result()>& call) noexcept {
  try {
    Result result;
    try {
      result = call();
    } catch (const std::exception& exception) {
      result = Result::of(exception);
    }
    return fill(error, result.code, printable(result.message));
  } catch (const std::bad_alloc&) {
    return fill(error, PQSIGN_ERROR_MEMORY, "out of memory");
  }
}

pqsign_code attempt(pqsign_error* error, const std::function<void()>& call) noexcept {
  return answer(error, [&] {
    call();
    return Result();
  });
}

std::string field_for(std::string_view option) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 7> exceptions = {
      {{"FILE", "files"},
       {"--key", "keys"},
       {"--public-key", "keys"},
       {"-p", "keys"},
       {"--exclude", "excludes"},
       {"--require", "meta"},
       {"--device", "devices"}}};
  for (const auto& [name, field] : exceptions) {
    if (name == option) return std::string(field);
  }
  std::string field(option.substr(std::min(option.find_first_not_of('-'), option.size())));
  std::ranges::replace(field, '-', '_');
  return field;
}

std::string path_of(const char* path, const char* name) {
  std::string text = &required(path, name);
  if (text.empty()) throw RequestError(std::string(name) + " is empty");
  if (text == "-") throw RequestError("the library uses no standard stream; write ./- for a file of that name");
  return text;
}

}  // namespace pqsign::api

const char* pqsign_version() { return PQSIGN_VERSION; }
