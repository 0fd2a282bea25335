#include "engine/jobs/batches/certificates.h"

#include "engine/core/memory/prefetch.h"
#include "engine/jobs/batches/runs.h"
#include "engine/jobs/run/ledger.h"

namespace pqsign {
namespace {

class BatchIssuer {
 public:
  // What the threads share. No run waits for an earlier one, so the pages are entered at the end.
  struct Shared {
    Session& session;
    const Authority& authority;
    const Texts& requests;
    const Ledger& ledger;
    Payloads& certificates;
    std::mutex mutex;
    std::map<size_t, Page> pages;  // by the index of the first request
  };

  explicit BatchIssuer(Shared& shared) : shared_(shared), issuing_(shared.session, shared.authority) {}

  void operator()(const Run& run, const Devices::Device& device) {
    issuing_.begin(device, run.size());
    for (size_t i = run.first; i < run.end; ++i) {
      if (i + 1 < run.end) prefetch(shared_.requests.at(i + 1));
      issuing_.add([&](pki::Application& application) {
        pki::read_request(codec_.decode(as_text(shared_.requests.at(i)), pki::request_kind), application);
      });
    }
    issuing_.issue();

    Page page;
    Payloads::Piece piece;
    piece.entries.reserve(run.size());
    for (size_t item = 0; item < run.size(); ++item) {
      const Label label{.line = run.first + item + 1};
      const Failure* failure = issuing_.failure(item);
      if (failure != nullptr) {
        shared_.ledger.failed(page, label, *failure);
      } else {
        append_certificate(item, run.size(), piece.bytes);
        shared_.ledger.passed(page, label, &shared_.authority.key, 0);
      }
      piece.entries.push_back({piece.bytes.size(), failure == nullptr});
    }
    const std::lock_guard lock(shared_.mutex);
    shared_.pages.emplace(run.first, std::move(page));
    shared_.certificates.add(run.first, std::move(piece));
  }

 private:
  // The first shows about how much room all of them need.
  void append_certificate(size_t item, size_t count, TextBuffer& out) const {
    constexpr size_t for_longer_names = 32;
    const bool is_first = out.size() == 0;
    issuing_.append_certificate(item, out);
    if (is_first) out.reserve((out.size() + for_longer_names) * (count - item));
  }

  Shared& shared_;
  Issuing issuing_;
  pki::PemCodec codec_;
};

}  // namespace

Outcome issue_in_memory(Session& session, const IssuingSources& sources, const Texts& requests, VerdictReader& verdicts,
                        Payloads& certificates) {
  const Authority authority(session, sources);
  Ledger ledger(verdicts);
  BatchIssuer::Shared shared{session, authority, requests, ledger, certificates};
  BatchShape shape = shape_for_signing(session, requests.count);
  shape.is_verified = true;
  drive_runs(session, shape, [&] { return BatchIssuer(shared); });
  for (auto& [first, page] : shared.pages) ledger.enter(page);
  ledger.close();
  return ledger.outcome();
}

}  // namespace pqsign
