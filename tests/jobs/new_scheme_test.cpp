// A scheme that the library has never heard of goes through whole jobs, with no command line.
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "engine/jobs/keygen.h"
#include "engine/jobs/sign.h"
#include "engine/jobs/verify.h"
#include "tests/schemes/toy/row.h"

namespace pqsign {
namespace {

class Witness final : public Listener {
 public:
  void item_failed(const Failure& failure) override { heard_ += failure.reason + '\n'; }
  void job_failed(const std::exception& cause) override { heard_ += std::string(cause.what()) + '\n'; }

  const std::string& heard() const { return heard_; }

 private:
  std::string heard_;
};

class NewScheme : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(directory_.data()), nullptr);
    std::filesystem::create_directory(path("tree"));
    write("tree/short", "a few bytes");
    write("tree/long", std::string(300'000, 'x'));
    run(environment_, MakeKeys{.algorithm = &toy::row, .name = path("k")});
  }

  void TearDown() override { std::filesystem::remove_all(directory_); }

  std::string path(const std::string& name) const { return directory_ + "/" + name; }
  void write(const std::string& name, const std::string& text) const { std::ofstream(path(name)) << text; }

  SigningKeySources keys() const { return {.keys = {{path("k.key")}}}; }
  Trust trust() const { return {{path("k.pub")}}; }
  FileSelection tree() const { return {.tree = path("tree")}; }

  template <class Request>
  void expect(const Request& request, Conclusion conclusion, uint64_t items_ok) {
    const Outcome outcome = run(environment_, {.devices = {.names = "cpu"}}, request);
    EXPECT_EQ(outcome.conclusion(), conclusion) << witness_.heard();
    EXPECT_EQ(outcome.count(Status::Ok), items_ok);
  }

  const std::string& heard() const { return witness_.heard(); }

 private:
  static constexpr std::array<const Algorithm*, 1> table = {&toy::row};

  std::string directory_ = std::filesystem::temp_directory_path() / "pqsign-test-XXXXXX";
  Witness witness_;
  Cancellation cancellation_;
  Environment environment_{table, witness_, cancellation_};
};

TEST_F(NewScheme, SignsAndVerifiesFiles) {
  const Mode mode{.context = "release"};
  expect(SignFiles{keys(), mode, tree()}, Conclusion::Success, 2);
  EXPECT_EQ(std::filesystem::file_size(path("tree/long.sig")), toy::row.signature_size);
  expect(VerifyFiles{trust(), mode, tree()}, Conclusion::Success, 2);

  write("tree/long", std::string(300'000, 'y'));
  expect(VerifyFiles{trust(), mode, tree()}, Conclusion::Mismatch, 1);
  EXPECT_EQ(heard(), "long: the signature does not match\n");
  expect(VerifyFiles{trust(), {}, tree()}, Conclusion::Mismatch, 0);
}

TEST_F(NewScheme, SignsAPipeThatItMustReadTwice) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  const std::jthread producer([&] { write("pipe", std::string(300'000, 'x')); });
  const SignaturePlace place{SignaturePlace::Kind::File, path("signature")};
  expect(SignFiles{keys(), {}, {.names = {path("pipe")}}, place}, Conclusion::Success, 1);
  expect(VerifyFiles{trust(), {}, {.names = {path("tree/long")}}, place}, Conclusion::Success, 1);
}

TEST_F(NewScheme, SignsAndVerifiesRecords) {
  const std::string long_record = R"({"message":")" + std::string(100'000, 'x') + "\"}\n";
  write("records", "{\"message\":\"one\"}\n" + long_record);
  const StreamSelection records{.path = path("records")};
  expect(SignStream{keys(), {}, records, path("signed")}, Conclusion::Success, 2);
  expect(VerifyStream{.trust = trust(), .stream = {.path = path("signed")}}, Conclusion::Success, 2);

  expect(SignStream{keys(), {}, records, path("list"), true}, Conclusion::Success, 2);
  write("records", "{\"message\":\"two\"}\n" + long_record);
  expect(VerifyStream{.trust = trust(), .stream = records, .signatures = path("list")}, Conclusion::Mismatch, 1);
}

TEST_F(NewScheme, SignsAndVerifiesABundle) {
  expect(SignBundle{.keys = keys(), .files = tree(), .bundle = path("bundle"), .meta = {{"version", "1"}}},
         Conclusion::Success, 2);
  VerifyBundle check{.trust = trust(), .files = tree(), .bundle = path("bundle")};
  expect(check, Conclusion::Success, 2);

  write("tree/short", "other bytes");
  expect(check, Conclusion::Mismatch, 1);
  check.requirements.values.emplace("version", "2");
  expect(check, Conclusion::Mismatch, 0);
}

}  // namespace
}  // namespace pqsign
