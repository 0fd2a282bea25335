// A scheme that the library has never heard of goes through whole jobs, with no command line.
#include <sys/stat.h>

#include <thread>

#include "engine/jobs/bundles/sign_bundle.h"
#include "engine/jobs/bundles/verify_bundle.h"
#include "engine/jobs/files/sign_files.h"
#include "engine/jobs/files/verify_files.h"
#include "engine/jobs/keys/keygen.h"
#include "engine/jobs/streams/sign_stream.h"
#include "engine/jobs/streams/verify_stream.h"
#include "formats/envelopes/table.h"
#include "tests/jobs/workplace.h"
#include "tests/schemes/toy/row.h"

namespace pqsign {
namespace {

class NewScheme : public Workplace {
 protected:
  NewScheme() : Workplace({table, builtin_envelopes()}) {}

  void SetUp() override {
    Workplace::SetUp();
    std::filesystem::create_directory(path("tree"));
    write("tree/short", "a few bytes");
    write("tree/long", std::string(300'000, 'x'));
    run(session(), MakeKeys{.algorithm = &toy::row, .name = path("k")});
  }

  SigningKeySources keys() const { return {.keys = {{path("k.key")}}}; }
  Trust trust() const { return {{path("k.pub")}}; }
  FileSelection tree() const { return {.tree = path("tree")}; }

  template <class Request>
  void expect(const Request& request, ExitStatus conclusion, uint64_t items_ok) {
    const Outcome outcome = hear([&](VerdictReader& verdicts) { return run(session(), {verdicts}, request); });
    EXPECT_EQ(outcome.exit_status(), conclusion) << heard();
    EXPECT_EQ(outcome.count(Status::Ok), items_ok);
  }

 private:
  static constexpr std::array<const Algorithm*, 1> table = {&toy::row};
};

TEST_F(NewScheme, SignsAndVerifiesFiles) {
  const Mode mode{.context = "release"};
  expect(SignFiles{keys(), mode, tree()}, ExitStatus::Success, 2);
  EXPECT_EQ(std::filesystem::file_size(path("tree/long.sig")), toy::row.signature_size);
  expect(VerifyFiles{trust(), mode, tree()}, ExitStatus::Success, 2);

  write("tree/long", std::string(300'000, 'y'));
  expect(VerifyFiles{trust(), mode, tree()}, ExitStatus::Mismatch, 1);
  EXPECT_EQ(heard(), "long: the signature does not match\n");
  expect(VerifyFiles{trust(), {}, tree()}, ExitStatus::Mismatch, 0);
}

TEST_F(NewScheme, SignsAPipeThatItMustReadTwice) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  const std::jthread producer([&] { write("pipe", std::string(300'000, 'x')); });
  const SignaturePlace place{SignaturePlace::Kind::File, path("signature")};
  expect(SignFiles{keys(), {}, {.names = {path("pipe")}}, place}, ExitStatus::Success, 1);
  expect(VerifyFiles{trust(), {}, {.names = {path("tree/long")}}, place}, ExitStatus::Success, 1);
}

TEST_F(NewScheme, SignsAndVerifiesRecords) {
  const std::string long_record = R"({"message":")" + std::string(100'000, 'x') + "\"}\n";
  write("records", "{\"message\":\"one\"}\n" + long_record);
  const StreamSelection records{.path = path("records")};
  expect(SignStream{keys(), {}, records, path("signed")}, ExitStatus::Success, 2);
  expect(VerifyStream{.trust = trust(), .stream = {.path = path("signed")}}, ExitStatus::Success, 2);

  expect(SignStream{keys(), {}, records, path("list"), true}, ExitStatus::Success, 2);
  write("records", "{\"message\":\"two\"}\n" + long_record);
  expect(VerifyStream{.trust = trust(), .stream = records, .signatures = path("list")}, ExitStatus::Mismatch, 1);
}

TEST_F(NewScheme, SignsAndVerifiesABundle) {
  expect(SignBundle{.keys = keys(), .files = tree(), .bundle = path("bundle"), .meta = {{"version", "1"}}},
         ExitStatus::Success, 2);
  VerifyBundle check{.trust = trust(), .files = tree(), .bundle = path("bundle")};
  expect(check, ExitStatus::Success, 2);

  write("tree/short", "other bytes");
  expect(check, ExitStatus::Mismatch, 1);
  check.trust.requirements.values.emplace("version", "2");
  expect(check, ExitStatus::Mismatch, 0);
}

}  // namespace
}  // namespace pqsign
