from functools import partial

from memoranda_common.workers import Worker
from memoranda_memory.app import App, Feature
from memoranda_memory.extraction.job import extract_next
from memoranda_memory.extraction.llm import configured_llm

CONCURRENT_REQUESTS = 2


def feature(app: App) -> Feature:
    llm = configured_llm()
    count = CONCURRENT_REQUESTS if llm.llm_url else 0
    return Feature(workers=[Worker("extraction", partial(extract_next, app, llm), 1) for _ in range(count)])
