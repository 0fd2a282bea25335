#include "engine/api/c/boundary.h"

#include "engine/io/cancellation.h"
#include "engine/io/paths.h"
#include "engine/keys/private_key_guard.h"
#include "engine/keys/sources.h"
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

// As much as fits with its NUL, cut between two characters. Returns the room that is left.
std::span<char> put_text(std::span<char> room, std::string_view text) {
  if (room.empty()) return room;
  const auto is_continuation = [](char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; };
  size_t size = std::min(text.size(), room.size() - 1);
  while (size > 0 && size < text.size() && is_continuation(text[size])) --size;
  room[text.copy(room.data(), size)] = '\0';
  return room.subspan(size + 1);
}

// The hint follows the message's NUL.
pqsign_code fill(pqsign_error* error, pqsign_code code, std::string_view message, std::string_view hint = "") {
  if (error == nullptr) return code;
  put_text(put_text(error->message, message), hint);
  return error->code = code;
}

bool has_extension(std::string_view name) {
  constexpr size_t longest = 8;
  const size_t dot = name.rfind('.');
  const auto is_plain = [](unsigned char each) { return std::isalnum(each) != 0; };
  return dot != npos && name.size() - dot <= longest && std::ranges::all_of(name.substr(dot + 1), is_plain);
}

// The shortest secret is a seed of 32 bytes, which is 43 characters of base64.
bool could_be_a_key(std::string_view text) {
  constexpr size_t shortest_binary = 32;
  constexpr size_t shortest_encoded = 43;
  if (text.size() >= shortest_binary && printable(text) != text) return true;
  return text.size() >= shortest_encoded && !has_extension(text);
}

}  // namespace

Result Result::of(const std::exception& exception, const Spelling& spelling) {
  if (const auto* error = dynamic_cast<const Error*>(&exception)) {
    return {code_of(error->code()), error->what(), error->hint().spelled(spelling)};
  }
  if (dynamic_cast<const Interrupted*>(&exception) != nullptr) return {PQSIGN_INTERRUPTED, exception.what()};
  if (dynamic_cast<const std::bad_alloc*>(&exception) != nullptr) return {PQSIGN_ERROR_MEMORY, "out of memory"};
  return {PQSIGN_ERROR_SYSTEM, exception.what()};
}

pqsign_code report(pqsign_error* error, const std::function<Result()>& work) noexcept {
  try {
    Result result;
    try {
      result = work();
    } catch (const std::exception& exception) {
      result = Result::of(exception, library_name);
    }
    return fill(error, result.code, printable(result.message), printable(result.hint));
  } catch (const std::bad_alloc&) {
    return fill(error, PQSIGN_ERROR_MEMORY, "out of memory");
  }
}

std::string library_name(std::string_view option) {
  std::string name(option.substr(std::min(option.find_first_not_of('-'), option.size())));
  for (char& each : name) each = each == '-' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(each)));
  return name;
}

std::string path_of(const char* path, const char* name) {
  std::string text = &required(path, name);
  if (text.empty()) throw RequestError(std::string(name) + " is empty");
  if (text == "-") throw RequestError("the library uses no standard stream; write ./- for a file of that name");
  return text;
}

void refuse_private_key(std::string_view text) {
  SecretBytes as_json(text.begin(), text.end());  // Python prints a JWK with the other quotes
  std::ranges::replace(as_json, '\'', '"');
  if (text.find("PRIVATE KEY-----") == npos && !is_private_key_as_word(as_text(as_json))) return;
  throw RequestError("a private key's own text was given in place of a name",
                     "parse a key's text into a key object, and give that");
}

void refuse_key_for_a_file(const std::string& name) {
  refuse_private_key(name);
  refuse_pin_in(name);
  const std::string directory(directory_part(name));
  if (!could_be_a_key(name) || (directory.size() > 2 && status_of(directory)) || status_of(name)) return;
  const SystemError cause = system_error("cannot read the key's file, whose name could be a key and so is not shown");
  throw SystemError(cause.what(), "parse a key's text into a key object, and give that; a key id goes in a file");
}

}  // namespace pqsign::api

const char* pqsign_error_hint(const pqsign_error* error) {
  if (error == nullptr) return "";
  const size_t start = strnlen(error->message, sizeof error->message) + 1;
  return start < sizeof error->message ? &error->message[start] : "";
}

const char* pqsign_version() { return PQSIGN_VERSION; }
