from functools import partial

from memoranda.v1 import memory_pb2 as api
from memoranda.v1.resources_pb2 import Memory
from memoranda_memory.app import App, Feature
from memoranda_memory.memories import adding, reading, repeats, screened, updating


def feature(app: App) -> Feature:
    return Feature(
        app.serve(
            AddMemory=adding.add_memory,
            AddMemories=adding.add_memories,
            GetMemory=reading.get_memory,
            ListMemories=reading.list_memories,
            UpdateMemory=updating.update_memory,
        ),
        refills={
            Memory: partial(repeats.memory_again, app),
            api.AddMemoryResponse: partial(repeats.added_again, app),
            api.AddMemoriesResponse: partial(repeats.batch_again, app),
            api.ShareMemoryResponse: partial(repeats.unless_erased, app),
            api.ReviewMemoryResponse: partial(repeats.unless_erased, app),
        },
        resources=[screened.warmed_up],
    )
