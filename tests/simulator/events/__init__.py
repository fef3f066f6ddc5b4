"""What happens to a site. An event changes it, and yields what each fetch gives meanwhile.

Every event is fair: a careful person who compares its page with the last good one can tell that
something is off, or what the right records are.
"""

from tests.simulator.events import changes, damage, ordinary, outages
from tests.simulator.events.event import Event

ORDINARY = ordinary.EVENTS
RARE = (*changes.EVENTS, *damage.EVENTS, *outages.EVENTS)
EVENTS = {event.name: event for event in (*ORDINARY, *RARE)}

__all__ = ["EVENTS", "ORDINARY", "RARE", "Event"]
