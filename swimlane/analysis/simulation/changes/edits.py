"""An edit of the program in PyPTO's own spelling, at the places where its kernels are written if those are known."""

from collections.abc import Iterable

from msgspec import Struct

from swimlane.model.launch import Launch
from swimlane.model.names import kernels_named
from swimlane.model.source import Site, SourceLine, places_of
from swimlane.model.values import Text, Words, joined

_MOST_LISTED = 6  # names or places, so that a sentence stays readable


class Edit(Struct, frozen=True):
    words: Text
    source: list[SourceLine]


def edit_at(launch: Launch, families: list[str], template: str, *fields: object) -> Edit:
    """The template's first field is the calls that make these families' tasks."""
    sites = {family: sites_of(launch, family) for family in families}
    calls = [_call(family, own) for family, own in sites.items() if own]
    if unplaced := [family for family, own in sites.items() if not own]:
        calls.append(Text("the scope{} of {}", "s" * (len(unplaced) > 1), listed(unplaced, most=len(unplaced))))
    return Edit(
        Text(template, listed(calls, most=len(calls)), *fields),
        places_of(site for own in sites.values() for site in own),
    )


def sites_of(launch: Launch, family: str) -> list[Site]:
    return [site for kernel in kernels_named(family, launch.kernels.names) for site in launch.sites.get(kernel, ())]


def listed(items: Iterable[Words], most: int = _MOST_LISTED) -> Text:
    """`a, b and c`."""
    *first, last = items
    if len(first) >= most:
        first, last = first[: most - 1], f"{len(first) - most + 2} more"
    return joined(filter(None, [joined(first), last]), " and ")


def _call(family: str, sites: list[Site]) -> Text:
    form, *other_forms = {site.form for site in sites}
    call = f"{form}(...)" if form.startswith("pl.") and not other_forms else f"the scope of {family}"
    return Text("{} at {}", call, listed(map(str, places_of(sites))))
