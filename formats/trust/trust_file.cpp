#include "formats/trust/trust_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "formats/keys/keyring.h"
#include "formats/keys/transferable.h"
#include "formats/stamps/authority.h"
#include "formats/text/json_fields.h"
#include "formats/text/time.h"

namespace pqsign {
namespace trust_file {
namespace {

using namespace json_fields;

constexpr uint64_t format_version = 1;
constexpr const char* what_it_is = "a trust file is what 'pqsign trust init' writes";

// An unknown field may be a misspelt restriction. Each known one is then looked up, which refuses a repeated one.
dom::object with_only(dom::object object, std::initializer_list<std::string_view> known) {
  for (const auto field : object) {
    if (std::ranges::count(known, field.key) > 0) continue;
    throw InputError(fmt::format("its field '{}' is unknown", excerpt(field.key)), "pqsign-trust(1) lists the fields");
  }
  return object;
}

uint64_t count_member(dom::object object, std::string_view name, uint64_t most) {
  const auto count = member<uint64_t>(object, name);
  if (count >= 1 && count <= most) return count;
  throw InputError(fmt::format("its '{}' is not between 1 and {}", name, most));
}

// The parser has checked that it is UTF-8.
bool has_steering(std::string_view text) {
  for (std::optional<Character> next; !text.empty() && (next = first_character(text)); text.remove_prefix(next->size)) {
    if (steers(next->code)) return true;
  }
  return false;
}

std::string name_member(dom::object object) {
  const auto name = member<std::string_view>(object, "name");
  if (!name.empty() && trimmed(name) == name && !has_steering(name)) return std::string(name);
  throw InputError(fmt::format("the name '{}' is empty, or has control characters or spaces around it", excerpt(name)));
}

std::optional<int64_t> time_member(dom::object object, std::string_view name) {
  const std::optional<dom::element> found = find(object, name);
  if (!found) return std::nullopt;
  const std::optional<int64_t> moment = parse_time(as<std::string_view>(*found, name));
  if (moment && *moment >= 0 && *moment < start_of_year_10000) return moment;
  throw InputError(fmt::format("its '{}' is not a date or an RFC 3339 time", name));
}

std::string id_member(dom::object object) {
  std::array<uint8_t, 32> id{};
  if (!from_hex(member<std::string_view>(object, "id"), id)) throw InputError("its 'id' is not 64 hex digits");
  return to_hex(id);
}

Bytes bytes_member(dom::object object, std::string_view name) {
  const SecretBytes bytes = base64_member(object, name);
  return {bytes.begin(), bytes.end()};
}

// Calls `read` for each object of a list, which may be absent. An error says which one it is about.
template <class Read>
void for_each_in(dom::object object, std::string_view name, Read read) {
  const std::optional<dom::element> list = find(object, name);
  if (!list) return;
  size_t index = 0;
  for (const dom::element element : as<dom::array>(*list, name)) {
    concerning(fmt::format("{}[{}]", name, index++), [&] { read(as<dom::object>(element, name)); });
  }
}

class Reader {
 public:
  explicit Reader(Algorithms algorithms) : algorithms_(algorithms) {}

  TrustFile read(dom::object top) {
    if (const auto version = member<uint64_t>(top, "version", what_it_is); version != format_version) {
      throw InputError(fmt::format("its version is {}, and this pqsign reads only {}", version, format_version),
                       "upgrade pqsign");
    }
    with_only(top,
              {"version", "name", "serial", "expires", "threshold", "require", "signers", "revoked", "timestamps"});

    file_.name = name_member(top);
    file_.serial = count_member(top, "serial", highest_serial);
    file_.expires = time_member(top, "expires");
    file_.threshold = count_member(top, "threshold", highest_threshold);
    if (const auto values = find(top, "require")) read_values(as<dom::object>(*values, "require"));
    for_each_in(top, "signers", [this](dom::object signer) { read_signer(signer); });
    for_each_in(top, "revoked", [this](dom::object revocation) { read_revocation(revocation); });
    for_each_in(top, "timestamps", [this](dom::object authority) { read_authority(authority); });
    return std::move(file_);
  }

