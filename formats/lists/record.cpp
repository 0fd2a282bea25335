#include "formats/lists/record.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <utility>

#include "engine/core/base/error.h"
#include "formats/keys/private_key_check.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(line_padding >= simdjson::SIMDJSON_PADDING);

Hint shape_hint(RecordParser::Use use) {
  if (use == RecordParser::Use::Claims) return "a token's claims are one JSON object on one line, as jq -c writes them";
  if (use == RecordParser::Use::Entry) return R"(each line is one JSON object, such as {"path":"NAME"})";
  if (use == RecordParser::Use::Ciphertext) return R"(each line is one JSON object, such as {"ciphertext":"BASE64"})";
  if (use == RecordParser::Use::Application) return R"(each line is one JSON object, such as {"csr_base64":"BASE64"})";
  if (use == RecordParser::Use::Certificate) return "each line is one JSON object, as 'pqsign cert issue' writes them";
  return R"(each line is one JSON object, such as {"message":"text"}; {--lines} signs any lines)";
}

void check(simdjson::error_code code) {
  if (code != simdjson::SUCCESS) throw simdjson::simdjson_error(code);
}

template <class T>
T checked(simdjson::simdjson_result<T> result) {
  check(result.error());
  return std::move(result).value_unsafe();
}

// simdjson copies the last block of a line to its stack. A StackWiper would take longer than the parse.
__attribute__((noinline)) void wipe_parser_stack() { const Secret<std::array<uint8_t, 8192>> below; }

}  // namespace

class RecordParser::Implementation {
 public:
  explicit Implementation(Use use) : use_(use) {}

  const Record& parse(std::string_view line) {
    try {
      return parse_object(line);
    } catch (const simdjson::simdjson_error& error) {
      if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
      if (error.error() != simdjson::UTF8_ERROR) throw InputError("the line is not valid JSON", shape_hint(use_));
      const bool has_message = use_ == Use::Message || use_ == Use::MessageAndKey;
      throw InputError("the line is not UTF-8",
                       has_message ? "put other bytes in message_base64" : "save the file as UTF-8");
    }
  }

  std::string_view id() const { return record_.id; }

 private:
  const Record& parse_object(std::string_view line) {
    line_ = line;
    unescaped_size_ = 0;
    record_ = {};
    names_.clear();
    problem_.clear();
    has_jwk_ = false;
    if (!trimmed(line).starts_with('{')) refuse_other_than_object(trimmed(line));
    parsed_ = without_last_signature(line);
    auto started = parser_.iterate(parsed_.data(), parsed_.size(), parsed_.size() + line_padding);
    if (use_ == Use::Ciphertext) wipe_parser_stack();  // such a record may still hold its shared secret
    ondemand::document document = checked(std::move(started));
    for (auto field : checked(document.get_object())) {
      names_.push_back(content(checked(field.key())));
      ondemand::value value = checked(field.value());
      refuse_private_key_under(names_.back(), value);
      const char* start = value.raw_json_token().data();
      read(names_.back(), value);
      std::string_view* as_json = place_as_json(names_.back());
      if (as_json != nullptr) *as_json = trimmed({in_line(start), in_line(checked(document.current_location()))});
    }
    if (document.current_location().error() == simdjson::SUCCESS) {
      throw InputError("more follows the record on its line", "end each record with LF or CRLF, and nothing else");
    }

    std::ranges::sort(names_);
    if (const auto repeated = std::ranges::adjacent_find(names_); repeated != names_.end()) {
      if (*repeated == "id") record_.id = {};
      problem_ = fmt::format("the field '{}' is repeated", repeated->substr(0, 100));
    }
    if (!problem_.empty()) throw InputError(problem_);
    return record_;
  }

  std::string_view* place_as_json(std::string_view name) {
    if (use_ == Use::Claims) return name == "exp" ? &record_.exp : name == "nbf" ? &record_.nbf : nullptr;
    return name == "id" ? &record_.id : name == "error" ? &record_.error : nullptr;
  }

