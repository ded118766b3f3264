"""A metric plugin: how often the containers of some pods have restarted."""

import json
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import grpc
from kubernetes import client, config

from rollweir.plugin.v1 import metric_pb2 as metric
from rollweir.plugin.v1 import metric_pb2_grpc, session_pb2_grpc
from rollweir.plugin.v1 import session_pb2 as session

OFFER = session.Offer(
    protocol_version=1,
    name="restarts",
    version="1.0",
    services=[session.SERVICE_METRIC],
    modes=[session.MODE_METERED],
)


class Session(session_pb2_grpc.SessionServiceServicer):
    def Open(
        self, requests: Iterator[session.OpenRequest], context: grpc.ServicerContext
    ) -> Iterator[session.OpenResponse]:
        for request in requests:
            if request.HasField("hello"):
                yield session.OpenResponse(offer=OFFER)
            elif request.HasField("ping"):
                yield session.OpenResponse(pong=session.Pong())


class Restarts(metric_pb2_grpc.MetricServiceServicer):
    def __init__(self) -> None:
        # The controller's KUBECONFIG leads to its proxy, which keeps us to the budget.
        config.load_kube_config()
        self.pods = client.CoreV1Api()

    def Measure(self, request: metric.MeasureRequest, context: grpc.ServicerContext) -> metric.MeasureResponse:
        match json.loads(request.config_json):
            case {"selector": str(selector), **others} if not others:
                return self.count(request.namespace, selector, context.time_remaining())
            case _:
                return error("the config takes one key, selector")

    def count(self, namespace: str, selector: str, seconds: float) -> metric.MeasureResponse:
        try:
            pods = self.pods.list_namespaced_pod(namespace, label_selector=selector, _request_timeout=seconds).items
        except client.ApiException as refusal:
            return error(f"cannot list pods: {refusal.reason}")
        # No pods is not the same as no restarts.
        if not pods:
            return error(f"no pod matches {selector}")
        containers = [container for pod in pods if pod.status for container in pod.status.container_statuses or []]
        restarts = sum(container.restart_count for container in containers)
        return metric.MeasureResponse(value=str(restarts), metadata={"pods": str(len(pods))})


def error(message: str) -> metric.MeasureResponse:
    return metric.MeasureResponse(phase=metric.PHASE_ERROR, message=message)


def main() -> None:
    server = grpc.server(ThreadPoolExecutor(max_workers=16))
    session_pb2_grpc.add_SessionServiceServicer_to_server(Session(), server)
    metric_pb2_grpc.add_MetricServiceServicer_to_server(Restarts(), server)
    server.add_insecure_port("unix://" + os.environ["ROLLWEIR_PLUGIN_SOCKET"])
    server.start()
    # The controller holds the other end, which closes however it dies.
    sys.stdin.read()
    server.stop(grace=None)


if __name__ == "__main__":
    main()
