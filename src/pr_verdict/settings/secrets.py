"""Where the run's own keys come from, and how they are kept out of what it writes."""

import re
from collections.abc import Iterable, Mapping

# Shorter values are placeholders for servers that need no key; masking them would garble code.
SHORTEST_SECRET = 12
OWN_KEY = "***"  # the mask for one of them

# The usual variables for each key, the one that wins first.
SECRET_VARIABLES = {
    "gemini_api_key": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "anthropic_api_key": ("ANTHROPIC_API_KEY",),
    "openai_api_key": ("OPENAI_API_KEY",),
    "github_token": ("GITHUB_TOKEN", "GH_TOKEN"),
}


def secrets_in(environ: Mapping[str, str]) -> list[str]:
    """Finds the keys in the environment, for when the settings themselves could not be read."""
    secrets = []
    for setting, usual in SECRET_VARIABLES.items():
        for variable in (*usual, f"INPUT_{setting.upper()}"):
            secrets += re.findall(rf"[^\s,\[\]\"']{{{SHORTEST_SECRET},}}", environ.get(variable, ""))
    return secrets


def mask(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, OWN_KEY)
    return text
