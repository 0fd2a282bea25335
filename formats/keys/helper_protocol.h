// The JSON Lines that pqsign and a key helper exchange; pqsign-keys(7) describes them. Each writer appends one line.
// Each reader takes one, passes over the fields that it does not know, and throws an Error that does not quote it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/core/base/secret.h"
#include "formats/text/text_buffer.h"

namespace pqsign::helper {

constexpr uint64_t protocol_version = 1;
constexpr size_t longest_answer = size_t{1} << 20;

// pqsign's first line.
struct Greeting {
  std::string key;
  SecretBytes pin;  // in UTF-8; empty if there is none
  bool public_key_only = false;
};

// The helper's first line.
struct Introduction {
  std::optional<std::string> error;  // in place of the rest
  Bytes public_key;                  // a SubjectPublicKeyInfo
  bool accepts_mu = false;
  bool accepts_message = false;
  std::optional<uint64_t> max_message_bytes;
  uint64_t max_in_flight = 1;
};

struct Request {
  uint64_t id = 0;
  bool is_mu = false;
  ByteView bytes;  // mu, or the message
  ByteView context;
};

struct Answer {
  std::optional<uint64_t> id;  // an error without one concerns all requests
  Bytes signature;
  std::optional<std::string> error;
};

void write(TextBuffer& out, const Greeting& greeting);
void write(TextBuffer& out, const Introduction& introduction);
void write(TextBuffer& out, const Request& request);
void write(TextBuffer& out, const Answer& answer);

class Reader {
 public:
  Reader();
  ~Reader();

  Greeting greeting(std::string_view line);
  Introduction introduction(std::string_view line);
  Request request(std::string_view line);  // it lasts until the next call
  Answer answer(std::string_view line);

 private:
  class Fields;
  std::unique_ptr<Fields> fields_;
  Bytes bytes_;
  Bytes context_;
};

}  // namespace pqsign::helper
