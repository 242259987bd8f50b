// Changes each made-up board, with a fault at every step.

#include "agent/board/settings_transaction.h"

#include <random>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/board/journal.h"
#include "proto/lease_text.h"
#include "tests/support/made_up_board.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

constexpr const char* kCpuFloor = "sys/devices/system/cpu/cpufreq/policy0/scaling_min_freq";
constexpr const char* kCpuCeiling = "sys/devices/system/cpu/cpufreq/policy0/scaling_max_freq";
constexpr const char* kTimeouts = "sys/kernel/debug/gpu.0/timeouts_enabled";
constexpr const char* kGpuFloor = "sys/class/devfreq/17000000.gpu/min_freq";

enum class Fault {
  kNone,
  kDiesBefore,
  kDiesAfter,
  kLosesPower,
  kFails,
  kFailsFromThenOn,
  kIsIgnored
};

struct Death : std::exception {};

// Plays the kernel and the tools. Each write, save and change by a tool is a step.
class SimulatedSystem : public agent::System {
 public:
  explicit SimulatedSystem(const MadeUpBoard& board, Fault fault = Fault::kNone,
                           int faulty_step = 0)
      : System(board.root()), board_(board), fault_(fault), faulty_step_(faulty_step) {}

  absl::Status Write(const Path& path, const std::string& value) override {
    // The kernel moves these too, so nobody can tell that their old value did not take.
    const bool is_unchecked = absl::EndsWith(path.string(), "rate") || value == "Y";
    return Step(!is_unchecked || !is_restoring, [&] {
      RETURN_IF_ERROR(CheckWrite(path, value));
      if (path.filename() == "clk_update_rate")
        return System::Write(path.parent_path() / "clk_rate", value);
      return System::Write(path, value);
    });
  }

  absl::Status Save(const Path& path, const std::optional<std::string>& content) override {
    return Step(/*can_be_ignored=*/false, [&] {
      if (!content) return RemoveTree(At(path));
      board_.Put(path.relative_path(), *content);
      return absl::OkStatus();
    });
  }

  absl::StatusOr<CommandResult> Run(const std::vector<std::string>& arguments) const override {
    const std::string& verb = arguments[1];
    if (verb != "-m" && verb != "start" && verb != "stop") return board_.RunTool(arguments);
    CommandResult result;
    RETURN_IF_ERROR(Step(/*can_be_ignored=*/true, [&] {
      result = board_.RunTool(arguments);
      return absl::OkStatus();
    }));
    return result;
  }

  void Pause(absl::Duration /*time*/) const override {}

  mutable int steps = 0;
  bool is_restoring = false;

 private:
  absl::Status Step(bool can_be_ignored, const std::function<absl::Status()>& action) const {
    const Fault fault = ++steps == faulty_step_ ? fault_ : Fault::kNone;
    if (fault == Fault::kDiesBefore) throw Death();
    if (fault == Fault::kFails || (fault_ == Fault::kFailsFromThenOn && steps >= faulty_step_)) {
      return ErrnoError("do that", EIO);
    }
    if (fault == Fault::kIsIgnored && can_be_ignored) return absl::OkStatus();
    absl::Status status = action();
    if (fault == Fault::kDiesAfter || fault == Fault::kLosesPower) throw Death();
    return status;
  }

  absl::Status CheckWrite(const Path& path, const std::string& value) const {
    const std::string file = path;
    for (const std::string cpu :
         {"/sys/devices/system/cpu/cpu2/", "/sys/devices/system/cpu/cpu3/"}) {
      if (absl::StartsWith(file, cpu + "cpufreq") && Read(cpu + "online") == "0")
        return ErrnoError(file, EBUSY);
    }
    const std::string prefix = file.substr(0, file.size() - std::string("min_freq").size());
    const bool crosses_limit =
        (absl::EndsWith(file, "min_freq") && std::stoll(value) > ReadNumber(prefix + "max_freq")) ||
        (absl::EndsWith(file, "max_freq") && std::stoll(value) < ReadNumber(prefix + "min_freq"));
    return crosses_limit ? ErrnoError(file, EINVAL) : absl::OkStatus();
  }

