jdbg_library(deploy
  SOURCES binary_checks.cc change_watcher.cc checkout.cc deployer.cc digest_cache.cc file_set.cc
          mirror.cc patcher.cc piece_writer.cc preflight.cc program.cc
          python_imports.cc stripper.cc
  USES symbols target job)
