import os
import socket

import pytest
from hypothesis import HealthCheck, settings

from pr_verdict.github import client
from standins.github import GitHub
from standins.models import ModelServer
from standins.observer import Observer
from standins.repos import Repo
from standins.reviewer import Reviewer
from standins.world import BASE_FILES, World

# Seeded, so that a failure repeats.
settings.register_profile("seeded", deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture
def loopback_only(monkeypatch):
    """A test that reaches for any other host is stopped, and fails."""
    resolve, strays = socket.getaddrinfo, []

    def checked(host, *arguments, **options):
        if host != "127.0.0.1":
            strays.append(host)
            raise socket.gaierror(f"{host} is not a stand-in")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", checked)
    monkeypatch.delenv("GOOGLE_APPLICATION_CREDENTIALS", raising=False)
    # The stand-ins have no certificate, and loading the bundle for each client would double the run time.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", os.devnull)
    monkeypatch.setattr(client, "FIRST_WAIT", 0.005)
    yield
    assert not strays


@pytest.fixture
def world(tmp_path, loopback_only):
    repo = Repo(tmp_path / "origin")
    repo.commit(BASE_FILES, "Start the project")
    with GitHub(repo, actions_may_approve=True) as github, ModelServer(Reviewer(), delay=0.001) as models:
        yield World(github, models, tmp_path)
    assert not models.crashes


@pytest.fixture
def observed(world):
    """The world, with a model that reports a bug whenever its prompt shows one."""
    world.models.respond = Observer()
    return world
