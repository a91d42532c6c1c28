import pytest

from pr_verdict.deadline import Deadline
from pr_verdict.models.chain import ModelChain
from pr_verdict.models.usage import Meter
from pr_verdict.settings import Settings
from standins.models import ModelServer


@pytest.fixture
def server(loopback_only):
    with ModelServer(delay=0.001) as standin:
        yield standin


@pytest.fixture
def meter():
    return Meter()


@pytest.fixture
def chain(server, meter):
    """Builds a warm chain, whose `seconds` start once the SDKs are loaded."""

    def build(*names, seconds=5, meter=meter, **given):
        settings = Settings.read(given, server.env | server.keys)
        deadline = Deadline(seconds)
        for name in names[1:]:
            ModelChain([name], settings.models, settings.keys, deadline, meter).warm()
        built = ModelChain(names, settings.models, settings.keys, deadline, meter)
        built.warm()
        deadline.__init__(seconds)
        return built

    return build