  // Nearly all of a signed record is the signature at its end. If that decodes, it is known to be a plain JSON string,
  // and the parser is spared it: it gets a copy of the line in which that string is empty.
  std::string_view without_last_signature(std::string_view line) {
    constexpr std::string_view before = R"("signature":")";
    constexpr std::string_view after = R"("})";
    last_signature_ = {};
    const bool has_one = use_ == Use::Message || use_ == Use::MessageAndKey || use_ == Use::Entry;
    if (!has_one || !line.ends_with(after)) return line;
    const auto* name = static_cast<const char*>(memmem(line.data(), line.size() / 2, before.data(), before.size()));
    if (name == nullptr) return line;  // or so much comes before it that the copy would cost more than it spares
    const std::string_view head(line.data(), name + before.size());
    const std::string_view digits = line.substr(head.size(), line.size() - head.size() - after.size());
    if (!from_base64(digits, decoded_last_signature_)) return line;
    last_signature_ = digits;
    shortened_.assign(head).append(after).append(line_padding, ' ');
    return std::string_view(shortened_).substr(0, head.size() + after.size());
  }

  // For a place before the last signature's digits.
  const char* in_line(const char* parsed) const { return line_.data() + (parsed - parsed_.data()); }

  [[noreturn]] void refuse_other_than_object(std::string_view text) const {
    if (!text.starts_with('[')) throw InputError("the line is not a JSON object", shape_hint(use_));
    const std::string_view elements = trimmed(text.substr(1));
    throw InputError("the line is a JSON array, not an object",
                     elements.empty() || elements.starts_with('{') ? Hint("try jq -c '.[]'") : shape_hint(use_));
  }

  void read(std::string_view name, ondemand::value value) {
    if (use_ == Use::Claims) return validate(value, 2);
    if (use_ == Use::Application) return read_application(name, value);
    if (use_ == Use::Certificate) {
      if (name == "certificate_base64") return set(record_.certificate, name, base64(name, value, message_));
      return validate(value, 2);
    }
    if (name == "key_id") return set(record_.key_id, name, text(name, value));
    if (name == "alg") return set(record_.alg, name, text(name, value));
    if (use_ == Use::Ciphertext) {
      if (name == "ciphertext") return set(record_.ciphertext, name, base64(name, value, ciphertext_));
      return validate(value, 2);
    }
    const bool entry = use_ == Use::Entry;
    if (name == "signature") return set(record_.signature, name, base64(name, value, signature_));
    if (name == "context") return set(record_.context, name, as_bytes(text(name, value)));
    if (name == "context_base64") return set(record_.context, "context", base64(name, value, context_));
    if (!entry && name == "message") return set(record_.message, name, as_bytes(text(name, value)));
    if (!entry && name == "message_base64") return set(record_.message, "message", base64(name, value, message_));
    if (!entry && name == "mu_base64") return set(record_.mu, name, base64(name, value, mu_));
    if (use_ == Use::MessageAndKey && name == "public_key_base64") {
      return set(record_.public_key, name, base64(name, value, public_key_));
    }
    if (entry && name == "path") return set(record_.path, name, text(name, value));
    if (uint64_t line = 0; entry && name == "line" && value.get(line) == simdjson::SUCCESS) {
      return set(record_.line, name, line);
    }
    validate(value, 2);
  }

  void read_application(std::string_view name, ondemand::value value) {
    if (name == "csr_base64") return set(record_.request, name, base64(name, value, message_));
    if (name == "public_key_base64") return set(record_.public_key, name, base64(name, value, public_key_));
    if (name == "subject") return set(record_.subject, name, without_private_key(text(name, value)));
    if (name == "names" && checked(value.type()) == ondemand::json_type::array) {
      requested_names_.clear();
      for (auto each : checked(value.get_array()))
        requested_names_.push_back(without_private_key(text("names[]", checked(each))));
      return set(record_.names, name, std::span<const std::string_view>(requested_names_));
    }
    if (name == "names") note("the field 'names' is not a list");
    if (name == "certificate_base64" || name == "serial") {
      note(fmt::format("the record already has a '{}', which its answer would repeat", name));
    }
    validate(value, 2);
  }

  // An application is written back whole, and an inventory may hold its devices' private keys. These throw at once, so
  // that no later error or id quotes the key.
  std::string_view without_private_key(std::string_view text) const {
    if (use_ != Use::Application || text.size() < shortest_private_key) return text;
    if (!quotes_private_key(text.substr(0, private_key_search_size))) return text;
    throw gives_key_away();
  }

  void refuse_private_key_under(std::string_view name, ondemand::value& value) {
    if (use_ != Use::Application) return;
    without_private_key(name);
    if (name == "kty" && !std::exchange(has_jwk_, true)) without_private_key(line_);
    const ondemand::json_type type = checked(value.type());
    if (type == ondemand::json_type::boolean || type == ondemand::json_type::null || !names_private_key(name)) return;
    throw InputError("the record has a field for a private key, which would be given away");
  }

  // The parser checks only what is asked for, and a record is passed on whole.
  void validate(ondemand::value value, int depth) {
    if (depth > deepest_nesting) {
      throw InputError(fmt::format("the line nests deeper than the limit of {}", deepest_nesting));
    }
    switch (checked(value.type())) {
      case ondemand::json_type::object:
        for (auto field : checked(value.get_object())) {
          const std::string_view name = content(checked(field.key()));
          ondemand::value member = checked(field.value());
          refuse_private_key_under(name, member);
          validate(member, depth + 1);
        }
        break;
      case ondemand::json_type::array:
        for (auto member : checked(value.get_array())) validate(checked(member), depth + 1);
        break;
      case ondemand::json_type::string: without_private_key(content(checked(value.get_raw_json_string()))); break;
      case ondemand::json_type::number: checked(value.get_double()); break;
      case ondemand::json_type::boolean: checked(value.get_bool()); break;
      case ondemand::json_type::null:
        check(checked(value.is_null()) ? simdjson::SUCCESS : simdjson::N_ATOM_ERROR);
        break;
      default: check(simdjson::TAPE_ERROR);  // simdjson 4 gives garbage the type `unknown`, and would pass over it
    }
  }

  // Every string is read here, and none by get_string() or unescaped_key(). Those copy whole SIMD blocks, and so
  // whatever follows the string too, into a buffer that is never wiped. A string without escapes needs no copy at all:
  // the parser has checked its bytes, and that it ends.
  std::string_view content(ondemand::raw_json_string string) {
    const std::string_view rest = line_.substr(string.raw() - parsed_.data());
    if (rest.data() == last_signature_.data()) return last_signature_;
    const std::string_view plain = rest.substr(0, rest.find('"'));
    if (plain.find('\\') == npos) return plain;

    // This is room for all of the line's strings, so the buffer grows only before the first of them.
    unescaped_.resize(std::max(unescaped_.size(), line_.size() + line_padding));
    uint8_t* end = &unescaped_[unescaped_size_];
    const std::string_view unescaped = checked(parser_.unescape(string, end));
    unescaped_size_ += unescaped.size();
    return unescaped;
  }

  // Parsing goes on after a problem with a field, so that the id can still be found.
  void note(std::string problem) {
    if (problem_.empty()) problem_ = std::move(problem);
  }

  template <class T>
  void set(std::optional<T>& field, std::string_view name, T value) {
    if (field) note(fmt::format("both {0} and {0}_base64 are given", name));
    field = value;
  }

  std::string_view text(std::string_view name, ondemand::value value) {
    if (checked(value.type()) == ondemand::json_type::string) return content(checked(value.get_raw_json_string()));
    note(fmt::format("the field '{}' is not a string", name));
    validate(value, 2);
    return {};
  }

  ByteView base64(std::string_view name, ondemand::value value, Bytes& buffer) {
    const std::string_view digits = text(name, value);
    if (!digits.empty() && digits.data() == last_signature_.data()) return decoded_last_signature_;
    if (!from_base64(digits, buffer)) note(fmt::format("the field '{}' is not standard, padded base64", name));
    return buffer;
  }

  const Use use_;
  ondemand::parser parser_;
  std::string_view line_;
  std::string_view parsed_;  // the line, or `shortened_`
  std::string shortened_;
  std::string_view last_signature_;  // the digits that `shortened_` lacks
  Bytes decoded_last_signature_;
  SecretBytes unescaped_;
  size_t unescaped_size_ = 0;
  Record record_;
  std::vector<std::string_view> names_;
  std::vector<std::string_view> requested_names_;
  std::string problem_;
  bool has_jwk_ = false;
  Bytes message_, mu_, context_, signature_, public_key_, ciphertext_;
};

