"""qdrant-client's local mode behind Qdrant's gRPC API on loopback, so that tests cover the wire and can cut it."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import grpc
from qdrant_client import QdrantClient
from qdrant_client import grpc as api
from qdrant_client.conversions.conversion import GrpcToRest, RestToGrpc

from tests.support.stack import free_port

DONE = api.PointsOperationResponse(result=api.UpdateResult(status=api.UpdateStatus.Completed))


def _given(request, field, convert):
    return convert(getattr(request, field)) if request.HasField(field) else None


class _Collections(api.CollectionsServicer):
    def __init__(self, local):
        self.local = local

    def CollectionExists(self, request, context):
        return api.CollectionExistsResponse(result={"exists": self.local.collection_exists(request.collection_name)})

    def Create(self, request, context):
        self.local.create_collection(
            request.collection_name,
            GrpcToRest.convert_vectors_config(request.vectors_config),
            GrpcToRest.convert_sparse_vector_config(request.sparse_vectors_config),
        )
        return api.CollectionOperationResponse(result=True)

    def Get(self, request, context):
        info = self.local.get_collection(request.collection_name)
        return api.GetCollectionInfoResponse(result=RestToGrpc.convert_collection_info(info))

    def List(self, request, context):
        names = [{"name": collection.name} for collection in self.local.get_collections().collections]
        return api.ListCollectionsResponse(collections=names)

    def Delete(self, request, context):
        return api.CollectionOperationResponse(result=self.local.delete_collection(request.collection_name))


class _Points(api.PointsServicer):
    def __init__(self, local):
        self.local = local

    def CreateFieldIndex(self, request, context):
        return DONE

    def Upsert(self, request, context):
        self.local.upsert(request.collection_name, [GrpcToRest.convert_point_struct(one) for one in request.points])
        return DONE

    def Delete(self, request, context):
        self.local.delete(request.collection_name, GrpcToRest.convert_points_selector(request.points))
        return DONE

    def Get(self, request, context):
        records = self.local.retrieve(request.collection_name, [point.uuid for point in request.ids])
        return api.GetResponse(result=map(RestToGrpc.convert_record, records))

    def Count(self, request, context):
        counted = self.local.count(request.collection_name, GrpcToRest.convert_filter(request.filter))
        return api.CountResponse(result={"count": counted.count})

    def Scroll(self, request, context):
        given = partial(_given, request)
        records, offset = self.local.scroll(
            request.collection_name,
            given("filter", GrpcToRest.convert_filter),
            request.limit,
            offset=given("offset", GrpcToRest.convert_point_id),
            with_payload=given("with_payload", GrpcToRest.convert_with_payload_selector),
            with_vectors=given("with_vectors", GrpcToRest.convert_with_vectors_selector),
        )
        following = offset and RestToGrpc.convert_extended_point_id(offset)
        return api.ScrollResponse(result=map(RestToGrpc.convert_record, records), next_page_offset=following)

    def QueryBatch(self, request, context):
        queries = [GrpcToRest.convert_query_points(query) for query in request.query_points]
        with warnings.catch_warnings(action="ignore"):  # that local mode has no graph to tune
            replies = self.local.query_batch_points(request.collection_name, queries)
        results = [api.BatchResult(result=map(RestToGrpc.convert_scored_point, reply.points)) for reply in replies]
        return api.QueryBatchResponse(result=results)


class LocalQdrant:
    """It keeps its port and its points across a stop. `settings` points a memory service at it."""

    url = "http://127.0.0.1"

    def __init__(self):
        self.local = QdrantClient(":memory:")
        self.port = free_port()

    @property
    def settings(self):
        return {"MEMORANDA_QDRANT_URL": self.url, "MEMORANDA_QDRANT_GRPC_PORT": str(self.port)}

    def start(self):
        self._server = grpc.server(ThreadPoolExecutor(1))
        api.add_CollectionsServicer_to_server(_Collections(self.local), self._server)
        api.add_PointsServicer_to_server(_Points(self.local), self._server)
        self._server.add_insecure_port(f"127.0.0.1:{self.port}")
        self._server.start()
        return self

    def stop(self):
        self._server.stop(None).wait()

    def wipe(self):
        for collection in self.local.get_collections().collections:
            self.local.delete_collection(collection.name)
