"""A search's filters, as one set of conditions that the index applies and each row is checked against again."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from memoranda.v1.learning_pb2 import GetContextRequest
from memoranda.v1.memory_pb2 import SearchMemoriesRequest
from memoranda.v1.resources_pb2 import MemoryType
from memoranda_common.enums import label
from memoranda_common.fields import optional, optional_time
from memoranda_memory.index.documents import Range
from memoranda_memory.memories.record import Memory
from memoranda_memory.retrieval.facets import labels, labels_of, microseconds, numbers_of, type_label


class Filters(NamedTuple):
    labels: Sequence[Sequence[str]]
    """A memory needs one label of every group."""
    ranges: Sequence[Range]

    @staticmethod
    def of(request: SearchMemoriesRequest | GetContextRequest) -> "Filters":
        """For context, `runId` names the run that it is delivered to, and is no filter."""
        run_id = optional(request, "run_id") if isinstance(request, SearchMemoriesRequest) else None
        entities = [request.entity] if request.HasField("entity") else []
        groups = [[each] for each in labels(request.tags, optional(request, "metadata"), run_id, entities)]
        if request.types:
            groups.append([type_label(label(MemoryType, memory_type)) for memory_type in request.types])
        since, until, as_of = (_instant(request, field) for field in ("since", "until", "as_of"))
        ranges = _validity(as_of, request.include_superseded)
        if since is not None or until is not None:
            ranges.append(Range("time", gte=since, lt=until))
        return Filters(groups, ranges)

    @staticmethod
    def current() -> "Filters":
        """What a search with no filter applies."""
        return Filters((), _validity(None, include_superseded=False))

    def admit(self, memory: Memory) -> bool:
        numbers = numbers_of(memory)
        if not all(_within(numbers[bounds.number], bounds) for bounds in self.ranges):
            return False
        held = set(labels_of(memory)) if self.labels else set()
        return not any(held.isdisjoint(group) for group in self.labels)


def _validity(as_of: int | None, include_superseded: bool) -> list[Range]:
    now = microseconds(datetime.now(UTC))
    if as_of is not None:
        return [Range("expires", gt=now), Range("valid_from", lte=as_of), Range("valid_to", gt=as_of)]
    return [Range("expires" if include_superseded else "current_until", gt=now)]


def _instant(request: SearchMemoriesRequest | GetContextRequest, field: str) -> int | None:
    time = optional_time(request, field)
    return microseconds(time) if time else None


def _within(number: float, bounds: Range) -> bool:
    return (
        (bounds.gt is None or number > bounds.gt)
        and (bounds.gte is None or number >= bounds.gte)
        and (bounds.lt is None or number < bounds.lt)
        and (bounds.lte is None or number <= bounds.lte)
    )
