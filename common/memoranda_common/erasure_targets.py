"""The targets of an erasure, to and from the three columns that both databases keep of them."""

from collections.abc import Iterable, Sequence

from memoranda.v1.ledger_pb2 import ErasureTarget


def targets_of(rows: Iterable[Sequence[str]]) -> list[ErasureTarget]:
    return [ErasureTarget(memory_id=m, workspace_id=w, audience=a) for m, w, a in rows]


def target_columns(targets: Sequence[ErasureTarget]) -> tuple[list[str], list[str], list[str]]:
    return [t.memory_id for t in targets], [t.workspace_id for t in targets], [t.audience for t in targets]