  const MadeUpBoard& board_;
  const Fault fault_;
  const int faulty_step_;
};

v1::LeaseRequest Everything() {
  v1::LeaseRequest request;
  v1::BoardSettings& settings = *request.mutable_settings();
  settings.set_stop_display(true);
  settings.set_pin_cpu_clock(true);
  settings.set_pin_gpu_clock(true);
  settings.set_pin_memory_clock(true);
  settings.set_power_mode("maxn");
  settings.set_disable_watchdog(true);
  settings.set_disable_rail_gating(true);
  return request;
}

v1::LeaseRequest InMode(const std::string& name) {
  v1::LeaseRequest request;
  request.mutable_settings()->set_power_mode(name);
  return request;
}

class Changing : public Sandbox {
 protected:
  const MadeUpBoard board_{At("board")};
  SimulatedSystem system_{board_};
  agent::SettingsTransaction transaction_{system_};
};

class EachBoard : public Changing, public ::testing::WithParamInterface<Generation> {
 protected:
  // Seed 0 is a board fresh from its boot. The others are as some user has left them.
  void Prepare(int seed) {
    std::mt19937 random(seed);
    const auto maybe = [&] { return seed != 0 && random() % 2 == 0; };
    board_.Put(MadeUpBoard::kMode, seed % 2 == 0 ? "pmode:0000" : "pmode:0002");
    board_.Boot(GetParam());
    after_boot_ = board_.State();
    if (maybe()) board_.Put(MadeUpBoard::kDisplay, "stopped");
    if (maybe()) board_.Put(kCpuCeiling, "960000");
    if (maybe()) board_.Put(kCpuFloor, board_.Get(kCpuCeiling));
    for (const auto& [file, value] : after_boot_) {
      if (absl::EndsWith(file, "timeouts_enabled") && maybe()) board_.Put(file, "N");
      if (absl::EndsWith(file, "railgate_enable") && maybe()) board_.Put(file, "0");
      if ((absl::EndsWith(file, "disable") || absl::EndsWith(file, "locked")) && maybe())
        board_.Put(file, "1");
    }
    before_ = board_.State();
    request_ = Everything();
    request_.mutable_settings()->set_power_mode(seed % 2 == 0 ? "MAXN" : "LOW");
  }

  // One lease, then what a new start of the service does. Returns the number of steps taken.
  int Lease(Fault fault, int step) {
    SimulatedSystem faulty(board_, fault, step);
    agent::SettingsTransaction transaction(faulty);
    try {
      const bool is_granted = transaction.Apply(request_).ok();
      if (!is_granted && fault != Fault::kFailsFromThenOn) {
        EXPECT_EQ(board_.State(), before_);
      }
      faulty.is_restoring = true;
      if (transaction.Restore().problems().empty()) {
        EXPECT_EQ(board_.State(), before_);
      }
    } catch (const Death&) {
      if (fault == Fault::kLosesPower) board_.Boot(GetParam());
    }
    EXPECT_THAT(agent::SettingsTransaction(system_).Restore().problems(), IsEmpty());
    EXPECT_FALSE(system_.Exists(agent::kJournalFile));
    EXPECT_EQ(board_.State(), fault == Fault::kLosesPower ? after_boot_ : before_);
    return faulty.steps;
  }

  v1::LeaseRequest request_;
  std::map<std::string, std::string> before_;
  std::map<std::string, std::string> after_boot_;
};

