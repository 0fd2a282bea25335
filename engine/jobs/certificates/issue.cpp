#include "engine/jobs/certificates/issue.h"

#include "engine/core/memory/prefetch.h"
#include "engine/core/memory/uncached_copy.h"
#include "engine/jobs/certificates/common.h"
#include "engine/jobs/run/items.h"
#include "engine/jobs/streams/stream.h"
#include "formats/keys/pem_blocks.h"
#include "formats/keys/private_key_check.h"

namespace pqsign {
namespace {

// A page is far larger than the cache. So its certificates are composed a few at a time, and then moved to it.
class PageComposer {
 public:
  TextBuffer& text() { return composed_; }

  void move_if_full(Page& page) {
    if (composed_.size() >= composed_at_once) move_to(page);
  }
  void move_to(Page& page) {
    copy_uncached(as_bytes(composed_.view()), page.records.extend(composed_.size()));
    composed_.truncate(0);
  }

 private:
  static constexpr size_t composed_at_once = 16384;

  TextBuffer composed_;
};

// Requests in PEM or DER come in, and certificates in PEM go out. A verdict has the serial as its id.
class RequestIssuer {
 public:
  RequestIssuer(Job& job, const Authority& authority)
      : job_(job), key_(authority.key), issuing_(job.session(), authority) {}

  void operator()(Objects& objects, const Devices::Device& device, Page& page) {
    Job::Timer timer(job_, Stage::Read);
    issuing_.begin(device, objects.expected_size());
    objects.for_each_piece([&](std::span<const Objects::Object> piece) {
      for (const Objects::Object& object : piece) add(object, objects[object]);
    });
    timer.next(Stage::Compute);
    issuing_.issue();

    timer.next(Stage::Write);
    for (size_t index = 0; const Objects::Object& object : objects) write(index++, object, page);
    composer_.move_to(page);
    finish_uncached_copies();
  }

 private:
  void add(const Objects::Object& object, std::string_view text) {
    if (object.unread != nullptr) return issuing_.add_failed(*object.unread);
    issuing_.add(
        [&](pki::Application& application) { pki::read_request(codec_.decode(text, pki::request_kind), application); });
  }

  void write(size_t index, const Objects::Object& object, Page& page) {
    if (const Failure* failure = issuing_.failure(index)) return job_.ledger().failed(page, object.label, *failure);
    der_.truncate(0);
    issuing_.append_certificate(index, der_);
    codec_.append(composer_.text(), as_bytes(der_.view()), pki::certificate_kind);
    composer_.move_if_full(page);

    std::array<uint8_t, 2 * pki::serial_size + 2> id;
    id.front() = id.back() = '"';
    write_hex(issuing_.serial(index), ByteSpan(id).subspan(1, 2 * pki::serial_size));
    job_.ledger().passed(page, {object.label.path, object.label.line, as_text(id)}, &key_, object.size);
  }

  Job& job_;
  const KnownKey& key_;
  Issuing issuing_;
  pki::PemCodec codec_;
  TextBuffer der_;
  PageComposer composer_;
};

// Each record is written back, with its certificate in it.
class RecordIssuer {
 public:
  RecordIssuer(Job& job, const Authority& authority)
      : job_(job), key_(authority.key), issuing_(job.session(), authority) {}

  void operator()(const Lines& lines, const Devices::Device& device, Page& page) {
    Job::Timer timer(job_, Stage::Read);
    refuse_pem_as_records(lines, "give it to {--requests}");
    issuing_.begin(device, lines.size());
    labels_.clear();
    for (auto line = lines.begin(); line != lines.end(); ++line) {
      if (line + 1 != lines.end()) lines.prefetch(line[1]);
      issuing_.add([&](pki::Application& application) { read(parser_.parse(lines[*line]), application); });
      labels_.push_back({.line = line->number, .id = parser_.id()});
    }
    timer.next(Stage::Compute);
    issuing_.issue();

    timer.next(Stage::Write);
    for (size_t index = 0; const Lines::Line& line : lines) write(index++, lines, line, page);
    composer_.move_to(page);
    finish_uncached_copies();
  }

