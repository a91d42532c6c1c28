"""Names, credentials, the environment, and what a process imports."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError, MissingKeyError, ModelError
from pr_verdict.models.chain import ModelChain, family
from pr_verdict.models.usage import Meter
from pr_verdict.settings import Settings
from standins.models import FAULTS, Fault, ModelServer, in_turn
from standins.models.server import VERTEX_TOKEN
from standins.models.wire import Raw
from tests.models.support import CLAUDE, HELIUM, LOCAL, MODELS, ask, only


def build(name, environ):
    settings = Settings.read({}, environ)
    return ModelChain([name], settings.models, settings.keys, Deadline(5), Meter())


@pytest.mark.parametrize(("provider", "model"), MODELS.items())
def test_a_missing_key_names_its_input_and_variable(provider, model):
    with pytest.raises(MissingKeyError, match=f"{provider}_api_key input or the {provider.upper()}_API_KEY"):
        build(model, {})


@pytest.mark.parametrize("name", ["mistral/large", "claude-sonnet-5-6", "llama3", "openai/", "gemini/x"])
def test_an_unknown_provider_is_refused(name):
    with pytest.raises(InputError, match="no known provider"):
        build(name, {"GEMINI_API_KEY": "key"})


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    with pytest.raises(InputError, match="pip install anthropic"):
        build(CLAUDE, {"ANTHROPIC_API_KEY": "key"})


def test_families():
    names = [HELIUM, CLAUDE, LOCAL, "openai/anthropic/claude-haiku-5-5", "gemma-4"]
    assert [family(name) for name in names] == ["gemini", "claude", "other", "claude", "other"]


def test_a_local_server_needs_no_key_and_keeps_slashes_in_names(server):
    assert ask(build("openai/Qwen/Qwen3:8b", server.env)).model == "openai/Qwen/Qwen3:8b"
    assert "authorization" not in server.calls[0].headers


def test_a_key_in_the_environment_is_not_consent(server, chain):
    server.respond = only(HELIUM, FAULTS["daily_quota"])
    with pytest.raises(ModelError):
        ask(chain(HELIUM))
    assert [call.model for call in server.calls] == [HELIUM]


@pytest.mark.parametrize("model", MODELS.values())
def test_ambient_variables_change_nothing(server, chain, monkeypatch, model):
    ask(chain(model))
    ambient = dict.fromkeys(["GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_ENTERPRISE"], "true")
    ambient |= dict.fromkeys(server.env, f"{server.url}/ambient")
    ambient |= dict.fromkeys([*server.keys, "GOOGLE_API_KEY", "ANTHROPIC_AUTH_TOKEN"], "ambient")
    ambient |= dict.fromkeys(["GOOGLE_CLOUD_PROJECT", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"], "ambient")
    ambient |= {"GOOGLE_GENAI_API_VERSION": "v9", "GOOGLE_GENAI_CLIENT_MODE": "replay"}
    ambient["ANTHROPIC_CUSTOM_HEADERS"] = "X-Gateway: ambient\nx-api-key: ambient"
    ambient["OPENAI_CUSTOM_HEADERS"] = "X-Gateway: ambient\nAuthorization: Bearer ambient"
    for name, value in ambient.items():
        monkeypatch.setenv(name, value)
    ask(chain(model))
    before, after = server.calls
    for call in server.calls:
        call.headers.pop("x-server-timeout", None)
    assert after == before


@pytest.mark.parametrize("model", MODELS.values())
def test_a_redirect_does_not_carry_the_key_elsewhere(server, chain, model):
    with ModelServer() as elsewhere:
        server.respond = lambda call: Fault(
            "moved", "dead", {call.provider: Raw(307, "", {"Location": elsewhere.url + call.path})}
        )
        with pytest.raises(ModelError, match="redirect"):
            ask(chain(model))
        assert elsewhere.calls == []


def test_warming_is_offline_and_safe_beside_calls(server):
    models = build(HELIUM, server.env | server.keys)
    with ThreadPoolExecutor(4) as pool:
        jobs = [pool.submit(models.warm), pool.submit(ask, models), pool.submit(models.warm)]
    assert [job.exception() for job in jobs] == [None] * 3
    assert (len(server.calls), server.other_requests) == (1, [])


def test_warming_leaves_its_error_for_the_call(chain, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    models = chain(HELIUM)
    with pytest.raises(ModelError, match="certificate variables"):
        ask(models)


@pytest.fixture
def workload_identity(server, monkeypatch, tmp_path):
    """A file of the kind that google-github-actions/auth writes, which names only the stand-in."""
    (tmp_path / "oidc").write_text("dummy-oidc-token")
    credentials = {
        "type": "external_account",
        "audience": "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/g",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": f"{server.url}/token",
        "credential_source": {"file": str(tmp_path / "oidc")},
    }
    path = tmp_path / "credentials.json"
    path.write_text(json.dumps(credentials))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(path))
    return path


def test_vertex_exchanges_the_identity_and_sends_no_key(server, chain, workload_identity, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "ambient")
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", "ambient")
    models = chain(HELIUM, vertex_project="acme")
    assert server.other_requests == []
    ask(models), ask(models)
    [(_, exchange)] = server.other_requests
    assert "dummy-oidc-token" in exchange
    assert {call.key for call in server.calls} == {VERTEX_TOKEN}
    assert server.calls[0].path.startswith(
        "/v1beta1/projects/acme/locations/global/publishers/google/models/"
    )


def test_credentials_alone_do_not_choose_vertex(server, chain, workload_identity):
    ask(chain(HELIUM))
    assert (server.calls[0].vertex, server.other_requests) == (False, [])


def test_vertex_without_credentials_says_how_to_get_them(server):
    settings = Settings.read({"vertex_project": "acme"}, server.env)
    with pytest.raises(ModelError, match=r"no Google Cloud credentials.*google-github-actions/auth"):
        ask(ModelChain([HELIUM], settings.models, settings.keys, Deadline(5), Meter()))


@pytest.mark.parametrize("content", ["", "[]", '{"type": "other"}', '{"type": "service_account"}'])
def test_vertex_with_an_unusable_file(chain, workload_identity, content):
    workload_identity.write_text(content)
    with pytest.raises(ModelError, match="GOOGLE_APPLICATION_CREDENTIALS is not a usable file"):
        ask(chain(HELIUM, vertex_project="acme"))


def test_vertex_with_a_refused_identity(server, chain, workload_identity):
    workload_identity.write_text(workload_identity.read_text().replace("/token", "/refused"))
    with pytest.raises(ModelError, match="Google refused the credentials"):
        ask(chain(HELIUM, vertex_project="acme"))
    assert (server.calls, len(server.other_requests)) == ([], 1)


DEFAULT_RUN = """
import os, sys
from pr_verdict.models.chain import Deadline, Meter, ModelChain
from pr_verdict.settings import Settings
from tests.models.support import ask

def loaded():
    return [name for name in ("google.genai", "httpx2", "anthropic", "openai") if name in sys.modules]

settings, deadline = Settings.read({}, os.environ), Deadline(2)
names = [*settings.models.model, "anthropic/claude", "openai/local"]
chain = ModelChain(names, settings.models, settings.keys, deadline, Meter())
print(loaded())
chain.warm()
deadline.__init__(1)
print(ask(chain).model, loaded())
"""


def test_a_run_imports_only_the_sdk_it_uses_and_exits_with_a_call_still_trickling(server):
    server.respond = in_turn(FAULTS["trickle"], [])
    output = subprocess.check_output(
        [sys.executable, "-c", DEFAULT_RUN],
        cwd=Path(__file__).parents[2],
        env=os.environ | server.env | server.keys,
        text=True,
        timeout=60,
    )
    assert output.splitlines() == ["[]", "gemini-3.8-flash ['google.genai', 'httpx2']"]
