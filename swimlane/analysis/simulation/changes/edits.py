"""An edit of the program in PyPTO's own spelling, at the places where its kernels are written if those are known."""

from msgspec import Struct

from swimlane.model.launch import Launch
from swimlane.model.names import kernels_named
from swimlane.model.source import Site, SourceLine, places_of, short_places
from swimlane.model.values import Text, listed


class Edit(Struct, frozen=True):
    words: Text
    source: list[SourceLine]


def edit_at(launch: Launch, families: list[str], template: str, *fields: object) -> Edit:
    """The template's first field is the calls that make these families' tasks."""
    placed = [family for family in families if sites_of(launch, family)]
    calls = [_call(launch, family) for family in placed]
    if unplaced := [family for family in families if family not in placed]:
        calls.append(Text("the scope{} of {}", "s" * (len(unplaced) > 1), listed(unplaced, most=None)))
    source = places_of(site for family in placed for site in sites_of(launch, family))
    return Edit(Text(template, listed(calls, most=None), *fields), source)


def sites_of(launch: Launch, family: str) -> list[Site]:
    return [site for kernel in kernels_named(family, launch.kernels.names) for site in launch.sites.get(kernel, ())]


def _call(launch: Launch, family: str) -> Text:
    form, *other_forms = {site.form for site in sites_of(launch, family)}
    call = f"{form}(...)" if form.startswith("pl.") and not other_forms else f"the scope of {family}"
    places = short_places(launch.sites)
    own = (places.get(kernel) for kernel in kernels_named(family, launch.kernels.names))
    return Text("{} at {}", call, listed(dict.fromkeys(filter(None, own))))
