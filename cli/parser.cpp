#include "cli/parser.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <CLI/CLI.hpp>

#include "cli/console.h"
#include "cli/log.h"
#include "engine/core/base/error.h"

namespace pqsign {

struct Definitions {
  // What CLI11 is not told about an option.
  struct Rules {
    Words choices;
    Words needs_one_of;
    bool only_choices = false;
    bool may_be_empty = false;
    bool takes_glob = false;
  };

  CLI::App program;
  std::map<const CLI::Option*, Rules> rules;
  std::map<CLI::App*, Action> actions;
  std::vector<std::shared_ptr<void>> values;
  bool quiet = false;
  bool verbose = false;
};

namespace {

// CLI11 gives a meaning of its own to words such as "[a,b]", "++" and the names of commands. So every value and operand
// goes through it behind this mark.
constexpr char mark = '\x01';

std::string placeholder_of(const CLI::Option& option) { return option.get_type_name(); }
bool takes_value(const CLI::Option& option) { return option.get_items_expected_max() > 0; }

// A line for each option, short enough for 80 columns. The manual has the rules between options.
class Help final : public CLI::Formatter {
 public:
  Help() { column_width(28); }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() || !takes_value(*option) ? "" : " " + placeholder_of(*option);
  }
};

std::string help_hint(const CLI::App& command) {
  std::string name = command.get_name();
  for (const CLI::App* above = command.get_parent(); above != nullptr; above = above->get_parent()) {
    name.insert(0, above->get_name() + " ");
  }
  return fmt::format("see '{} --help'", name);
}

// Decides which word is what, and marks the values and the operands.
class Scanner {
 public:
  Scanner(Definitions& definitions, const Words& arguments)
      : definitions_(definitions), command_(&definitions.program), rest_(arguments) {}

  Words scan() {
    while (!rest_.empty()) {
      const std::string word = take();
      if (word == "--") break;
      if (word.starts_with("--")) {
        scan_long_option(word);
      } else if (is_option_like(word)) {
        scan_short_options(word);
      } else if (CLI::App* inner = inner_command(word)) {
        command_ = inner;
        scanned_.push_back(word);
      } else {
        scanned_.push_back(mark + word);
      }
    }
    while (!rest_.empty()) scanned_.push_back(mark + take());
    return std::move(scanned_);
  }

  CLI::App& command() const { return *command_; }

 private:
  static bool is_option_like(const std::string& word) {
    return word.size() > 1 && word[0] == '-' && std::isdigit(static_cast<unsigned char>(word[1])) == 0;
  }

  std::string take() { return std::exchange(rest_, rest_.subspan(1)).front(); }

  CLI::App* inner_command(const std::string& name) const {
    const auto found = command_->get_subcommands([&](const CLI::App* inner) { return inner->get_name() == name; });
    return found.empty() ? nullptr : found.front();
  }

  const CLI::Option* find(const std::string& word) const {
    return is_option_like(word) ? command_->get_option_no_throw(word.substr(0, word.find('='))) : nullptr;
  }

  void scan_long_option(const std::string& word) {
    const CLI::Option* option = find(word);
    if (option == nullptr || !takes_value(*option)) return scanned_.push_back(word);
    const size_t equals = word.find('=');
    scanned_.push_back(word.substr(0, equals));
    if (equals == std::string::npos) return scan_value_of(*option);
    scanned_.push_back(mark + word.substr(equals + 1));
  }

  void scan_short_options(const std::string& word) {
    for (size_t i = 1; i < word.size(); ++i) {
      const CLI::Option* option = find({'-', word[i]});
      if (option == nullptr) return scanned_.push_back('-' + word.substr(i));
      scanned_.push_back({'-', word[i]});
      if (!takes_value(*option)) continue;
      if (i + 1 == word.size()) return scan_value_of(*option);
      return scanned_.push_back(mark + word.substr(i + 1));
    }
  }

