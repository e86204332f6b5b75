from functools import partial

from memoranda_common import settings
from memoranda_common.workers import Worker
from memoranda_memory.app import App, Feature
from memoranda_memory.consolidation.contradictions import dismiss_contradiction, list_contradictions
from memoranda_memory.consolidation.passes import Schedule, consolidate, consolidate_due


def feature(app: App) -> Feature:
    schedule = settings.load(Schedule)
    return Feature(
        app.serve(
            Consolidate=consolidate, ListContradictions=list_contradictions, DismissContradiction=dismiss_contradiction
        ),
        workers=[
            Worker("consolidation", partial(consolidate_due, app, schedule), schedule.consolidation_interval_seconds)
        ],
    )
