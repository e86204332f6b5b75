from functools import partial

from memoranda.v1.learning_pb2 import Run
from memoranda_memory.app import App, Feature
from memoranda_memory.runs.lifecycle import close_run, get_run, open_run, run_again
from memoranda_memory.runs.promotion import promote_entry


def feature(app: App) -> Feature:
    return Feature(
        app.serve(OpenRun=open_run, GetRun=get_run, CloseRun=close_run, PromoteEntry=promote_entry),
        refills={Run: partial(run_again, app)},
    )
