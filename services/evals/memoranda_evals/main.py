"""The evals service. It keeps nothing, and reaches memories only through the memory service."""

from functools import partial

from memoranda.v1.internal_pb2_grpc import InternalMemoryServiceStub
from memoranda_common.access.authenticator import Authenticator
from memoranda_common.rpc import server
from memoranda_common.rpc.channels import channel_to
from memoranda_common.rpc.service import Service
from memoranda_evals.evaluation import run_evaluation


def build() -> Service:
    memory = InternalMemoryServiceStub(channel_to("memory"))
    return Service({"RunEvaluation": partial(run_evaluation, memory)}, Authenticator.through_memory_service())


def main() -> None:
    server.run("evals", build)
