"""Claude, through the anthropic extra."""

from typing import Any

import anthropic
from anthropic.types import Message

from pr_verdict.models import failures, transport
from pr_verdict.models.failures import Failure
from pr_verdict.models.provider import Completion, Request, Tokens
from pr_verdict.settings import ModelSettings

BASE_URL = "https://api.anthropic.com"
# The API requires a cap, and thinking counts against it. Every current model takes this one.
MAX_TOKENS = 64_000


class Claude:
    def __init__(self, settings: ModelSettings, keys: tuple[str, ...]) -> None:
        self._client = anthropic.Anthropic(
            api_key=keys[0],
            base_url=settings.anthropic_base_url or BASE_URL,
            max_retries=0,
            open_telemetry=False,
            http_client=transport.http_client(),
        )

    def send(self, request: Request) -> Completion:
        config: Any = {"format": {"type": "json_schema", "schema": request.schema}}
        if request.thinking:
            config["effort"] = "low" if request.thinking == "minimal" else request.thinking
        try:
            message = self._client.messages.create(
                model=request.model,
                max_tokens=MAX_TOKENS,
                system=request.prompt.system or anthropic.omit,
                messages=[{"role": "user", "content": request.prompt.user}],
                output_config=config,
                extra_headers={"X-Api-Key": request.key},  # beats ANTHROPIC_CUSTOM_HEADERS
                timeout=request.seconds,
            )
            text = "".join(block.text for block in message.content or [] if block.type == "text")
            return Completion(text, message.model or request.model, _tokens(message), _ending(message))
        except anthropic.APIStatusError as error:
            raise transport.from_response(error.response, "anthropic_api_key") from None
        except anthropic.APIConnectionError as error:
            raise transport.from_exception(error.__cause__ or error) from None
        except transport.WRONG_SHAPE:
            raise failures.not_the_api() from None


def _tokens(message: Message) -> Tokens | None:
    if not (usage := message.usage):
        return None
    cached = usage.cache_read_input_tokens or 0
    read = usage.input_tokens + cached + (usage.cache_creation_input_tokens or 0)
    return Tokens(read, int(usage.output_tokens), cached)


def _ending(message: Message) -> Failure | None:
    match message.stop_reason:
        case "end_turn":
            return None
        case "max_tokens":
            return failures.cut_off()
        case "model_context_window_exceeded":
            return failures.too_long("it left no room for the reply")
        case "refusal":
            return failures.blocked("refusal")
        case other:
            return failures.malformed(other or "no stop reason")
