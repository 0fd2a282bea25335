#include "formats/keys/helper_protocol.h"

#include <fmt/core.h>
#include <simdjson.h>

#include "engine/core/error.h"
#include "formats/text/text.h"

namespace pqsign::helper {
namespace {

void write_base64(TextBuffer& out, std::string_view name, ByteView bytes) {
  out += "\"";
  out += name;
  out += "\":\"";
  append_base64(out, bytes);
  out += "\"";
}

// json_string() would leave copies that nothing wipes.
void write_secret_string(TextBuffer& out, ByteView text) {
  constexpr std::string_view hex_digits = "0123456789abcdef";
  out.hold_secrets();
  out += "\"";
  for (const uint8_t byte : text) {
    if (byte >= ' ' && byte != '"' && byte != '\\') {
      out.extend(1)[0] = byte;
    } else {
      out += "\\u00";
      out += hex_digits.substr(byte >> 4, 1);
      out += hex_digits.substr(byte & 15, 1);
    }
  }
  out += "\"";
}

}  // namespace

void write(TextBuffer& out, const Greeting& greeting) {
  out += fmt::format(R"({{"version":{},"key":{})", protocol_version, json_string(greeting.key));
  if (greeting.public_key_only) out += R"(,"public_key_only":true)";
  if (!greeting.pin.empty()) write_secret_string(out += R"(,"pin":)", greeting.pin);
  out += "}\n";
}

void write(TextBuffer& out, const Introduction& introduction) {
  if (introduction.error) return write(out, Answer{.error = introduction.error});
  write_base64(out += "{", "public_key_base64", introduction.public_key);
  out += fmt::format(R"(,"accepts":[{}{}{}],"max_in_flight":{})", introduction.accepts_mu ? R"("mu")" : "",
                     introduction.accepts_mu && introduction.accepts_message ? "," : "",
                     introduction.accepts_message ? R"("message")" : "", introduction.max_in_flight);
  if (introduction.max_message_bytes) out += fmt::format(R"(,"max_message_bytes":{})", *introduction.max_message_bytes);
  out += "}\n";
}

void write(TextBuffer& out, const Request& request) {
  out += fmt::format(R"({{"id":{},)", request.id);
  write_base64(out, request.is_mu ? "mu_base64" : "message_base64", request.bytes);
  if (!request.is_mu) write_base64(out += ",", "context_base64", request.context);
  out += "}\n";
}

void write(TextBuffer& out, const Answer& answer) {
  out += answer.id ? fmt::format(R"({{"id":{},)", *answer.id) : "{";
  if (answer.error) {
    out += R"("error":)" + json_string(*answer.error);
  } else {
    write_base64(out, "signature", answer.signature);
  }
  out += "}\n";
}

// Those of one line. A field that is null is absent.
class Reader::Fields {
 public:
  void parse(std::string_view line) {
    line = without_marks(line);
    if (line.empty() || parser_.parse(line.data(), line.size()).get(object_) != simdjson::SUCCESS) {
      throw InputError("it is not one JSON object");
    }
  }

  template <class T>
  std::optional<T> find(std::string_view name) const {
    simdjson::dom::element element;
    if (object_.at_key(name).get(element) != simdjson::SUCCESS || element.is_null()) return std::nullopt;
    T value{};
    if (element.get(value) != simdjson::SUCCESS) throw InputError(fmt::format("its '{}' is of the wrong type", name));
    return value;
  }

  template <class T>
  T get(std::string_view name) const {
    const std::optional<T> value = find<T>(name);
    if (!value) throw InputError(fmt::format("it has no '{}'", name));
    return *value;
  }

  void decode(std::string_view name, Bytes& bytes) const {
    if (from_base64(get<std::string_view>(name), bytes)) return;
    throw InputError(fmt::format("its '{}' is not standard base64", name));
  }

 private:
  simdjson::dom::parser parser_;
  simdjson::dom::object object_;
};

Reader::Reader() : fields_(std::make_unique<Fields>()) {}
Reader::~Reader() = default;

Greeting Reader::greeting(std::string_view line) {
  fields_->parse(line);
  if (fields_->get<uint64_t>("version") != protocol_version) {
    throw InputError(fmt::format("its version is not {}", protocol_version));
  }
  const std::string_view pin = fields_->find<std::string_view>("pin").value_or("");
  return {.key = std::string(fields_->get<std::string_view>("key")),
          .pin = SecretBytes(pin.begin(), pin.end()),
          .public_key_only = fields_->find<bool>("public_key_only").value_or(false)};
}

Introduction Reader::introduction(std::string_view line) {
  fields_->parse(line);
  Introduction introduction;
  introduction.error = fields_->find<std::string_view>("error");
  if (introduction.error) return introduction;
  fields_->decode("public_key_base64", introduction.public_key);
  for (const simdjson::dom::element form : fields_->get<simdjson::dom::array>("accepts")) {
    std::string_view name;
    if (form.get(name) != simdjson::SUCCESS) throw InputError("its 'accepts' is not a list of strings");
    if (name == "mu") introduction.accepts_mu = true;
    if (name == "message") introduction.accepts_message = true;
  }
  introduction.max_message_bytes = fields_->find<uint64_t>("max_message_bytes");
  introduction.max_in_flight = fields_->find<uint64_t>("max_in_flight").value_or(1);
  if (introduction.max_in_flight == 0) throw InputError("its 'max_in_flight' is 0");
  return introduction;
}

Request Reader::request(std::string_view line) {
  fields_->parse(line);
  const bool is_mu = fields_->find<std::string_view>("mu_base64").has_value();
  fields_->decode(is_mu ? "mu_base64" : "message_base64", bytes_);
  context_.clear();
  if (!is_mu) fields_->decode("context_base64", context_);
  return {fields_->get<uint64_t>("id"), is_mu, bytes_, context_};
}

Answer Reader::answer(std::string_view line) {
  fields_->parse(line);
  Answer answer;
  answer.error = fields_->find<std::string_view>("error");
  answer.id = answer.error ? fields_->find<uint64_t>("id") : fields_->get<uint64_t>("id");
  if (!answer.error) fields_->decode("signature", answer.signature);
  return answer;
}

}  // namespace pqsign::helper
