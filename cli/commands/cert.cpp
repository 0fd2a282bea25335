#include "cli/commands/commands.h"
#include "cli/job_action.h"

namespace pqsign {
namespace {

constexpr Command cert_create_command = {
    .name = "create",
    .description = "Make a self-signed certificate",
    .examples = "pqsign cert create -k ca.key --subject CN=Acme --ca --expires 520w -o ca.crt",
    .make = [](Options& options) { return job_action(options, "cert create", {.holds_secrets = true}); },
};

constexpr Command cert_request_command = {
    .name = "request",
    .description = "Make a request for each key",
    .examples =
        "pqsign cert request -k d1.key --subject CN=d1 --name dns:d1.example.com\n"
        "pqsign cert request -k many.key --subject 'CN=device {n}' -o all.csr",
    .make = [](Options& options) { return job_action(options, "cert request", {.holds_secrets = true}); },
};

constexpr Command cert_issue_command = {
    .name = "issue",
    .description = "Certify the requests that a profile allows",
    .examples =
        "pqsign cert issue -k ca.key --cert ca.crt --profile profile.json \\\n"
        "  --requests all.csr -o all.crt",
    .make =
        [](Options& options) { return job_action(options, "cert issue", {.has_json = true, .holds_secrets = true}); },
};

constexpr Command cert_crl_command = {
    .name = "crl",
    .description = "Make the next revocation list",
    .examples =
        "pqsign cert crl -k ca.key --cert ca.crt --serials revoked.txt --expires 7d \\\n"
        "  --previous ca.crl -o ca.crl",
    .make = [](Options& options) { return job_action(options, "cert crl", {.holds_secrets = true}); },
};

constexpr Command cert_verify_command = {
    .name = "verify",
    .description = "Verify the chains of certificates",
    .examples = "pqsign cert verify --ca ca.crt --crl ca.crl --purpose client all.crt",
    .make =
        [](Options& options) {
          return job_action(options, "cert verify",
                            {.has_json = true, .failures = VerdictPrinter::Failures::AreResults});
        },
};

constexpr std::array cert_commands = {&cert_create_command, &cert_request_command, &cert_issue_command,
                                      &cert_crl_command, &cert_verify_command};

}  // namespace

constexpr Command cert_command = {
    .name = "cert",
    .description = "Issue, revoke and verify X.509 certificates",
    .examples = "pqsign cert create -k ca.key --subject CN=Acme --ca --expires 520w -o ca.crt",
    .commands = cert_commands,
};

}  // namespace pqsign
