"""Gemini on Vertex, with the credentials in a file."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from google.auth import exceptions, identity_pool
from google.auth.credentials import Credentials
from google.oauth2 import credentials as user_account
from google.oauth2 import service_account

from pr_verdict.models import failures, gemini
from pr_verdict.models.failures import Failure, Kind
from pr_verdict.models.provider import Completion, Request
from pr_verdict.settings import ModelSettings

BASE_URL = "https://aiplatform.googleapis.com"
API_VERSION = "v1beta1"
LOCATION = "global"
SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
VARIABLE = "GOOGLE_APPLICATION_CREDENTIALS"
SIGN_IN = f"Run google-github-actions/auth first, or point {VARIABLE} at a credentials file"

# By the file's "type". Google's default search is not used, since it ends at a metadata address.
LOADERS: dict[str, Callable[..., Credentials]] = {
    "external_account": identity_pool.Credentials.from_info,
    "service_account": service_account.Credentials.from_service_account_info,
    "authorized_user": user_account.Credentials.from_authorized_user_info,
}


class Vertex:
    def __init__(self, settings: ModelSettings, keys: tuple[str, ...]) -> None:
        self._client = gemini.new_client(
            gemini.http_options(settings.vertex_base_url or BASE_URL, API_VERSION),
            vertexai=True,
            project=settings.vertex_project,
            location=LOCATION,
            credentials=_credentials(),
        )

    def send(self, request: Request) -> Completion:
        try:
            return gemini.generate(self._client, request, "the identity in vertex_project")
        except exceptions.TransportError as error:
            raise failures.unreachable(str(error)) from None
        except exceptions.GoogleAuthError as error:
            kind = Kind.TRANSIENT if error.retryable else Kind.KEY
            detail = str(error.args[0]) if error.args else ""
            raise Failure(kind, "Google refused the credentials", SIGN_IN, detail) from None


def _credentials() -> Credentials:
    if not (path := os.environ.get(VARIABLE)):
        raise Failure(Kind.KEY, "no Google Cloud credentials", SIGN_IN)
    try:
        info = json.loads(Path(path).read_bytes())
        return LOADERS[info["type"]](info, scopes=SCOPES)
    except (OSError, ValueError, LookupError, TypeError, exceptions.GoogleAuthError) as error:
        # Only the error's name is shown: its words, or the variable itself, may hold the secret.
        raise Failure(Kind.KEY, f"{VARIABLE} is not a usable file", SIGN_IN, type(error).__name__) from None
