#ifndef JDBG_AGENT_FILES_SURVEY_H_
#define JDBG_AGENT_FILES_SURVEY_H_

// The board's side of mirroring its folders to the host. `send` is false once the client has gone.

#include <functional>

#include "base/status.h"
#include "jdbg/v1/files.pb.h"

namespace jdbg::agent {

// What this user cannot read is left out.
absl::Status SurveyFolders(const v1::SurveyRequest& request,
                           const std::function<bool(const v1::SurveyResponse&)>& send);

absl::Status FetchFiles(const v1::FetchRequest& request,
                        const std::function<bool(const v1::FetchResponse&)>& send);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_SURVEY_H_