TEST_P(EachBoard, IsAsItBeganAfterAnyFaultAtAnyStep) {
  int faults = 0;
  for (int seed = 0; seed < 3; ++seed) {
    Prepare(seed);
    const int steps = Lease(Fault::kNone, 0);
    ASSERT_GT(steps, 15);
    for (const Fault fault : {Fault::kDiesBefore, Fault::kDiesAfter, Fault::kFails,
                              Fault::kFailsFromThenOn, Fault::kIsIgnored, Fault::kLosesPower}) {
      for (int step = 1; step <= steps; ++step, ++faults) {
        SCOPED_TRACE(
            absl::StrCat("seed ", seed, ", fault ", static_cast<int>(fault), ", step ", step));
        Lease(fault, step);
        ASSERT_FALSE(HasFailure());
        if (fault == Fault::kLosesPower) Prepare(seed);
      }
    }
  }
  std::cout << faults << " faults\n";
}

TEST_P(EachBoard, GetsEverySettingThatItHas) {
  const std::map<std::string, std::string> clocks = {
      {"TK1",
       "CPU clock pinned at 1190 MHz; GPU clock pinned at 852 MHz; memory clock pinned at 924 MHz"},
      {"TX1",
       "CPU clock pinned at 2201 MHz; GPU clock pinned at 1300 MHz; memory clock pinned at 1600 "
       "MHz"},
      {"TX2",
       "CPU clock pinned at 2201 MHz; GPU clock pinned at 1300 MHz; memory clock pinned at 2133 "
       "MHz"}};
  const std::string& name = GetParam().name;
  Prepare(0);
  const v1::LeaseEvent::Granted granted = transaction_.Apply(Everything()).value();
  EXPECT_EQ(
      Describe(granted.changes()),
      absl::StrCat("display manager stopped; ", name == "TK1" ? "" : "power mode MAXN, was LOW; ",
                   name == "Thor" ? "" : "GPU watchdog off; ",
                   name == "TK1" ? "" : "rail gating off; ",
                   clocks.at(clocks.contains(name) ? name
                             : name == "Nano"      ? "TX1"
                                                   : "TX2")));
  EXPECT_EQ(granted.warnings_size(), name == "TK1" ? 2 : name == "Thor" ? 1 : 0);
  for (const auto& [file, value] : board_.State()) {
    if (!absl::EndsWith(file, "min_freq")) continue;
    const std::string ceiling = board_.Get(file.substr(0, file.size() - 8) + "max_freq");
    EXPECT_EQ(value == ceiling, !absl::StrContains(file, ".vic")) << file;
  }
  EXPECT_EQ(board_.Get(MadeUpBoard::kDisplay), "stopped");
}

INSTANTIATE_TEST_SUITE_P(On, EachBoard, ::testing::ValuesIn(Generations()));

class ChangingAnOrin : public Changing {
 protected:
  ChangingAnOrin() { board_.Boot(GenerationNamed("Orin")); }
};

TEST_F(ChangingAnOrin, LeavesAloneWhatIsAlreadySo) {
  ASSERT_OK(transaction_.Apply(Everything()).status());
  ASSERT_OK(RemoveTree(system_.At(agent::kJournalFile)));
  const auto as_the_user_wants_it = board_.State();
  SimulatedSystem counting(board_);
  agent::SettingsTransaction transaction(counting);
  EXPECT_THAT(transaction.Apply(Everything()).value().changes(), IsEmpty());
  EXPECT_THAT(transaction.Restore().changes(), IsEmpty());
  EXPECT_EQ(counting.steps, 0);
  EXPECT_EQ(board_.State(), as_the_user_wants_it);
}

TEST_F(ChangingAnOrin, RefusesAModeBeforeChangingAnything) {
  v1::LeaseRequest request = Everything();
  request.mutable_settings()->set_power_mode("GATED");
  EXPECT_THAT(Message(transaction_.Apply(request).status()),
              AllOf(HasSubstr("takes a reboot"), HasSubstr("sudo nvpmodel -m 1")));
  request.mutable_settings()->set_power_mode("0; reboot");
  EXPECT_THAT(Message(transaction_.Apply(request).status()),
              HasSubstr("Choose one of LOW, GATED, MAXN."));
  EXPECT_EQ(system_.steps, 0);
}

