jdbg_library(reports
  SOURCES failure_page.cc fetch.cc github.cc junit.cc plot.cc results_folder.cc sampler.cc wording.cc
  USES run)
jdbg_embed(client/lib/reports/failure_page.css)
