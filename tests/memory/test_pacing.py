import asyncio
import sys
import threading

from memoranda_memory.memories.pacing import TURN_CHARS, paced
from memoranda_memory.memories.screened import warmed_up
from memoranda_memory.screening import vocabulary


def test_the_event_loop_runs_while_a_long_text_is_worked_on():
    served, usual = threading.Event(), sys.getswitchinterval()

    async def work_and_serve():
        asyncio.get_running_loop().call_soon(served.set)
        return await paced(lambda _: served.wait(5), ["x" * (TURN_CHARS + 1)], len)

    assert asyncio.run(work_and_serve()) == [True]
    assert sys.getswitchinterval() == usual


def test_short_texts_give_way_only_when_they_add_up():
    served = threading.Event()

    async def work_and_serve():
        asyncio.get_running_loop().call_soon(served.set)
        return await paced(lambda _: served.is_set(), ["x" * (TURN_CHARS // 2)] * 3, len)

    assert asyncio.run(work_and_serve()) == [False, False, True]


def test_warming_up_builds_every_vocabulary():
    builders = [builder for builder in vars(vocabulary).values() if hasattr(builder, "cache_clear")]
    for builder in builders:
        builder.cache_clear()

    async def start():
        async with warmed_up():
            return {builder.cache_info().currsize for builder in builders}

    assert asyncio.run(start()) == {1}