  void scan_value_of(const CLI::Option& option) {
    if (rest_.empty()) return;  // CLI11 says that it is missing
    const std::string name = option.get_name();
    const std::string value = take();
    if (find(value) != nullptr) {
      throw RequestError(fmt::format("{} has no value: the option {} follows it", name, value),
                         fmt::format("a shell variable may be unset; if that is the value, write {}={}", name, value));
    }
    const bool before_operand = !rest_.empty() && !is_option_like(rest_.front());
    if (definitions_.rules[&option].takes_glob && before_operand && value.find_first_of("*?[") == std::string::npos) {
      throw RequestError(
          fmt::format("{} {} is followed by {}, as if the shell had expanded a glob", name, value, rest_[0]),
          fmt::format("put the glob in quotes; or, if this is meant, write {}={}", name, value));
    }
    scanned_.push_back(mark + value);
  }

  Definitions& definitions_;
  CLI::App* command_;
  std::span<const std::string> rest_;
  Words scanned_;
};

// The value as it was typed, or the choice that it names.
std::string unmarked(const Definitions::Rules& rules, const std::string& marked) {
  std::string value = marked.substr(1);
  if (value.empty() && !rules.may_be_empty) throw RequestError("its value is empty");
  if (!rules.only_choices) return value;
  for (const std::string& choice : rules.choices) {
    if (strcasecmp(choice.c_str(), value.c_str()) == 0) return choice;
  }
  throw RequestError(fmt::format("{} not in {{{}}}", value, fmt::join(rules.choices, ",")));
}

std::vector<CommandOutline> outline_of(Definitions& definitions, const CLI::App& parent) {
  using Value = OptionOutline::Value;
  std::vector<CommandOutline> commands;
  for (const CLI::App* command : parent.get_subcommands(nullptr)) {
    commands.push_back({command->get_name(), command->get_description(), {}, outline_of(definitions, *command)});
    for (const CLI::Option* option : command->get_options()) {
      if (option->get_group().empty()) continue;
      const std::string kind = placeholder_of(*option);
      OptionOutline described{{}, option->get_description(), Value::Other, definitions.rules[option].choices};
      if (kind == "FILE" || kind == "KEY" || kind == "NAME") described.value = Value::File;
      if (kind == "DIR") described.value = Value::Directory;
      if (!takes_value(*option)) described.value = Value::None;
      for (const std::string& name : option->get_snames()) described.names.push_back("-" + name);
      for (const std::string& name : option->get_lnames()) described.names.push_back("--" + name);
      commands.back().options.push_back(described);
    }
  }
  return commands;
}

}  // namespace

Option& Option::required() {
  option_.required();
  return *this;
}

Option& Option::repeatable() {
  option_.take_all();
  if (option_.get_positional()) option_.expected(1, -1)->allow_extra_args();
  return *this;
}

Option& Option::needs(const char* other) {
  option_.needs(other);
  return *this;
}

Option& Option::needs_one_of(Words others) {
  definitions_.rules[&option_].needs_one_of = std::move(others);
  return *this;
}

Option& Option::excludes(std::initializer_list<const char*> others) {
  for (const char* other : others) option_.excludes(other);
  return *this;
}

Option& Option::one_of(Words choices) {
  definitions_.rules[&option_].only_choices = true;
  return suggests(std::move(choices));
}

Option& Option::suggests(Words choices) {
  definitions_.rules[&option_].choices = std::move(choices);
  return *this;
}

Option& Option::may_be_empty() {
  definitions_.rules[&option_].may_be_empty = true;
  return *this;
}

Option& Option::takes_glob() {
  definitions_.rules[&option_].takes_glob = true;
  return *this;
}

Command Command::add_command(const char* name, const char* description, const char* example) {
  CLI::App& added =
      *app_.add_subcommand(name, description)->group("Commands")->footer(std::string("Example:\n  ") + example);
  Command command(definitions_, added);
  command.group("Options");
  command.add_verbosity();
  return command;
}

void Command::add_verbosity() {
  flag("-q,--quiet", definitions_.quiet, "Log errors only");
  flag("-v,--verbose", definitions_.verbose, "Log keys, devices and timings too");
}

void* Command::keep(std::shared_ptr<void> values) { return definitions_.values.emplace_back(std::move(values)).get(); }

