from memoranda_memory.app import App, Feature
from memoranda_memory.transfer.exporting import export_memories
from memoranda_memory.transfer.importing import import_memories


def feature(app: App) -> Feature:
    return Feature(app.serve(ExportMemories=export_memories, ImportMemories=import_memories))
