"""Gemini, through google-genai."""

import re
from typing import Any, cast

import httpx2
from google import genai
from google.genai import errors, types
from google.genai.client import DebugConfig

from pr_verdict.models import failures, transport
from pr_verdict.models.failures import Failure, Kind
from pr_verdict.models.provider import Completion, Request, Tokens
from pr_verdict.models.usage import estimate_tokens
from pr_verdict.settings import ModelSettings

BASE_URL = "https://generativelanguage.googleapis.com"
# The SDK's default is v1, but nearly all that is known of the service in use is about v1beta.
API_VERSION = "v1beta"
# The SDK sends its timeout to the server, which refuses a shorter one. The caller keeps the real time.
SHORTEST_TIMEOUT_SECONDS = 10

CUT_OFF = {"MAX_TOKENS", "CONTINUATION"}
# The same prompt would end the same way again. Any other odd ending may be chance.
BLOCKED = {
    "SAFETY",
    "RECITATION",
    "LANGUAGE",
    "BLOCKLIST",
    "PROHIBITED_CONTENT",
    "SPII",
    "ESCALATION",
    "PUP_LIMITED_DISABLED",
    "MODEL_ARMOR",
}


class Gemini:
    def __init__(self, settings: ModelSettings, keys: tuple[str, ...]) -> None:
        options = http_options(settings.gemini_base_url or BASE_URL, API_VERSION)
        self._clients = {key: new_client(options, vertexai=False, api_key=key) for key in keys}

    def send(self, request: Request) -> Completion:
        return generate(self._clients[request.key], request, "gemini_api_key")


def http_options(url: str, api_version: str) -> types.HttpOptions:
    # Without a context in each of these places the SDK loads the certificate bundle for each.
    tls = httpx2.create_ssl_context()
    return types.HttpOptions(
        base_url=url,
        api_version=api_version,
        httpx_client=transport.http_client(tls),
        client_args={"verify": tls},
        async_client_args={"verify": tls, "ssl": tls},
    )


def new_client(options: types.HttpOptions, **access: Any) -> genai.Client:
    """Everything that the SDK would otherwise take from the environment is given."""
    # The SDK builds these on first use. Here that overlaps the fetch, and does not delay the call.
    for used in (types.GenerateContentConfig, types.UserContent, types.Part, types.GenerateContentResponse):
        used.model_rebuild()
    return genai.Client(http_options=options, debug_config=DebugConfig(client_mode=None), **access)


def generate(client: genai.Client, request: Request, key_name: str) -> Completion:
    level = types.ThinkingLevel(request.thinking) if request.thinking else None
    config = types.GenerateContentConfig(
        system_instruction=request.prompt.system or None,
        response_mime_type="application/json",
        response_json_schema=request.schema,
        thinking_config=types.ThinkingConfig(thinking_level=level) if level else None,
        # Left on, it resends and pays for the whole prompt without limit.
        automatic_continuation=False,
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        http_options=types.HttpOptions(timeout=round(max(SHORTEST_TIMEOUT_SECONDS, request.seconds) * 1000)),
    )
    try:
        response = client.models.generate_content(
            model=request.model, contents=request.prompt.user, config=config
        )
    except errors.APIError as error:
        raise _refusal(cast(httpx2.Response, error.response), request, key_name) from None
    except httpx2.RequestError as error:
        raise transport.from_exception(error) from None
    except transport.WRONG_SHAPE:
        raise failures.not_the_api() from None
    return Completion(
        response.text or "", response.model_version or request.model, _tokens(response), _ending(response)
    )


def _refusal(response: httpx2.Response, request: Request, key_name: str) -> Failure:
    failure = transport.from_response(response, key_name)
    allowance = re.search(r"input_token_count, limit: (\d+)", response.text)
    size = estimate_tokens(request.prompt.system + request.prompt.user)
    if failure.kind is Kind.RATE_LIMIT and allowance and size > int(allowance[1]):
        return failures.too_long(f"this key may send {allowance[1]} tokens a minute")
    return failure


def _tokens(response: types.GenerateContentResponse) -> Tokens | None:
    usage = response.usage_metadata
    if not usage or usage.prompt_token_count is None:
        return None
    output = (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
    return Tokens(usage.prompt_token_count, output, usage.cached_content_token_count or 0)


def _ending(response: types.GenerateContentResponse) -> Failure | None:
    if response.prompt_feedback and response.prompt_feedback.block_reason:
        return failures.blocked(response.prompt_feedback.block_reason.value)
    finish = response.candidates[0].finish_reason if response.candidates else None
    reason = finish.value if finish else "no finish reason"
    if reason in CUT_OFF:
        return failures.cut_off()
    if reason in BLOCKED:
        return failures.blocked(reason)
    return None if reason == "STOP" else failures.malformed(reason)