 private:
  // The field is written back whole, with whatever a device has sent beside its PEM block.
  ByteView der_in(ByteView field, const pki::ObjectKind& kind) {
    if (!pki::begins_as_der(field)) {
      const std::string_view text = as_text(field);
      const std::string_view after = text.substr(std::min(pki::after_first_block(text), text.size()));
      if (quotes_private_key(text.substr(0, text.find(pem_begin))) || quotes_private_key(after)) throw gives_key_away();
    }
    return codec_.decode(as_text(field), kind);
  }

  void read(const Record& record, pki::Application& application) {
    if (record.request) {
      if (record.public_key || record.subject || record.names) {
        throw InputError("a record with 'csr_base64' takes its key, its subject and its names from that alone");
      }
      return pki::read_request(der_in(*record.request, pki::request_kind), application);
    }
    if (!record.public_key) throw InputError("the record has no 'csr_base64' or 'public_key_base64'");
    const bool is_pem = as_text(*record.public_key).find(pem_begin) != npos;  // a short key's DER has no sure sign
    application.request = {};
    application.key =
        pki::read_key_info(is_pem ? der_in(*record.public_key, pki::public_key_kind) : *record.public_key);
    application.identity.clear();
    application.identity.parse_subject(record.subject.value_or(""));
    for (const std::string_view name : record.names.value_or(std::span<const std::string_view>())) {
      application.identity.parse_name(name);
    }
  }

  void write(size_t index, const Lines& lines, const Lines::Line& line, Page& page) {
    if (const Failure* failure = issuing_.failure(index)) {
      composer_.move_to(page);
      return job_.failed(page, labels_[index], *failure);
    }
    der_.truncate(0);
    issuing_.append_certificate(index, der_);
    JsonWriter json(composer_.text());
    json.continue_object(lines[line]).name("serial").hex(issuing_.serial(index));
    json.name("certificate_base64").base64(as_bytes(der_.view())).end_object().end_line();
    composer_.move_if_full(page);
    job_.ledger().passed(page, labels_[index], &key_, line.size);
  }

  Job& job_;
  const KnownKey& key_;
  Issuing issuing_;
  RecordParser parser_{RecordParser::Use::Application};
  pki::PemCodec codec_;
  std::vector<Label> labels_;
  TextBuffer der_;
  PageComposer composer_;
};

template <class Worker, class Reader>
void issue_from(Job& job, const IssueCertificates& request, Reader& reader, PlannedOutput& output) {
  open_certifying_keys(job, request.keys);
  const Authority authority(job.session(), request.authority);
  job.ledger().treat_missing_as_error();
  job.write_records_to(output);
  drive_items(job, reader, [&] { return Worker(job, authority); });
  reader.confirm_unchanged();
  job.session().keys().finish();

  // A run that has issued nothing leaves no file in the way of the next. A shard may have none of the items.
  const Outcome& so_far = job.ledger().outcome();
  if (reader.items_read() > 0 && so_far.total() == 0) return job.ledger().allow_empty();
  if (so_far.count(Status::Ok) == 0) output.discard();
}

void issue_certificates(Job& job, const IssueCertificates& request) {
  PlannedOutput& output = job.plan().add_output(request.output, certificates_kind());
  job.plan().add_keys(request.keys);
  job.plan().add_public_keys({request.authority.certificate});
  if (const OptionalPath path = path_behind(request.authority.profile)) job.plan().add_input(*path, "the profile");
  if (request.requests) {
    ObjectReader reader = plan_objects(job, {*request.requests}, request.shard, ObjectReader::Reading::InPieces);
    return issue_from<RequestIssuer>(job, request, reader, output);
  }
  const StreamSelection stream{.path = request.records.value_or(""), .shard = request.shard};
  LineReader reader =
      open_stream(job, plan_stream(job, stream), stream, {.is_text = true}, LineReader::Reading::Parallel);
  issue_from<RecordIssuer>(job, request, reader, output);
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const IssueCertificates& request) {
  return Job::run("cert issue", session, settings, [&](Job& job) { issue_certificates(job, request); });
}

}  // namespace pqsign
