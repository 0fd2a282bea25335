#include "formats/certificates/description.h"

#include "formats/certificates/request.h"
#include "formats/certificates/revocation_list.h"
#include "formats/text/time.h"

namespace pqsign::pki {
namespace {

void describe_request(const KeyAlgorithms& algorithms, ByteView der, TextBuffer& out) {
  Application application;
  read_request(der, application);
  const Identity& identity = application.identity;
  const Algorithm* algorithm = algorithms.of(application.key);

  JsonWriter json(out);
  json.begin_object().name("type").word("request");
  if (algorithm != nullptr) {
    json.name("alg").word(algorithm->name).name("key_id").word(key_id({algorithm, application.key.key}));
  }
  json.name("subject").text(subject_text(identity.subject())).name("names").begin_array();
  for (size_t i = 0; i < identity.name_count(); ++i) {
    json.begin_object().name("name").text(identity.name(i).text()).end_object();
  }
  json.end_array().end_object().end_line();
}

void describe_list(ByteView der, TextBuffer& out) {
  const RevocationList list = read_revocation_list(der);
  const std::string issuer = subject_text(list.issuer);
  JsonWriter json(out);
  json.begin_object().name("type").word("revocation list").name("issuer").text(issuer);
  if (!list.number.empty()) json.name("number").word(serial_text(list.number));
  ByteView next_update = list.next_update;
  if (const std::optional<int64_t> due = take_time(next_update)) json.name("next_update").word(format_time(*due));
  json.name("serials").number(list.entries.size()).end_object().end_line();
}

}  // namespace

void describe_certificate(const Certificate& certificate, JsonWriter& json) {
  const CertificateFields& fields = certificate.fields;
  json.name("subject").text(subject_text(fields.subject)).name("names").begin_array();
  if (!fields.extensions.empty()) {
    for (DerReader all = DerReader(fields.extensions, certificate_kind.noun).enter(DerTag::Sequence); !all.at_end();) {
      const Extension extension = take_extension(all);
      if (!is(extension, ExtensionId::Names)) continue;
      for (const std::string& name : name_texts(extension.value))
        json.begin_object().name("name").text(name).end_object();
    }
  }

  ByteView serial = fields.serial_number;
  json.end_array().name("issuer").text(subject_text(fields.issuer));
  json.name("serial").word(serial_text(take_der_element(serial).content));
  json.name("not_before").word(format_time(certificate.validity.not_before));
  json.name("not_after").word(format_time(certificate.validity.not_after));
}

bool describe_requests_or_lists(Algorithms algorithms, std::string_view file, TextBuffer& out) {
  std::vector<std::string_view> objects;
  find_objects(file, objects);
  if (objects.empty()) return false;

  PemCodec codec;
  const auto begins_with = [&](const ObjectKind& kind, auto read) {
    const std::string_view first = objects.front();
    if (!begins_as_der(as_bytes(first))) return first.substr(0, first.find('\n')).find(kind.label) != npos;
    try {
      read(as_bytes(first));
      return true;
    } catch (const Error&) {
      return false;
    }
  };
  if (Application first; begins_with(request_kind, [&](ByteView der) { read_request(der, first); })) {
    const KeyAlgorithms known(algorithms);
    for (const std::string_view object : objects) describe_request(known, codec.decode(object, request_kind), out);
  } else if (begins_with(revocation_list_kind, read_revocation_list)) {
    for (const std::string_view object : objects) describe_list(codec.decode(object, revocation_list_kind), out);
  } else {
    return false;
  }
  return true;
}

}  // namespace pqsign::pki
