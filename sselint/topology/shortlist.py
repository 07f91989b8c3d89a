"""Which of the many routes that lead to a program may take one of its paths, without a look at each."""

from collections.abc import Sequence

from sselint.model import Request
from sselint.model.index import grouped
from sselint.topology.inference import Option
from sselint.topology.walk import Walk

# Up to here, trying each route is as quick.
_FEW = 8


class Shortlist:
    """A program can have thousands of routes and of streams, as on Vercel, where each stream is a route."""

    def __init__(self, walk: Walk, options: Sequence[Option]) -> None:
        self._walk, self._options = walk, options
        legs = [option.leg for option in options]
        keeping = (place for place, leg in enumerate(legs) if leg.at.proxy.keeps_path(leg.forward))
        sites = grouped(((legs[place].at, legs[place].forward.request.host), place) for place in keeping)
        large = {site: places for site, places in sites.items() if len(places) > _FEW}
        self._by_site = {site: grouped((legs[one].forward.hop, one) for one in own) for site, own in large.items()}
        self._others = set(range(len(options))).difference(*large.values())

    def of(self, request: Request) -> list[Option]:
        """At least those that pass a request on with this path, in their order."""
        places = set(self._others)
        for (at, host), by_hop in self._by_site.items():
            for leg in self._walk.taking(at, request._replace(host=host)):
                places.update(by_hop.get(leg.forward.hop, ()))
        return [self._options[place] for place in sorted(places)]
