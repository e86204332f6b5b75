from memoranda_memory.app import App, Feature
from memoranda_memory.erasure import applying, expiry, planning, tombstones
from memoranda_memory.erasure.following import Follower


def feature(app: App) -> Feature:
    follower = Follower(app)
    return Feature(
        app.serve(
            PlanErasure=planning.plan_erasure,
            PlanExpiry=expiry.plan_expiry,
            ApplyErasure=applying.apply_erasure,
            GetTombstone=tombstones.get_tombstone,
        ),
        resources=[follower.running],
        checks=[follower.check],
    )
