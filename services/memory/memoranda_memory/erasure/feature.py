from memoranda_common.workers import Worker
from memoranda_memory.app import App, Feature


def feature(app: App) -> Feature:
    async def stamp() -> None:
        await app.db.execute(
            "update memory.installation set reconciled_for = memory.incarnation()"
            " where reconciled_for is distinct from memory.incarnation()"
        )

    return Feature(workers=[Worker("reconciliation", stamp, 1)], checks=[stamp])
