// Python scripts. ctypes releases the GIL around a call, as PyTorch does.

#include <csignal>

#include "tests/support/stand_in_driver.h"

namespace jdbg::test {
namespace {

class Python : public StandInDriver {
 protected:
  Python() {
    Write("work/app/site/site-packages/gpu.py", R"(import ctypes
driver = ctypes.CDLL("libcuda.so.1")
def launch():
    kernel = ctypes.c_void_p()
    driver.cuModuleGetFunction(ctypes.byref(kernel), None, b"lookup")
    driver.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, None, None)
)");
    Write("work/app/model/__init__.py", "from layers import größe\n");
    Write("work/app/layers.py",
          "import gpu\ndef größe(n):\n    for _ in map(lambda _: n, [1]):\n        gpu.launch()  # "
          "launch\n");
    Write("work/app/infer.py", R"(import ctypes, sys, time
import gpu, model
model.größe(1)
gpu.driver.cuCtxSynchronize()
model.größe(2)  # second
if "crash" in sys.argv: ctypes.string_at(8)
if "hang" in sys.argv: time.sleep(600)
gpu.driver.cuCtxSynchronize()
)");
  }

  Words Script(Words more) const {
    more.insert(more.begin(), {"app/infer.py", "--env", "LC_ALL=C.UTF-8", "--env",
                               "PYTHONPATH=" + (folder_ / "app/site/site-packages").string()});
    return more;
  }

  void ExpectFrames(const std::string& python) const {
    SCOPED_TRACE(python);
    const Result fault = RunFaulting(2, Script({"--python", python}));
    EXPECT_EQ(fault.code, 123);
    EXPECT_THAT(
        fault.err,
        ContainsRegex(
            "work/app/layers.py:4\n.*> +4 . +gpu.launch.*Through +launch at [^\n]*gpu.py:6.*"
            "Call chain +größe at [^\n]*layers.py:4\n +<module> at [^\n]*infer.py:5\n"));
    const Result crash = RunFaulting(0, Script({"--python", python, "--", "crash"}));
    EXPECT_EQ(crash.code, 128 + SIGSEGV);
    EXPECT_THAT(crash.err, AllOf(ContainsRegex("> +6 . if .crash.*Backtrace.*string_at at"),
                                 Not(HasSubstr("Build with"))));
    EXPECT_THAT(RunFaulting(0, Script({"--python", python, "--timeout", "3", "--", "hang"})).err,
                ContainsRegex("threads stand.*<module> at [^\n]*infer.py:7\n"));
  }
};

TEST_F(Python, AFaultACrashAndAHangShowPythonsLines) { ExpectFrames("/usr/bin/python3"); }

TEST_F(Python, SlowSoDoTheVersionsOfEveryJetPack) {
  for (const std::string version : {"3.6", "3.8", "3.10", "3.12"})
    ExpectFrames(CachePath("python-" + version));
}

TEST_F(Python, TheInterpreterIsTheOneThatTheUserMeans) {
  ASSERT_THAT(Shell("/usr/bin/python3 -m venv --without-pip 'my env'"), ExitsWith(0));
  const std::string venv = folder_ / "my env";
  const std::string body = "import sys\nprint(sys.prefix, sys.flags.optimize, sys.argv[1:])\n";
  Write("work/plain.py", body);
  Write("work/marked.py", "#!/usr/bin/python3 -O\r\n" + body);
  EXPECT_THAT(Jdbg({"run", "marked.py", "--", "a b"}), Prints("/usr 1 ['a b']\n"));
  EXPECT_THAT(Jdbg({"run", "marked.py", "--python", venv}), Prints(venv + " 0 []\n"));
  EXPECT_THAT(Jdbg({"run", "plain.py", "--setup", venv + "/bin/activate"}),
              Prints(venv + " 0 []\n"));
  Write("work/jdbg.toml",
        "[launch.it]\nprogram = 'plain.py'\npython = '" + venv + "/bin/python'\n");
  EXPECT_THAT(Jdbg({"run", "it"}), Prints(venv + " 0 []\n"));
  EXPECT_THAT(Batch({"it"}, {"run one", "run two"}),
              Prints(ContainsRegex("my env 0 .'one'.*my env 0 .'two'")));
  EXPECT_THAT(Jdbg({"run", "plain.py", "--python", "/no/venv"}),
              FailsWith({"no Python interpreter at '/no/venv'", "--python"}));
}

TEST_F(Python, AScriptGetsItsOwnModulesAndNoOthers) {
  Write("work/first/json.py", "print('mine')");
  Write("work/first/a", "#!/usr/bin/python3\nimport sys, \\\n  json", 0755);
  Write("work/second/b.py", "import json\nprint(json.dumps(1))");
  EXPECT_THAT(Jdbg({"run", "first/a"}), Prints("mine\n"));
  EXPECT_THAT(Jdbg({"run", "second/b.py"}), Prints("1\n"));
  // What was deployed on purpose stays.
  Write("work/second/kept.py", "print('kept')");
  Write("work/second/c.py", "import kept");
  ASSERT_THAT(Jdbg({"deploy", "second/kept.py"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "second/c.py"}), Prints("kept\n"));
  EXPECT_THAT(Jdbg({"run", "second/b.py"}), ExitsWith(0));
  EXPECT_TRUE(IsFile(Deployed("kept.py")));
}

TEST_F(Python, ACrashsBundleOpensWithTheInterpreter) {
  ASSERT_THAT(RunFaulting(0, Script({"--python", "/usr/bin/python3", "--", "crash"})),
              ExitsWith(128 + SIGSEGV));
  const Result result = Batch({"--core", bundle_, "--debugger", "gdb"}, {"backtrace"});
  EXPECT_THAT(result, Prints(HasSubstr("_PyEval_EvalFrameDefault")));
  EXPECT_THAT(result.err, Not(HasSubstr("recorder")));
}

TEST_F(Python, ADebuggerShowsPythonsLinesOfALaunch) {
  // As pyenv has it.
  const Path shim = WriteScript("shim/python3", R"(exec /usr/bin/python3 "$@")");
  const Result result =
      Batch(Script({"--python", shim, "--env", "LD_LIBRARY_PATH=" + DriverFolder().string()}),
            {"run crash", "gpu launches"});
  EXPECT_THAT(result, Prints(ContainsRegex("SIGSEGV.*> +4 . +gpu.launch.*infer.py:5\n")));
  EXPECT_THAT(result.err, Not(HasSubstr("no debug information")));
}

}  // namespace
}  // namespace jdbg::test
