"""Small hand-made points for the tests of the stores."""

from uuid import UUID, uuid4

from memoranda_memory.index.documents import NUMBERS, Hits
from memoranda_memory.index.stores.store import Point, Selection, Terms, payload, point_id

DIMENSIONS = 4
EAST = [1.0, 0.0, 0.0, 0.0]
NORTH = [0.0, 1.0, 0.0, 0.0]
BETWEEN = [0.6, 0.8, 0.0, 0.0]
ADA, BEN, TEAM = (UUID(int=number) for number in (1, 2, 3))


def terms(*indices):
    return Terms(list(indices), [1.0] * len(indices))


def point(dense=EAST, words=(), *, memory=None, part=0, parts=1, audience=ADA, labels=(), time=0.0, features=b"f"):
    memory = memory or uuid4()
    fields = payload(
        memory,
        part,
        parts=parts,
        stamp=-(2**63) + 1,
        digest=2**63 - 1,
        audience=audience,
        labels=list(labels),
        numbers=dict.fromkeys(NUMBERS, time),
        features=features,
    )
    return Point(point_id(memory, part), dense, terms(*words), fields)


def seen_by(*audiences, labels=(), ranges=(), limit=100):
    return Selection([audience.hex for audience in audiences], labels, ranges, limit)


async def search(collection, selection, dense, words):
    return Hits(await collection.similar(selection, dense), await collection.matching(selection, words))


def memories(hits):
    return [hit.memory for hit in hits]