TEST_F(ChangingAnOrin, RefusesToStopTheCallersDesktopButNotAnother) {
  v1::LeaseRequest request = Everything();
  request.add_desktop_boot_ids(board_.Get("proc/sys/kernel/random/boot_id"));
  EXPECT_THAT(Message(transaction_.Apply(request).status()),
              HasSubstr("desktop that it would stop"));
  EXPECT_EQ(system_.steps, 0);
  request.set_desktop_boot_ids(0, "the laptop's");
  EXPECT_OK(transaction_.Apply(request).status());
}

TEST_F(ChangingAnOrin, ASecondClaimThatFailsLeavesTheFirstsChanges) {
  v1::LeaseRequest clock;
  clock.mutable_settings()->set_pin_gpu_clock(true);
  ASSERT_OK(transaction_.Apply(clock).status());
  const auto held = board_.State();
  EXPECT_THAT(Message(transaction_.Apply(InMode("MAXN")).status()),
              HasSubstr("already holds the mode LOW"));

  v1::LeaseRequest more = Everything();
  more.mutable_settings()->clear_power_mode();
  SimulatedSystem faulty(board_, Fault::kFails, 6);
  EXPECT_THAT(Message(agent::SettingsTransaction(faulty).Apply(more).status()),
              HasSubstr("No setting was changed"));
  EXPECT_EQ(board_.State(), held);
}

TEST_F(ChangingAnOrin, PutsBackAJournalOfFormatOne) {
  board_.Put("proc/sys/kernel/random/boot_id", "this-boot");
  const auto before = board_.State();
  board_.RunTool({"nvpmodel", "-m", "2"});
  board_.Put(MadeUpBoard::kDisplay, "stopped");
  board_.Put(kTimeouts, "N");
  board_.Put("var/lib/jdbg/journal", R"({"format_version": 1, "boot_id": "this-boot", "entries": [
    {"change": {"setting": "display manager", "state": "stopped"}, "kind": "KIND_DISPLAY_MANAGER",
     "old_value": "running", "new_value": "stopped"},
    {"change": {"setting": "power mode"}, "kind": "KIND_POWER_MODE", "old_value": "0", "new_value": "2"},
    {"change": {"setting": "GPU watchdog"}, "kind": "KIND_FILE", "old_value": "Y", "new_value": "N",
     "path": "/sys/kernel/debug/gpu.0/timeouts_enabled", "is_volatile": true}]})");
  EXPECT_EQ(transaction_.Restore().changes_size(), 3);
  EXPECT_EQ(board_.State(), before);
}

TEST_F(ChangingAnOrin, KeepsAJournalThatItCannotRead) {
  for (const auto& [text, message] :
       {std::pair{"{\"entr", "is damaged"}, {R"({"format_version": 2})", "newer jdbg"}}) {
    board_.Put("var/lib/jdbg/journal", text);
    EXPECT_THAT(transaction_.Restore().problems(), ElementsAre(HasSubstr(message)));
    EXPECT_THAT(Message(transaction_.Apply(Everything()).status()), HasSubstr(message));
    EXPECT_OK(transaction_.Apply({}).status());
    EXPECT_EQ(board_.Get("var/lib/jdbg/journal"), text);
  }
}

TEST_F(ChangingAnOrin, NeverTouchesACard) {
  board_.Boot(GenerationNamed("Thor"));
  ASSERT_OK(RemoveTree(At("board/proc/device-tree")));
  ASSERT_OK(RemoveTree(At("board/etc/nvpmodel.conf")));
  const v1::LeaseEvent::Granted granted = transaction_.Apply(Everything()).value();
  EXPECT_EQ(Describe(granted.changes()), "display manager stopped; CPU clock pinned at 1190 MHz");
  EXPECT_THAT(granted.warnings(),
              ::testing::Contains(HasSubstr("GPU clock alone: jdbg changes only a Jetson's")));
  EXPECT_EQ(board_.Get(kGpuFloor), "306000000");
  EXPECT_EQ(board_.Get("sys/bus/pci/devices/0000:01:00.0/power/control"), "auto");
}

}  // namespace
}  // namespace jdbg::test
