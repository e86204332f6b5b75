"""The memories in the running for one query, as columns, and where they lie in their runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memoranda_memory.index.documents import Hit, Hits
from memoranda_memory.retrieval.question import Question
from memoranda_memory.retrieval.traits import TRAITS, speaker_code

Column = NDArray[Any]

REACH = 4  # the farthest that any signal looks along a run
_OFFSETS = np.arange(-REACH, REACH + 1)
# Similarities that lie closer together than this tell little, and are not stretched to the full scale.
_LEAST_SIMILARITY_SPAN = 0.25


class Candidates:
    """`dense` and `lexical` run from 0 to 1, and are 0 where that side did not find the memory."""

    def __init__(self, question: Question, hits: Hits, depth: int, floor: float) -> None:
        self.hits = list(hits.dense)
        places = {hit.memory.int: place for place, hit in enumerate(hits.dense)}
        bm25 = [0.0] * len(places)
        for hit in hits.lexical:
            if (place := places.get(hit.memory.int)) is None:
                self.hits.append(hit)
                bm25.append(hit.score)
            else:
                bm25[place] = hit.score
        self.similarities = [hit.score for hit in hits.dense]
        similarity = np.array(self.similarities + [-np.inf] * (len(bm25) - len(places)))
        self.dense = _scaled(similarity, hits.dense, depth, _LEAST_SIMILARITY_SPAN) * question.dense_trust
        self.lexical = _scaled(np.array(bm25), hits.lexical, depth, 0)
        self.shares_word = np.array(bm25, bool)
        self.traits = _traits(self.hits)
        self.matches = self.shares_word | (similarity >= floor) | (self.traits["fingerprint"] == question.fingerprint)
        if len(hits.lexical) == depth:  # the list was cut, and its speaker's name is a word of every entry
            self.matches |= spoken_by(question, self.traits).any(axis=1)

    def missing_neighbours(self, lenders: int) -> list[tuple[int, int]]:
        """The run and position of each entry that lies next to one of the best matches, and is no candidate yet."""
        runs, positions = self.traits["run"], self.traits["position"]
        entries = np.flatnonzero(self.matches & (runs != 0))
        if not entries.size:
            return []
        best = entries[np.argsort(-(self.dense + self.lexical)[entries], kind="stable")[:lenders]]
        places = list(zip(runs.tolist(), positions.tolist(), strict=True))
        wanted = {(places[lender][0], places[lender][1] + step) for lender in best.tolist() for step in (-1, 1)}
        return sorted(wanted.difference(places))

    def add(self, neighbours: Sequence[Hit]) -> None:
        self.hits += neighbours
        self.traits = _traits(self.hits)
        self.dense, self.lexical, self.shares_word, self.matches = (
            np.concatenate([column, np.zeros(len(neighbours), column.dtype)])
            for column in (self.dense, self.lexical, self.shares_word, self.matches)
        )


class Runs:
    """Lays the candidates out on one line, run after run, so that looking at a neighbour is an array look-up."""

    def __init__(self, traits: Column) -> None:
        count = len(traits)
        order = np.lexsort((traits["position"], traits["run"]))
        runs, positions = traits["run"][order], traits["position"][order].astype(int)
        opens_run = np.ones(count, bool)
        opens_run[1:] = (runs[1:] != runs[:-1]) | (runs[1:] == 0)  # a memory outside any run is a run of its own
        steps = np.full(count, REACH + 1)
        np.minimum(positions[1:] - positions[:-1], REACH + 1, out=steps[1:], where=~opens_run[1:])
        places = np.empty(count, int)
        places[order] = steps.cumsum()
        line = np.full(places.max() + REACH + 1, count)
        line[places] = np.arange(count)
        self._around = line[_OFFSETS[:, None] + places]
        self._order, self._starts = order, np.flatnonzero(opens_run)
        self._run_of = np.empty(count, int)
        self._run_of[order] = opens_run.cumsum() - 1

    def around(self, column: Column) -> Column:
        """Row `REACH + n` holds the value of the entry n places later, or 0 if that is no candidate."""
        return np.concatenate([column, np.zeros(1, column.dtype)])[self._around]

    def best_of_run(self, column: Column) -> Column:
        best: Column = np.maximum.reduceat(column[self._order], self._starts)[self._run_of]
        return best


def spoken_by(question: Question, traits: Column) -> Column:
    """A row for each candidate and a column for each of the query's terms: is that term its speaker's name?"""
    codes = np.array([speaker_code(code) for code in question.codes])
    named: Column = (traits["speaker"][:, :1] == codes) | (traits["speaker"][:, 1:] == codes)
    return named


def _traits(hits: Sequence[Hit]) -> Column:
    return np.frombuffer(b"".join([hit.features for hit in hits]), TRAITS)


def _scaled(scores: Column, side: Sequence[Hit], depth: int, least_span: float) -> Column:
    """The best hit is 1, and the last of a full list 0."""
    if not side:
        return np.zeros(len(scores))
    best, last = side[0].score, side[-1].score if len(side) == depth else 0
    span = max(best - last, least_span) or best or 1
    return np.maximum((scores - best) / span + 1, 0)
