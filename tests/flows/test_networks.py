"""The Action behind a private CA, and behind a SOCKS proxy."""

import os
from pathlib import Path

import certifi
import pytest

from pr_verdict import network
from standins.github import GitHub, events
from standins.models import ModelServer
from standins.network import SocksProxy, private_ca
from standins.reviewer import Reviewer
from standins.world import ACTION, BUGGY, World


@pytest.fixture
def company(world, tmp_path):
    """A world whose servers have a private CA, and the path of its certificate."""
    certificate, tls = private_ca(tmp_path)
    with GitHub(world.repo, tls=tls) as github, ModelServer(Reviewer(), tls=tls) as models:
        yield World(github, models, tmp_path), str(certificate)


def review(world, **variables):
    job = world.job(events.pull_request(world.github.open_pull(BUGGY)))
    job.env |= variables
    log = job.run(*ACTION).stdout
    return job.outputs["verdict"], log


def test_one_variable_serves_the_api_git_and_the_models(company):
    world, certificate = company
    verdict, log = review(world, SSL_CERT_FILE=certificate)
    assert verdict == "changes_requested", log


@pytest.mark.parametrize(
    ("trusted", "failure"),
    [
        ([], "Could not read pull request"),
        (["REQUESTS_CA_BUNDLE"], "Could not fetch"),
        (["REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO"], "No model answered"),
    ],
)
def test_each_client_names_the_certificate(company, trusted, failure):
    world, certificate = company
    verdict, log = review(world, **dict.fromkeys(trusted, certificate))
    assert (verdict, failure in log, "SSL_CERT_FILE" in log, "token" in log) == ("error", True, True, False)


def test_the_public_cas_stay_trusted_and_a_clients_own_variable_wins(monkeypatch, tmp_path):
    certificate, _ = private_ca(tmp_path)
    variables = {"SSL_CERT_FILE": str(certificate), "GIT_SSL_CAINFO": "git.pem"}
    monkeypatch.setattr(os, "environ", dict(variables))
    with network.shared_settings():
        bundle = Path(os.environ["REQUESTS_CA_BUNDLE"])
        assert certificate.read_bytes() in bundle.read_bytes()
        assert Path(certifi.where()).read_bytes() in bundle.read_bytes()
        assert os.environ["GIT_SSL_CAINFO"] == "git.pem"
    assert (os.environ, bundle.exists()) == (variables, False)


@pytest.mark.parametrize(
    ("variable", "scheme"), [("ALL_PROXY", "socks5"), ("all_proxy", "socks"), ("HTTPS_PROXY", "socks5h")]
)
def test_everything_goes_through_a_socks_proxy(company, variable, scheme):
    world, certificate = company
    with SocksProxy() as proxy:
        verdict, log = review(world, SSL_CERT_FILE=certificate, **{variable: f"{scheme}://{proxy.address}"})
    assert verdict == "changes_requested", log
    assert set(proxy.ports) == {int(server.url.rpartition(":")[2]) for server in (world.github, world.models)}