void Command::runs(Action action) { definitions_.actions[&app_] = std::move(action); }

void Command::group(const char* heading) { app_.option_defaults()->group(heading); }

bool Command::has(const char* option) const { return app_.get_option_no_throw(option) != nullptr; }

void Command::at_most_one_of(std::initializer_list<const char*> options) {
  for (const auto* later = options.begin(); later != options.end(); ++later) {
    for (const auto* earlier = options.begin(); earlier != later; ++earlier)
      app_.get_option(*later)->excludes(*earlier);
  }
}

Option Command::flag(const char* names, bool& value, const char* description) {
  return {definitions_, *app_.add_flag(names, value, description)->disable_flag_override()};
}

Option Command::value(const OptionText& text, std::function<void(const std::string&)> take) {
  CLI::Option* option = app_.add_option(text.names, CLI::callback_t(), text.description)->type_name(text.placeholder);
  const Definitions::Rules& rules = definitions_.rules[option];
  option->each([option, &rules, take = std::move(take)](const std::string& marked) {
    concerning(option->get_name(), [&] { take(unmarked(rules, marked)); });
  });
  return {definitions_, *option};
}

Option Command::text(const OptionText& text, std::string& value) {
  return this->value(text, [&value](const std::string& given) { value = given; });
}

Option Command::text(const OptionText& text, OptionalText& value) {
  return this->value(text, [&value](const std::string& given) { value = given; });
}

Option Command::list(const OptionText& text, Words& values) {
  return value(text, [&values](const std::string& given) { values.push_back(given); }).repeatable();
}

void Command::refuse_number(const std::string& text, uint64_t most) {
  throw RequestError(fmt::format("it takes a number above 0 and up to {}, not '{}'", most, text));
}

Parser::Parser(const char* description, const std::string& version, const char* footer)
    : definitions_(std::make_unique<Definitions>()) {
  CLI::App& app = definitions_->program;
  app.name("pqsign")->description(description)->footer(footer)->formatter(std::make_shared<Help>());
  app.set_help_flag("-h,--help", "Show this help");
  app.set_version_flag("--version", version, "Show the version and the back ends built in");
  app.require_subcommand(0, 1);
  program().add_verbosity();
}

Parser::~Parser() = default;

Command Parser::program() { return {*definitions_, definitions_->program}; }

std::vector<Command> Parser::runnable_commands() {
  std::vector<Command> commands;
  for (const auto& [app, action] : definitions_->actions) commands.push_back({*definitions_, *app});
  return commands;
}

std::vector<CommandOutline> Parser::outline() const { return outline_of(*definitions_, definitions_->program); }

Action Parser::parse(const Words& arguments) {
  Scanner scanner(*definitions_, arguments);
  Words words = scanner.scan();
  std::ranges::reverse(words);  // as CLI11 takes them
  try {
    definitions_->program.parse(words);
    for (const CLI::Option* option : scanner.command().parse_order()) {
      const Words& others = definitions_->rules[option].needs_one_of;
      if (others.empty() ||
          std::ranges::any_of(others, [&](auto& other) { return scanner.command().count(other) > 0; }))
        continue;
      throw CLI::RequiresError(option->get_name(), CLI::detail::join(others, " or "));
    }
  } catch (const CLI::Success& success) {
    std::ostringstream text;
    definitions_->program.exit(success, text, text);
    return [text = text.str()] {
      print(text);
      return EXIT_SUCCESS;
    };
  } catch (const std::runtime_error& error) {
    std::string message = error.what();
    std::erase(message, mark);
    throw RequestError(message, help_hint(scanner.command()));
  }
  const auto action = definitions_->actions.find(&scanner.command());
  if (action == definitions_->actions.end()) throw RequestError("there is no command", help_hint(scanner.command()));
  using log::Verbosity;
  log::set_verbosity(definitions_->quiet     ? Verbosity::Quiet
                     : definitions_->verbose ? Verbosity::Verbose
                                             : Verbosity::Normal);
  return action->second;
}

}  // namespace pqsign
