"""Runs an evaluation: the memory service retrieves as the caller, and the results are scored here."""

from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from memoranda.v1.evals_pb2 import Evaluation, RunEvaluationRequest
from memoranda.v1.internal_pb2 import RetrieveForEvaluationRequest, RetrieveForEvaluationResponse
from memoranda_common.access.caller import Caller
from memoranda_common.fields import optional
from memoranda_common.rpc.channels import internal_metadata
from memoranda_evals.cases import Case, comparable_key, read_cases
from memoranda_evals.metrics import Scores, estimates, score, share

if TYPE_CHECKING:
    from memoranda.v1.internal_pb2_grpc import InternalMemoryServiceAsyncStub

DEFAULT_K, MAX_K = 10, 100
RETRIEVAL_SECONDS = 110  # within the route's own deadline


async def run_evaluation(
    memory: "InternalMemoryServiceAsyncStub", caller: Caller, request: RunEvaluationRequest
) -> Evaluation:
    cases = read_cases(request.cases)
    k = min(max(optional(request, "k", DEFAULT_K), 1), MAX_K)
    dataset_version = optional(request, "dataset_version")
    retrieval = RetrieveForEvaluationRequest(
        caller=caller.forward(),
        queries=[case.query for case in cases],
        k=k,
        named_ids={identifier for case in cases for identifier in case.named},
    )
    found = await memory.RetrieveForEvaluation(retrieval, metadata=internal_metadata(), timeout=RETRIEVAL_SECONDS)
    manifest = Evaluation.Manifest(
        comparable_key=comparable_key(cases, k, dataset_version, caller.subject),
        k=k,
        dataset_version=dataset_version,
        embedder=found.embedder,
        ranking=found.ranking,
    )
    return _report(cases, found, manifest)


def _report(cases: Sequence[Case], found: RetrieveForEvaluationResponse, manifest: Evaluation.Manifest) -> Evaluation:
    unreachable = set(found.unreachable_ids)
    results, scored = [], []
    for case, retrieval in zip(cases, found.retrievals, strict=True):
        scores = score(retrieval.memory_ids, case.expected, manifest.k) if case.expected else None
        results.append(_case_result(case, retrieval.memory_ids, scores, unreachable))
        scored += [scores] if scores else []
    pairs = list(zip(cases, results, strict=True))
    p50, p95, p99 = np.percentile([retrieval.latency_ms for retrieval in found.retrievals], [50, 95, 99])
    report = Evaluation(
        passed=not any(result.forbidden_hits for result in results),
        intervals=Evaluation.Intervals(),
        abstention_accuracy=share([not result.retrieved_ids for case, result in pairs if not case.expected]),
        forbidden_rate=share([bool(result.forbidden_hits) for case, result in pairs if case.forbidden]),
        stale_rate=share([bool(result.stale_hits) for case, result in pairs if case.stale]),
        zero_result_rate=fmean(not result.retrieved_ids for result in results),
        latency_ms=Evaluation.Latency(p50=p50, p95=p95, p99=p99),
        mean_context_tokens=fmean(retrieval.tokens for retrieval in found.retrievals),
        manifest=manifest,
        per_case=results,
    )
    for metric, (mean, low, high) in estimates(scored).items():
        setattr(report, metric, mean)
        getattr(report.intervals, metric).CopyFrom(Evaluation.Interval(low=low, high=high))
    return report


def _case_result(
    case: Case, retrieved: Sequence[str], scores: Scores | None, unreachable: set[str]
) -> Evaluation.CaseResult:
    result = Evaluation.CaseResult(
        query=case.query,
        retrieved_ids=retrieved,
        forbidden_hits=[memory for memory in retrieved if memory in case.forbidden],
        stale_hits=[memory for memory in retrieved if memory in case.stale],
        unreachable_ids=sorted(case.named & unreachable),
    )
    if scores:
        result.hit, result.recall = bool(scores.hit_rate), scores.recall_at_k
        result.reciprocal_rank, result.ndcg = scores.mrr, scores.ndcg_at_k
    return result
