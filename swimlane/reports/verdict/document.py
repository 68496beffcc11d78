"""What `analyze --json` prints: each figure that `Analysis` declares, and the sentences that go with them."""

from collections.abc import Callable
from functools import cache
from typing import Any, get_type_hints

from msgspec import Struct, defstruct

from swimlane.analysis.analysis import Analysis
from swimlane.reports.sections.ranks import ranks_document
from swimlane.reports.verdict.advice import AdviceJson, advice_json
from swimlane.reports.verdict.doubts import limitations
from swimlane.reports.verdict.kernels import KernelJson, kernel_json, kernels_to_tune
from swimlane.reports.verdict.prediction import WhatIfJson, what_if_json
from swimlane.reports.verdict.sentences import verdict


def _verdict(analysis: Analysis) -> list[str]:
    return list(map(str, verdict(analysis)))


def _limitations(analysis: Analysis) -> list[str]:
    return list(map(str, limitations(analysis)))


def _advice(analysis: Analysis) -> list[AdviceJson]:
    return list(map(advice_json, analysis.advice))


def _kernels(analysis: Analysis) -> list[KernelJson]:
    return list(map(kernel_json, analysis.kernels))


def _what_if(analysis: Analysis) -> WhatIfJson | None:
    return what_if_json(analysis.what_if, analysis.waiting.kernels) if analysis.what_if else None


# The keys that hold sentences. One that is also a figure takes that figure's place.
WORDED: dict[str, Callable[[Analysis], object]] = {
    "ranks": ranks_document,
    "verdict": _verdict,
    "limitations": _limitations,
    "kernels": _kernels,
    "kernels_to_tune": kernels_to_tune,
    "advice": _advice,
    "what_if": _what_if,
}


@cache
def document_type() -> type[Struct]:
    worded: dict[str, Any] = {key: get_type_hints(write)["return"] for key, write in WORDED.items()}
    return defstruct("Analysis", list((Analysis.figure_types() | worded).items()))


def analysis_document(analysis: Analysis) -> Struct:
    document = document_type()
    return document(*(value_of(key, analysis) for key in document.__struct_fields__))


def value_of(key: str, analysis: Analysis) -> Any:
    return WORDED[key](analysis) if key in WORDED else getattr(analysis, key)