 private:
  void read_values(dom::object values) {
    for (const auto pair : values) {
      if (file_.values.emplace(pair.key, as<std::string_view>(pair.value, "require")).second) continue;
      throw InputError(fmt::format("it requires '{}' twice", excerpt(pair.key)));
    }
  }

  void read_signer(dom::object object) {
    with_only(object, {"name", "required", "keys"});
    TrustFile::Signer signer{name_member(object)};
    if (!names_.insert(signer.name).second) throw InputError(fmt::format("the name '{}' is repeated", signer.name));
    if (const auto required = find(object, "required")) signer.required = as<bool>(*required, "required");

    for_each_in(object, "keys", [&](dom::object key) {
      if (find(key, "openpgp")) return signer.transferable.push_back(read_transferable(key, signer.name));
      signer.keys.push_back(read_key(key, signer.name));
    });
    file_.signers.push_back(std::move(signer));
  }

  ListedKey read_key(dom::object object, const std::string& owner) {
    const bool is_certificate = find(object, "certificate").has_value();
    const std::string_view field = is_certificate ? "certificate" : "public_key";
    with_only(object, {"id", field});
    const KeyMembers members = {
        {is_certificate ? KeyKind::Certificate : KeyKind::Public, base64_member(object, field)}};
    ListedKeys listed = list_keys(algorithms_, members, ListRole::Grants);
    if (listed.keys.empty()) throw Error(listed.passed_over.at(0));

    ListedKey& key = listed.keys.front();
    const std::string id = id_member(object);
    if (id != key_id({key.algorithm, key.key})) throw InputError("its 'id' is not that of its key");
    note_owner(id, owner);
    return std::move(key);
  }

  Bytes read_transferable(dom::object object, const std::string& owner) {
    const Bytes packets = bytes_member(with_only(object, {"id", "openpgp"}), "openpgp");
    ByteView rest = packets;
    if (!begins_with_transferable_key(rest)) throw InputError("its 'openpgp' is not a key");
    ListedKeys listed = list_keys(algorithms_, take_transferable_members(rest), ListRole::Grants);
    if (!listed.passed_over.empty()) throw Error(listed.passed_over.front());
    if (listed.transferable.size() != 1 || !rest.empty()) throw InputError("its 'openpgp' is not one key");

    const std::vector<std::string> ids = transferable_ids(packets);
    if (id_member(object) != ids.front()) throw InputError("its 'id' is not that of its key");
    for (const std::string& id : ids) note_owner(id, owner);
    return std::move(listed.transferable.front());
  }

  void note_owner(const std::string& id, const std::string& owner) {
    if (const std::string& first = owners_.emplace(id, owner).first->second; first != owner) {
      throw InputError(fmt::format("the key {} is under two names, '{}' and '{}'", id, first, owner),
                       "a key counts for one signer");
    }
  }

  void read_revocation(dom::object object) {
    const std::string id = id_member(with_only(object, {"id", "since"}));
    if (file_.revoked.emplace(id, time_member(object, "since")).second) return;
    throw InputError(fmt::format("the key {} is revoked twice", id));
  }

  void read_authority(dom::object object) {
    file_.authorities.push_back(bytes_member(with_only(object, {"certificate"}), "certificate"));
    StampAuthorities().add(file_.authorities.back());
  }

