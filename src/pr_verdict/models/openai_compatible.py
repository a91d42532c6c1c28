"""OpenAI, or any server with its chat API, through the openai extra."""

from typing import Any

import openai
from openai.types.chat import ChatCompletion

from pr_verdict.models import failures, transport
from pr_verdict.models.failures import Failure
from pr_verdict.models.provider import Completion, Request, Tokens
from pr_verdict.settings import ModelSettings

BASE_URL = "https://api.openai.com/v1"
# Ollama drops what does not fit its window and answers as if it had read it all. A prompt has at
# least a token a word, and code averages far fewer characters a token than this.
MOST_CHARACTERS_A_TOKEN = 6


class OpenAI:
    def __init__(self, settings: ModelSettings, keys: tuple[str, ...]) -> None:
        self._client = openai.OpenAI(
            api_key=keys[0] or "unused",  # the SDK insists on one
            base_url=settings.openai_base_url or BASE_URL,
            max_retries=0,
            http_client=transport.http_client(),
        )

    def send(self, request: Request) -> Completion:
        prompt = request.prompt
        effort: Any = request.thinking or openai.omit
        try:
            completion = self._client.chat.completions.create(
                model=request.model,
                messages=[
                    {"role": "system", "content": prompt.system},
                    {"role": "user", "content": prompt.user},
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "reply", "strict": True, "schema": request.schema},
                },
                reasoning_effort=effort,
                extra_headers={"Authorization": f"Bearer {request.key}" if request.key else openai.omit},
                timeout=request.seconds,
            )
            return _reply(completion, request)
        except openai.APIStatusError as error:
            raise transport.from_response(error.response, "openai_api_key") from None
        except openai.APIConnectionError as error:
            raise transport.from_exception(error.__cause__ or error) from None
        except transport.WRONG_SHAPE:
            raise failures.not_the_api() from None


def _reply(completion: ChatCompletion, request: Request) -> Completion:
    text = completion.choices[0].message.content if completion.choices else None
    if not isinstance(text, str | None):
        raise failures.not_the_api()
    tokens = _tokens(completion)
    failure = _truncation(request, tokens) or _ending(completion)
    return Completion(text or "", completion.model or request.model, tokens, failure)


def _tokens(completion: ChatCompletion) -> Tokens | None:
    usage = completion.usage
    if not usage or not usage.prompt_tokens:  # servers that do not count send zeros
        return None
    cached = usage.prompt_tokens_details.cached_tokens if usage.prompt_tokens_details else 0
    return Tokens(int(usage.prompt_tokens), usage.completion_tokens or 0, cached or 0)


def _truncation(request: Request, tokens: Tokens | None) -> Failure | None:
    sent = request.prompt.system + request.prompt.user
    if tokens and tokens.input < len(sent) // MOST_CHARACTERS_A_TOKEN and tokens.input < len(sent.split()):
        return failures.too_long(f"the server read only {tokens.input:,} tokens of it")
    return None


def _ending(completion: ChatCompletion) -> Failure | None:
    if not completion.choices:
        return failures.malformed("no choices")
    choice = completion.choices[0]
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return failures.blocked(choice.message.refusal or "content filter")
    if choice.finish_reason == "length":
        return failures.cut_off()
    return None if choice.finish_reason == "stop" else failures.malformed(str(choice.finish_reason))
