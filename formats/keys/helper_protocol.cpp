#include "formats/keys/helper_protocol.h"

#include <fmt/core.h>
#include <simdjson.h>

#include "engine/core/base/error.h"
#include "formats/text/encoding.h"
#include "formats/text/json_writer.h"
#include "formats/text/text.h"

namespace pqsign::helper {

void write(TextBuffer& out, const Greeting& greeting) {
  if (!greeting.pin.empty()) out.hold_secrets();
  JsonWriter json(out);
  json.begin_object().name("version").number(protocol_version).name("key").text(greeting.key);
  if (greeting.public_key_only) json.name("public_key_only").boolean(true);
  if (!greeting.pin.empty()) json.name("pin").text(as_text(greeting.pin));
  json.end_object().end_line();
}

void write(TextBuffer& out, const Introduction& introduction) {
  if (introduction.error) return write(out, Answer{.error = introduction.error});
  JsonWriter json(out);
  json.begin_object().name("public_key_base64").base64(introduction.public_key).name("accepts").begin_array();
  if (introduction.accepts_mu) json.word("mu");
  if (introduction.accepts_message) json.word("message");
  json.end_array().name("max_in_flight").number(introduction.max_in_flight);
  if (introduction.max_message_bytes) json.name("max_message_bytes").number(*introduction.max_message_bytes);
  json.end_object().end_line();
}

void write(TextBuffer& out, const Request& request) {
  JsonWriter json(out);
  json.begin_object().name("id").number(request.id);
  json.name(request.is_mu ? "mu_base64" : "message_base64").base64(request.bytes);
  if (!request.is_mu) json.name("context_base64").base64(request.context);
  json.end_object().end_line();
}

void write(TextBuffer& out, const Answer& answer) {
  JsonWriter json(out);
  json.begin_object();
  if (answer.id) json.name("id").number(*answer.id);
  if (answer.error) {
    json.name("error").text(*answer.error);
  } else {
    json.name("signature").base64(answer.signature);
  }
  json.end_object().end_line();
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
