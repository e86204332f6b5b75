import asyncio
import socket

import pytest

from memoranda_memory.extraction.llm import LlmError, LlmSettings, Said, ask_for_findings


def test_an_endpoint_that_never_answers_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        llm = LlmSettings(f"http://127.0.0.1:{silent.getsockname()[1]}", "small", llm_timeout_seconds=0.1)
        with pytest.raises(LlmError, match="Timeout") as raised:
            asyncio.run(ask_for_findings(llm, [Said(None, "2026-01-01", "Hello")]))
    assert raised.value.worth_retrying


def test_an_endpoint_needs_a_model():
    with pytest.raises(SystemExit, match="MEMORANDA_LLM_MODEL"):
        LlmSettings("http://127.0.0.1:1")
