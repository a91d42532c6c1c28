"""Which service a model's name stands for. An SDK is imported only when its service is first used."""

import importlib
import importlib.util
import threading
from dataclasses import dataclass, field

from pr_verdict.errors import InputError, MissingKeyError
from pr_verdict.models.failures import Failure, Kind
from pr_verdict.models.provider import Provider
from pr_verdict.settings import Keys, ModelSettings
from pr_verdict.settings.secrets import SECRET_VARIABLES

EXTRAS = ("anthropic", "openai")
NO_KEY = ("",)


@dataclass(eq=False)
class Service:
    adapter: str  # "module.Class" in this package
    settings: ModelSettings
    keys: tuple[str, ...] = field(repr=False)
    seller: str  # whose price list applies: an id in genai-prices, or a server's address
    prefix: str = ""
    wraps_array: bool = True
    takes_bounds: bool = True
    has_largest_window: bool = False
    _provider: Provider | None = None
    _loading: threading.Lock = field(default_factory=threading.Lock)

    def provider(self) -> Provider:
        with self._loading:
            self._provider = self._provider or self._load()
            return self._provider

    def _load(self) -> Provider:
        from httpx2 import InvalidURL

        module, _, name = self.adapter.partition(".")
        try:
            adapter = getattr(importlib.import_module(f"{__package__}.{module}"), name)
            provider: Provider = adapter(self.settings, self.keys)
        except (ImportError, OSError, ValueError, InvalidURL) as error:
            cure = "Check the base URL, and the proxy and certificate variables"
            raise Failure(Kind.MODEL, "its client could not start", cure, str(error)) from None
        return provider


def provider_of(name: str) -> str:
    """A bare "llama3" is refused: whoever forgot its prefix did not mean the code to go to Google."""
    prefix, slash, rest = name.partition("/")
    if not slash and name.startswith(("gemini", "gemma")):
        return "gemini"
    if prefix in EXTRAS and rest:
        return prefix
    raise InputError(f"{name!r} names no known provider. Write gemini-NAME, anthropic/NAME or openai/NAME.")


def service_for(name: str, settings: ModelSettings, keys: Keys) -> Service:
    """Raises `InputError` if the model cannot be called with these settings."""
    provider = provider_of(name)
    if provider in EXTRAS and importlib.util.find_spec(provider) is None:
        raise InputError(f"{name} needs the {provider} package. Install it: pip install {provider}")
    service = {"gemini": _google, "anthropic": _anthropic, "openai": _openai}[provider](settings, keys)
    if not service.keys:
        setting = f"{provider}_api_key"
        where = " (get one at https://aistudio.google.com/apikey)" if provider == "gemini" else ""
        cure = f"Set the {setting} input or the {SECRET_VARIABLES[setting][0]} variable{where}"
        raise MissingKeyError(f"{name} needs a key. {cure}.")
    return service


def _google(settings: ModelSettings, keys: Keys) -> Service:
    adapter, own = "gemini.Gemini", tuple(dict.fromkeys(keys.gemini_api_key))
    if settings.vertex_project:
        adapter, own = "vertex.Vertex", NO_KEY
    return Service(adapter, settings, own, "google", wraps_array=False, has_largest_window=True)


def _anthropic(settings: ModelSettings, keys: Keys) -> Service:
    own = (keys.anthropic_api_key,) if keys.anthropic_api_key else ()
    return Service("claude.Claude", settings, own, "anthropic", "anthropic/", takes_bounds=False)


def _openai(settings: ModelSettings, keys: Keys) -> Service:
    own = (keys.openai_api_key,) if keys.openai_api_key or settings.openai_base_url else ()
    seller = settings.openai_base_url or "openai"
    return Service("openai_compatible.OpenAI", settings, own, seller, "openai/")