RecordParser::RecordParser(Use use) : implementation_(std::make_unique<Implementation>(use)) {}
RecordParser::RecordParser(RecordParser&&) noexcept = default;
RecordParser::~RecordParser() = default;

const Record& RecordParser::parse(std::string_view line) { return implementation_->parse(line); }
std::string_view RecordParser::id() const { return implementation_->id(); }

JsonWriter begin_record(TextBuffer& out, const Label& label) {
  JsonWriter json(out);
  json.begin_object();
  if (!label.path.empty()) {
    json.name("path").text(label.path);
  } else if (label.line != 0) {
    json.name("line").number(label.line);
    if (label.last_line != 0) json.name("last_line").number(label.last_line);
  }
  if (label.id.empty()) return json;

  std::string id(label.id);
  std::ranges::replace(id, '\n', ' ');  // a NUL-separated manifest can have one between tokens
  json.name("id").foreign(id);
  return json;
}

void write_list_entry(TextBuffer& out, const Label& label, const KnownKey& key, ByteView signature) {
  JsonWriter json = begin_record(out, label);
  json.name("alg").word(key.algorithm().name).name("key_id").word(key.id);
  json.name("signature").base64(signature).end_object().end_line();
}

InputError never_signed(const Record& record) {
  constexpr size_t longest = 300;
  return InputError(
      fmt::format("it was never signed: the signer reported the error {}", record.error.substr(0, longest)));
}

void write_error_record(TextBuffer& out, const Label& label, std::string_view reason) {
  begin_record(out, label).name("error").text(reason).end_object().end_line();
}

}  // namespace pqsign
