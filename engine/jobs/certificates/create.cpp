#include "engine/jobs/certificates/create.h"

#include <ctime>

#include "engine/jobs/certificates/common.h"
#include "engine/jobs/run/items.h"
#include "engine/session/signer.h"
#include "formats/certificates/certificate_writer.h"
#include "formats/certificates/profile.h"
#include "formats/certificates/request.h"
#include "formats/keys/pem_blocks.h"

namespace pqsign {
namespace {

std::string filled_in_for(const KnownKey& key, std::string text) {
  if (text.find("{N}") != npos || text.find("{ID}") != npos) {
    throw RequestError("the marks for a key's number and its id are written in lower case");
  }
  const std::array<std::pair<std::string_view, std::string>, 2> values = {
      {{"{n}", std::to_string(key.index + 1)}, {"{id}", key.id.substr(0, 32)}}};
  for (const auto& [mark, value] : values) {
    for (size_t at = 0; (at = text.find(mark, at)) != npos;) text.replace(at, mark.size(), value);
  }
  return text;
}

pki::Identity identity_of(const KnownKey& key, const std::string& subject, const std::vector<std::string>& names) {
  pki::Identity identity;
  identity.parse_subject(filled_in_for(key, subject));
  for (const std::string& name : names) identity.parse_name(filled_in_for(key, name));
  return identity;
}

void create_certificate(Job& job, const CreateCertificate& request) {
  OutputKind kind = certificates_kind();
  kind.keeps_partial = false;
  PlannedOutput& output = job.plan().add_output(request.output, std::move(kind));
  job.plan().add_keys(request.keys);
  job.plan().refuse_clashes();
  open_certifying_keys(job, request.keys);
  const KnownKey& key = only_certifying_key(job.session());
  const pki::Identity identity = identity_of(key, request.subject, request.names);
  if (const auto reason = pki::unfit_for(request.purposes, identity)) throw RequestError(*reason, "give {--name}");
  const int64_t now = std::time(nullptr);
  job.begin();

  const Bytes key_identifier = pki::key_identifier(key.key.public_key);
  pki::CertificateWriter writer({key.algorithm(), identity.subject(), key_identifier, request.purposes, true});
  writer.set_validity({now, request.expires.from(now)});
  std::array<uint8_t, pki::serial_size> serial{};
  pki::draw_serials(serial);
  TextBuffer signed_part;
  writer.append(signed_part, serial, identity, encode_public_key(key.public_half()));
  std::ranges::copy(key_identifier, signed_part.bytes().last(key_identifier.size()).begin());

  output.write_whole(sign_object(job.session(), as_bytes(signed_part.view()), pki::certificate_kind).view());
  job.ledger().pass_now({request.output}, &key);
  job.ledger().remark("its serial is " + to_hex(serial));
}

// The keys of a ring, as the source of a job's items.
class KeysInRuns {
 public:
  using Part = std::span<const KnownKey* const>;

  explicit KeysInRuns(const Keyring& ring) {
    for (const KnownKey& key : ring.keys()) keys_.push_back(&key);
  }

  bool read(Part& part, size_t limit, const std::stop_token& /*stop*/) {
    part = Part(keys_).subspan(next_, std::min(limit, keys_.size() - next_));
    next_ += part.size();
    return !part.empty();
  }
  static void load(Part& /*part*/) {}
  std::optional<double> fraction_read() const { return static_cast<double>(next_) / static_cast<double>(keys_.size()); }
  std::optional<double> items_left() const { return keys_.size() - next_; }

 private:
  KeyList keys_;
  size_t next_ = 0;
};

class RequestSigner {
 public:
  RequestSigner(Job& job, const RequestCertificates& request) : job_(job), request_(request), signer_(job.session()) {}

  void operator()(KeysInRuns::Part keys, const Devices::Device& device, Page& page) {
    const Job::Timer timer(job_, Stage::Compute);
    signer_.sign(device, keys.size(), [&](Signer::Attempt /*attempt*/) {
      items_.clear();
      for (const KnownKey* key : keys) {
        DerWriter der;
        pki::write_request(der, identity_of(*key, request_.subject, request_.names), key->public_half());
        items_.push_back({der.bytes(), signer_.add(*key, Message::whole(der.view()))});
      }
    });
    for (size_t i = 0; i < keys.size(); ++i) {
      der_.truncate(0);
      pki::append_signed(der_, {items_[i].signed_part, pki::algorithm_identifier(keys[i]->algorithm()),
                                signer_.signature(items_[i].ticket)});
      codec_.append(page.records, as_bytes(der_.view()), pki::request_kind);
      job_.ledger().passed(page, {.line = keys[i]->index + 1}, keys[i], items_[i].signed_part.size());
    }
  }

 private:
  struct Item {
    Bytes signed_part;
    Ticket ticket;
  };

  Job& job_;
  const RequestCertificates& request_;
  Signer signer_;
  std::vector<Item> items_;
  TextBuffer der_;
  pki::PemCodec codec_;
};

// It replaces a file that begins with a request, and has no block of another kind.
OutputKind requests_kind() {
  const ReasonToKeep other{"is not a file of requests"};
  const auto of_line = [other](std::string_view line) {
    const bool fits = line.find(pem_dashes) == npos || trimmed(line).ends_with(" CERTIFICATE REQUEST-----");
    return fits ? std::nullopt : std::optional(other);
  };
  OutputKind kind = lines_kind("the requests", of_line, LinesAsked::All);
  kind.reason_to_keep = [other, of_lines = kind.reason_to_keep](OlderFile& older) {
    return begins_with_pem_block(as_text(older.start), pki::request_kind.label) ? of_lines(older) : other;
  };
  return kind;
}

void request_certificates(Job& job, const RequestCertificates& request) {
  PlannedOutput& output = job.plan().add_output(request.output, requests_kind());
  job.plan().add_keys(request.keys);
  job.plan().refuse_clashes();
  const Keyring& keys = open_certifying_keys(job, request.keys);
  identity_of(keys.keys().back(), request.subject, request.names);  // whose number is the longest

  job.write_records_to(output);
  KeysInRuns source(keys);
  drive_items(job, source, [&] { return RequestSigner(job, request); });
  job.session().keys().finish();
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const CreateCertificate& request) {
  return Job::run("cert create", session, settings, [&](Job& job) { create_certificate(job, request); });
}

Outcome run(Session& session, const JobSettings& settings, const RequestCertificates& request) {
  return Job::run("cert request", session, settings, [&](Job& job) { request_certificates(job, request); });
}

}  // namespace pqsign
