// A format that is one folder and one row is served by every request, as the built-in ones are.
#include "engine/jobs/inspect/inspect.h"
#include "engine/jobs/keys/keygen.h"
#include "engine/jobs/requests/request.h"
#include "engine/schemes/table.h"
#include "formats/envelopes/table.h"
#include "tests/envelopes/toy/row.h"
#include "tests/jobs/workplace.h"

namespace pqsign {
namespace {

Envelopes table_with_toy() {
  static const std::vector<const Envelope*> table = [] {
    std::vector<const Envelope*> rows = {&toy_format::row};
    std::ranges::copy(builtin_envelopes(), std::back_inserter(rows));
    return rows;
  }();
  return table;
}

class NewFormat : public Workplace {
 protected:
  using Given = std::vector<std::pair<std::string, std::string>>;

  NewFormat() : Workplace({builtin_algorithms(), table_with_toy()}) {}

  void SetUp() override {
    Workplace::SetUp();
    write("file", "some bytes");
    for (const char* name : {"a", "b", "c"}) {
      run(session(), MakeKeys{.algorithm = find_algorithm(builtin_algorithms(), "ml-dsa-44"), .name = path(name)});
    }
    ASSERT_EQ(sign({key("a"), key("b"), key("c"), toy, {"--label", "blue"}}), ExitStatus::Success) << heard();
  }

  Given::value_type key(const std::string& name) const { return {"--key", path(name + ".key")}; }
  Given::value_type pub(const std::string& name, const char* option = "--public-key") const {
    return {option, path(name + ".pub")};
  }

  ExitStatus sign(const Given& given) { return ask(sign_request, given); }
  ExitStatus verify(const Given& given) { return ask(verify_request, given); }
  bool was_heard(std::string_view words) const { return heard().find(words) != npos; }

  static inline const Given::value_type toy = {"--format", "toy"};

 private:
  ExitStatus ask(MakeRequest make_request, const Given& given) {
    Options options([](std::string_view option) { return std::string(option); });
    const std::unique_ptr<Request> request = make_request(options, session().environment());
    options.give("FILE", path("file"));
    for (const auto& [name, value] : given) options.give(name, value);
    return hear([&](VerdictReader& verdicts) { return request->run(session(), verdicts); }).exit_status();
  }
};

TEST_F(NewFormat, IsVerifiedUnderAThresholdWithARevokedKey) {
  const auto with_threshold = [&](const char* threshold) {
    return verify({toy, pub("a"), pub("b"), pub("c"), pub("c", "--revoked"), {"--threshold", threshold}});
  };
  EXPECT_EQ(with_threshold("2"), ExitStatus::Success) << heard();
  EXPECT_EQ(with_threshold("3"), ExitStatus::Mismatch);
  EXPECT_TRUE(was_heard("the threshold is 3") && was_heard("revoked")) << heard();
  EXPECT_THROW(with_threshold("5"), RequestError);

  write("file", "other bytes");
  EXPECT_EQ(with_threshold("1"), ExitStatus::Mismatch);
}

TEST_F(NewFormat, IsInspected) {
  std::string description;
  run(session(), Inspect{path("file.toy")}, [&](std::string_view object) { description += object; });
  EXPECT_EQ(trimmed(description), R"({"type":"toy signature","label":"blue","signers":3})");
}

TEST_F(NewFormat, IsNotOverwrittenByAnotherKeyOrAnotherOutput) {
  EXPECT_EQ(sign({key("a"), toy}), ExitStatus::Trouble);
  EXPECT_TRUE(was_heard("a signature by another key")) << heard();
  for (const char* output : {"--output", "--bundle", "--signatures"}) {
    EXPECT_EQ(sign({key("a"), {output, path("file.toy")}}), ExitStatus::Trouble) << output;
  }
  EXPECT_EQ(verify({toy, pub("a"), pub("b"), pub("c"), {"--threshold", "3"}}), ExitStatus::Success) << heard();
}

TEST_F(NewFormat, IsNamedToOtherFormatsAndKeepsItsOption) {
  EXPECT_EQ(verify({pub("a"), {"--signature", path("file.toy")}}), ExitStatus::Mismatch);
  EXPECT_TRUE(was_heard("a toy signature")) << heard();
  EXPECT_THROW(sign({key("a"), {"--label", "red"}}), RequestError);
}

}  // namespace
}  // namespace pqsign
