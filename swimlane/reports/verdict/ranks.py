"""What the verdict on one rank says of the others: who is late, and what waiting for them hides."""

from collections.abc import Iterable, Iterator, Sequence

from swimlane.analysis.ranks.late_causes import LateCause
from swimlane.analysis.ranks.lateness import Lateness
from swimlane.analysis.ranks.waiting import UnmeasuredWait, Wait, Waiting
from swimlane.model.values import Count, Option, Share, Text, Time, joined, listed

_MOST_NAMED = 3  # of the ranks that take turns, or of the collectives, in one sentence


def among_ranks(
    own: Iterable[Text],
    waiting: Waiting,
    causes: Sequence[LateCause],
    hidden: Wait | UnmeasuredWait | None,
    has_ledger: bool,
) -> list[Text]:
    """`own` is the verdict on the rank alone, which is left out if a wait has `hidden` its limit."""
    lateness = list(_lateness(waiting.lateness, () if waiting.is_window else causes)) if waiting.lateness else []
    if isinstance(hidden, Wait):
        return [_own_wait(hidden, names_kernels=not lateness), *lateness, _remedy(hidden)]
    sentences = [*lateness, *([_unmeasured_wait(hidden)] if hidden else own)]
    if waiting.lacks_peers:
        remedy = Text("To measure that, analyse the folder that holds all ranks.")
        sentences.append(remedy if hidden else _may_be_waiting(waiting.unmeasured) + remedy)
    if has_ledger and not hidden and waiting.own and waiting.own.is_notable:
        sentences.append(_own_wait(waiting.own) + " The figures above include that wait.")
    return sentences


def spent_on(cause: LateCause) -> str:
    if cause.kernel is None:
        return "a later start"
    if extra := cause.extra:
        others = f" and of {Count(len(extra.kernels) - 1, 'other kernel')}" if len(extra.kernels) > 1 else ""
        more = Count(extra.tasks - extra.usual, "extra task")
        return f"{more} of {cause.kernel}{others} ({extra.tasks:,} against {extra.usual:,})"
    return f"waits before {cause.kernel}" if cause.kind == "wait" else cause.kernel


def _lateness(lateness: Lateness, causes: Sequence[LateCause]) -> Iterator[Text]:
    if lateness.late:
        yield _late_rank(lateness, lateness.late, causes)
    elif lateness.awaited:
        yield _taking_turns(lateness)
    elif rank := lateness.early:
        time = Time(lateness.waited[rank] / 1000)
        yield Text(
            "No single rank is late, but {} is early: it waits {}{}{}.", rank, time, _over(lateness), _in(lateness)
        )


def _late_rank(lateness: Lateness, rank: str, causes: Sequence[LateCause]) -> Text:
    time = Time(lateness.awaited[rank] / 1000)
    others = [other for other in lateness.waited if other != rank]
    if lateness.collectives:
        who = f"{others[0]} waits" if len(others) == 1 else "the others wait"
        if len({lateness.waited[other] for other in others}) > 1:
            who += " a median of"
        sentence = Text("{} is late: {} {}{} for it{}.", rank, who, time, _over(lateness), _in(lateness))
    else:
        sentence = Text("{} is late: it ends {}{} after the others.", rank, time, _over(lateness))
    if causes:
        losses = (Text("{} to {}", Time(cause.excess_us), spent_on(cause)) for cause in causes)
        sentence += Text(" It loses {}.", joined(losses, " and "))
    if lateness.close_behind:
        sentence += Text(" Almost as late: {}.", joined(lateness.close_behind))
    return sentence


def _taking_turns(lateness: Lateness) -> Text:
    waits = [Text("{} for {}", Time(time / 1000), rank) for rank, time in lateness.awaited.items()]
    if unnamed := waits[_MOST_NAMED:]:
        waits[_MOST_NAMED:] = [Text("and for {:,} more", len(unnamed))]
    if not lateness.collectives:
        return Text("The ranks take turns at ending last{}.", _over(lateness))
    return Text(
        "The ranks take turns at being late{}: the others wait {}{}.", _in(lateness), joined(waits), _over(lateness)
    )


def _own_wait(wait: Wait, *, names_kernels: bool = True) -> Text:
    return Text(
        "{rank} waits {time} of {length} ({share}) for other ranks{where}.",
        length=Time(wait.out_of_ns / 1000),
        rank=wait.rank,
        time=Time(wait.time_ns / 1000),
        share=Share(wait.time_ns / wait.out_of_ns),
        where=_in(wait.lateness) if names_kernels else "",
    )


def _remedy(wait: Wait) -> Text:
    awaited, waited = wait.lateness.awaited, wait.lateness.waited
    if wait.rank in awaited:
        return Text(
            "The others also wait {} for {}, so its own work matters too. "
            "To see what limits it, choose a stretch in which it does not wait, with {}, or {} and {}.",
            Time(awaited[wait.rank] / 1000),
            wait.rank,
            Option("layer"),
            Option("from_time"),
            Option("to_time"),
        )
    last = next(iter(awaited), None) or min(waited, key=waited.__getitem__)
    return Text(
        "Nothing on {} can shorten that wait: look at a rank that it waits for, with {}.",
        wait.rank,
        Option("rank", last),
    )


def _unmeasured_wait(wait: UnmeasuredWait) -> Text:
    return Text(
        "Of {}, the critical path spends {} in {}. "
        "This capture cannot tell how much of that is waiting for other ranks, and so what the limit is.",
        Time(wait.out_of_us),
        Time(wait.time_us),
        joined(wait.kernels),
    )


def _may_be_waiting(kernels: Iterable[str]) -> Text:
    return Text("The time in {} gets no advice, since it may be waiting for other ranks. ", _named(sorted(kernels)))


def _over(lateness: Lateness) -> str:
    return f" over {lateness.launches:,} launches" if lateness.launches > 1 else ""


def _in(lateness: Lateness) -> str:
    if not lateness.collectives:
        return ""
    names = [each.kernel for each in lateness.collectives if each.wait_us] or [lateness.collectives[0].kernel]
    return f" in {_named(names)}"


def _named(collectives: list[str]) -> str:
    names = collectives if len(collectives) <= _MOST_NAMED else [collectives[0], "other collectives"]
    return str(listed(names))
