"""The trust formula. `docs/governance.md` states it for users."""

from datetime import datetime

from memoranda.v1.memory_pb2 import Explanation, MemoryUsage, Trust
from memoranda_common.fields import optional_time
from memoranda_memory.memories.record import Memory

HALF_LIFE_DAYS = 365
_AUTHORITY_OF_TYPE = {
    "correction": 1.0,
    "decision": 0.9,
    "convention": 0.9,
    "fact": 0.8,
    "preference": 0.8,
    "message": 0.5,
}
_AUTHORITY_OF_DERIVED = 0.6
_MACHINE_MADE = 0.75


def trust_in(memory: Memory, known: Explanation, now: datetime) -> Trust:
    """Uses only what the caller is shown in `known`, so a score tells nothing of hidden memories."""
    supports = sum(not link.redacted for link in known.lineage.derived_from)
    supports += bool(known.evidence.source_ref) + bool(known.evidence.episode_id)
    evidence = 1 - 0.6 * 0.5**supports
    freshness = _freshness(memory, known, now)
    utility = _utility(known.usage)
    risk = 1 - 0.5 ** len(known.contradictions)
    authority = _AUTHORITY_OF_TYPE.get(memory.type, _AUTHORITY_OF_DERIVED)
    if memory.extraction in ("llm", "consolidation"):
        authority *= _MACHINE_MADE
    merit = 0.3 * memory.confidence + 0.2 * evidence + 0.2 * freshness + 0.15 * utility + 0.15 * authority
    return Trust(
        composite=round(merit * (1 - risk / 2), 4) if memory.state == "active" else 0,
        confidence=memory.confidence,
        evidence=round(evidence, 4),
        freshness=round(freshness, 4),
        utility=round(utility, 4),
        contradiction_risk=round(risk, 4),
        source_authority=round(authority, 4),
    )


def _freshness(memory: Memory, known: Explanation, now: datetime) -> float:
    if memory.superseded_by or (memory.valid_to and memory.valid_to <= now):
        return 0.0
    affirmed = [
        optional_time(entry, "created_at") or memory.valid_from
        for entry in known.history
        if entry.action == "UPDATE" or (entry.action == "FLAG" and not entry.new_value)
    ]
    age_days = max(0.0, (now - max([memory.valid_from, *affirmed])).total_seconds() / 86400)
    return float(0.5 ** (age_days / HALF_LIFE_DAYS)) * (0.5 if memory.review_state else 1)


def _utility(usage: MemoryUsage) -> float:
    outcomes = list(usage.recent_outcomes)
    helped, did_not = usage.used + outcomes.count("success"), usage.ignored + outcomes.count("failure")
    return (helped + 1) / (helped + did_not + 2)
