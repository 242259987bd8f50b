#include "agent/server/files_service.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "agent/capture/crash_list.h"
#include "agent/files/deploy_removal.h"
#include "agent/files/deploy_update.h"
#include "agent/files/libraries.h"
#include "agent/files/program_search.h"
#include "agent/files/survey.h"
#include "agent/server/handle.h"
#include "jdbg/v1/files.grpc.pb.h"
#include "proto/protocol.h"
#include "recorder/format.h"

namespace jdbg::agent {
namespace {

using grpc::ServerContext;

class FilesService final : public v1::Files::Service {
 public:
  FilesService(DeployStore& store, const System& system, Path home)
      : store_(store), system_(system), home_(std::move(home)) {}

 private:
  grpc::Status Deploy(
      ServerContext* /*context*/,
      grpc::ServerReaderWriter<v1::DeployResponse, v1::DeployRequest>* stream) override {
    return Handle([&] {
      return UpdateDeploy(store_,
                          {[&](v1::DeployRequest& request) { return stream->Read(&request); },
                           [&](const v1::DeployResponse& response) { stream->Write(response); }});
    });
  }

  grpc::Status FindProgram(ServerContext* /*context*/, const v1::FindProgramRequest* request,
                           v1::FindProgramResponse* response) override {
    return Handle([&] {
      ASSIGN_OR_RETURN(*response, agent::FindProgram(store_, *request));
      return absl::OkStatus();
    });
  }

  grpc::Status ListDeploys(ServerContext* /*context*/, const v1::ListDeploysRequest* /*request*/,
                           v1::ListDeploysResponse* response) override {
    return Handle([&] {
      *response = agent::ListDeploys(store_);
      return absl::OkStatus();
    });
  }

  grpc::Status ListCrashes(ServerContext* /*context*/, const v1::ListCrashesRequest* request,
                           v1::ListCrashesResponse* response) override {
    return Handle([&] {
      *response = agent::ListCrashes(system_, home_, *request);
      return absl::OkStatus();
    });
  }

  grpc::Status RemoveDeploy(ServerContext* /*context*/, const v1::RemoveDeployRequest* request,
                            v1::RemoveDeployResponse* response) override {
    return Handle([&] {
      ASSIGN_OR_RETURN(agent::Deploy* const deploy, store_.Open(request->name()));
      ASSIGN_OR_RETURN(*response, agent::RemoveDeploy(*deploy, request->with_data()));
      return absl::OkStatus();
    });
  }

  grpc::Status FindLibraries(ServerContext* /*context*/, const v1::FindLibrariesRequest* request,
                             v1::FindLibrariesResponse* response) override {
    return Handle([&] {
      *response = agent::FindLibraries(store_, *request);
      return absl::OkStatus();
    });
  }

  grpc::Status Survey(ServerContext* /*context*/, const v1::SurveyRequest* request,
                      grpc::ServerWriter<v1::SurveyResponse>* writer) override {
    return Handle([&] {
      return SurveyFolders(*request, [&](const auto& part) { return writer->Write(part); });
    });
  }

  grpc::Status Fetch(ServerContext* /*context*/, const v1::FetchRequest* request,
                     grpc::ServerWriter<v1::FetchResponse>* writer) override {
    return Handle([&] {
      return FetchFiles(*request, [&](const auto& part) { return writer->Write(part); });
    });
  }

  grpc::Status Identify(ServerContext* /*context*/, const v1::IdentifyRequest* request,
                        v1::IdentifyResponse* response) override {
    *response = IdentifyFiles(*request);
    return grpc::Status::OK;
  }

  grpc::Status Read(ServerContext* context, const v1::ReadRequest* request,
                    grpc::ServerWriter<v1::ReadResponse>* writer) override {
    // A debugger waits for it at a fault, and it is mostly zeros.
    if (Path(request->path()).filename().string().starts_with(recorder::kRecordingPrefix))
      context->set_compression_algorithm(GRPC_COMPRESS_DEFLATE);
    return Handle([&] {
      ASSIGN_OR_RETURN(Fd file, OpenFile(request->path(), O_RDONLY));
      if (request->offset() != 0)
        lseek(file.get(), static_cast<off_t>(request->offset()), SEEK_SET);
      v1::ReadResponse response;
      std::error_code unknown;
      response.set_size(std::filesystem::file_size(request->path(), unknown));
      uint64_t left = request->limit() == 0 ? UINT64_MAX : request->limit();
      do {
        absl::StatusOr<std::string> part =
            ReadSome(file.get(), std::min<uint64_t>(left, kFilePartBytes));
        RETURN_IF_ERROR(WithContext(part.status(), request->path()));
        left -= part->size();
        response.set_content(*std::move(part));
      } while (!response.content().empty() && writer->Write(response));
      return absl::OkStatus();
    });
  }

  grpc::Status Write(ServerContext* /*context*/, grpc::ServerReader<v1::WriteRequest>* reader,
                     v1::WriteResponse* /*response*/) override {
    return Handle([&] {
      v1::WriteRequest request;
      if (!reader->Read(&request)) return absl::InvalidArgumentError("no path was given");
      const std::string path = request.path();
      ASSIGN_OR_RETURN(Fd file, OpenFile(path, O_WRONLY | O_CREAT | O_TRUNC));
      do {
        if (!WriteAll(file.get(), request.content())) return ErrnoError("write " + path);
      } while (reader->Read(&request));
      return absl::OkStatus();
    });
  }

  DeployStore& store_;
  const System& system_;
  const Path home_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeFilesService(DeployStore& store, const System& system,
                                                const Path& home) {
  return std::make_unique<FilesService>(store, system, home);
}

}  // namespace jdbg::agent
