from functools import partial

from memoranda_common.workers import Worker
from memoranda_memory.app import App, Feature
from memoranda_memory.derived import upkeep
from memoranda_memory.derived.profile import get_profile


def feature(app: App) -> Feature:
    app.withdrawals.append(upkeep.withdraw)
    return Feature(
        app.serve(GetProfile=get_profile),
        workers=[
            Worker("withdrawal of expired sources", partial(upkeep.withdraw_expired, app), 1),
            Worker("withdrawal of lapsed sources", partial(upkeep.withdraw_lapsed, app), 1),
        ],
    )