  const Algorithms algorithms_;
  TrustFile file_;
  std::set<std::string> names_;
  std::map<std::string, std::string> owners_;  // by key id
};

void write_signer(JsonWriter& json, const TrustFile::Signer& signer) {
  json.begin_object().name("name").text(signer.name);
  if (signer.required) json.name("required").boolean(true);
  json.name("keys").begin_array();
  for (const ListedKey& key : signer.keys) {
    json.begin_object().name("id").word(key_id({key.algorithm, key.key}));
    if (key.certificate.empty()) {
      json.name("public_key").base64(encode_public_key({key.algorithm, key.key}));
    } else {
      json.name("certificate").base64(key.certificate);
    }
    json.end_object();
  }
  for (const Bytes& packets : signer.transferable) {
    json.begin_object().name("id").word(transferable_ids(packets).front()).name("openpgp").base64(packets).end_object();
  }
  json.end_array().end_object();
}

std::string revocation_in_words(TrustFile::Since since) {
  return since ? "revoked since " + format_time(*since) : "revoked";
}

}  // namespace
}  // namespace trust_file

bool TrustFile::Signer::has_post_quantum_key() const {
  return !transferable.empty() ||
         std::ranges::any_of(keys, [](const ListedKey& key) { return key.algorithm->post_quantum; });
}

bool looks_like_trust_file(std::string_view start) {
  const auto has = [&](std::string_view name) { return start.substr(0, 4096).find(name) != npos; };
  return trimmed(start).starts_with('{') && has(R"("serial":)") && has(R"("threshold":)") && has(R"("signers":)");
}

TrustFile parse_trust_file(Algorithms algorithms, ByteView text) {
  simdjson::dom::parser parser;
  return trust_file::Reader(algorithms).read(json_fields::parse_object(parser, text, "it", trust_file::what_it_is));
}

TextBuffer write_trust_file(const TrustFile& file) {
  TextBuffer text;
  JsonWriter json(text, JsonWriter::Layout::Indented);
  json.begin_object().name("version").number(trust_file::format_version);
  json.name("name").text(file.name).name("serial").number(file.serial);
  if (file.expires) json.name("expires").word(format_time(*file.expires));

  json.name("threshold").number(file.threshold).name("require").begin_object();
  for (const auto& [name, value] : file.values) json.name(name).text(value);
  json.end_object().name("signers").begin_array();
  for (const TrustFile::Signer& signer : file.signers) trust_file::write_signer(json, signer);

  json.end_array().name("revoked").begin_array();
  for (const auto& [id, since] : file.revoked) {
    json.begin_object().name("id").word(id);
    if (since) json.name("since").word(format_time(*since));
    json.end_object();
  }

  json.end_array().name("timestamps").begin_array();
  for (const Bytes& authority : file.authorities)
    json.begin_object().name("certificate").base64(authority).end_object();
  json.end_array().end_object().end_line();
  return text;
}

std::string describe_trust_file(const TrustFile& file) {
  std::string text = fmt::format("name: {}\nserial: {}\n", file.name, file.serial);
  if (file.expires) text += fmt::format("expires: {}\n", format_time(*file.expires));
  text += fmt::format("threshold: {} of {}\n", file.threshold, counted(file.signers.size(), "signer"));
  for (const auto& [name, value] : file.values)
    text += fmt::format("require: {}={}\n", printable(name), printable(value));

  std::map<std::string, TrustFile::Since> strangers = file.revoked;
  for (const TrustFile::Signer& signer : file.signers) {
    text += fmt::format("signer: {}{}\n", signer.name, signer.required ? " (required)" : "");
    for (const ListedKey& key : signer.keys) {
      const std::string id = key_id({key.algorithm, key.key});
      text += fmt::format("  {} {}", id, key.algorithm->name);
      if (!key.certificate.empty()) text += ", certified until " + format_time(key.validity.not_after);
      if (file.revoked.contains(id)) text += ", " + trust_file::revocation_in_words(file.revoked.at(id));
      text += "\n";
      strangers.erase(id);
    }
    for (const Bytes& packets : signer.transferable) {
      const std::vector<std::string> ids = transferable_ids(packets);
      for (const std::string& id : ids) {
        text += fmt::format("  {} OpenPGP {}", id, id == ids.front() ? "key" : "subkey");
        if (file.revoked.contains(id)) text += ", " + trust_file::revocation_in_words(file.revoked.at(id));
        text += "\n";
        strangers.erase(id);
      }
    }
  }

  for (const auto& [id, since] : strangers) text += fmt::format("{}: {}\n", trust_file::revocation_in_words(since), id);
  for (const Bytes& authority : file.authorities) text += fmt::format("timestamps: {}\n", authority_name(authority));
  return text;
}

}  // namespace pqsign
