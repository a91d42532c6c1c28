"""A named model, and what the run has learnt about it."""

from collections.abc import Sequence
from dataclasses import dataclass

from pr_verdict.models.keyring import Keyring
from pr_verdict.models.services import Service, provider_of, service_for
from pr_verdict.settings import Keys, ModelSettings

# A model that thinks at all takes low, medium and high. One that refuses those is sent no level.
NEAREST_THINKING = {"minimal": "low", "xhigh": "high"}


@dataclass(eq=False)
class Route:
    name: str  # as the user wrote it
    service: Service
    keyring: Keyring
    thinking: str | None
    struggling: bool = False  # it hung, or stayed overloaded or limited, so later calls try it last

    @property
    def model(self) -> str:
        return self.name.removeprefix(self.service.prefix)

    def refused_thinking(self, level: str | None) -> bool:
        """Moves to the nearest level. False when there is nothing left to change."""
        if level is not None and self.thinking == level:
            self.thinking = NEAREST_THINKING.get(level)
        return level is not None


def routes_for(names: Sequence[str], settings: ModelSettings, keys: Keys) -> list[Route]:
    """Models of one provider share its client and its keys."""
    routes: dict[str, Route] = {}
    for provider in dict.fromkeys(map(provider_of, names)):
        own = [name for name in names if provider_of(name) == provider]
        service = service_for(own[0], settings, keys)
        keyring = Keyring(service.keys, [name.removeprefix(service.prefix) for name in own])
        routes |= {name: Route(name, service, keyring, settings.thinking) for name in own}
    return [routes[name] for name in dict.fromkeys(names)]
