"""Every way in which a call is known to go wrong, in each service's own words."""

from dataclasses import dataclass, field, replace

from standins.models.wire import Raw, Reply, anthropic_error, bad_request, gemini_error, openai_error

PROVIDERS = ("gemini", "anthropic", "openai")
RPC = "type.googleapis.com/google.rpc."
HTML = {"Content-Type": "text/html"}
HALF = '[{"description": "The loop stops one sho'


@dataclass(frozen=True)
class Fault:
    """`responses` holds, by provider, a `Reply`, a `Raw`, or "drop", "hang" or "trickle".

    `handling` is what a client should do:
      retry      try once more, then go round the models for as long as the deadline allows
      wait       wait for this model, for most of the time that is left
      once_more  try one more time, then the next model
      next       go to the next model for this prompt
      dead       never use this key or model again
      split      the prompt or its reply is too large
      timeout    stop waiting before the deadline
    """

    name: str
    handling: str
    responses: dict = field(repr=False)

    def __str__(self):
        return self.name


def _fault(name, handling, everywhere=None, **responses):
    return Fault(name, handling, dict.fromkeys(PROVIDERS if everywhere else (), everywhere) | responses)


def _quota(quota_id, limit, delay, metric="requests"):
    metric = f"generativelanguage.googleapis.com/generate_content_free_tier_{metric}"
    violation = {"quotaMetric": metric, "quotaId": f"{quota_id}-FreeTier", "quotaValue": str(limit)}
    return gemini_error(
        429,
        "RESOURCE_EXHAUSTED",
        "You exceeded your current quota, please check your plan and billing details.\n"
        f"* Quota exceeded for metric: {metric}, limit: {limit}\nPlease retry in {delay}s.",
        {"@type": RPC + "QuotaFailure", "violations": [violation]},
        {"@type": RPC + "RetryInfo", "retryDelay": f"{delay}s"},
    )


def _exhausted(message, code=429):
    return gemini_error(code, "RESOURCE_EXHAUSTED", message)


def _bare(raw):
    """Without the Retry-After that the server would add."""
    return replace(raw, headers={"Retry-After": None})


def _gemini_body(**body):
    return Raw(200, body | {"usageMetadata": {"promptTokenCount": 100, "totalTokenCount": 100}})


PER_MINUTE = "GenerateRequestsPerMinutePerProjectPerModel"
TOKENS_PER_MINUTE = "GenerateContentInputTokensPerModelPerMinute"
NO_CREDIT = "Your prepayment credits are depleted."
SPENDING_RATE = (
    "You exceeded your spend-based rate limit. "
    "Your spending rate has exceeded the allowed limit for your account's billing history and tier."
)
ANTHROPIC_CAP = {
    "type": "rate_limit_error",
    "message": "Your organization has crossed its monthly API usage threshold.",
    "details": {"error_code": "enforced_spend_limit_reached"},
}
BLOCKING_FINISHES = "LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII ESCALATION PUP_LIMITED_DISABLED MODEL_ARMOR"
ODD_FINISHES = (
    "OTHER MALFORMED_RESPONSE MALFORMED_FUNCTION_CALL UNEXPECTED_TOOL_CALL TOO_MANY_TOOL_CALLS "
    "MISSING_THOUGHT_SIGNATURE NOT_YET_INVENTED"
)
PROMPT_BLOCKS = "SAFETY OTHER BLOCKLIST PROHIBITED_CONTENT IMAGE_SAFETY MODEL_ARMOR JAILBREAK"
# Where a reply must not count, its text is a valid "no findings", the most dangerous thing to believe.
CLEAN, WRAPPED_CLEAN = "[]", '{"items": []}'

_TABLE = [
    # The connection.
    _fault("dropped", "retry", "drop"),
    _fault("hang", "timeout", "hang"),
    _fault("trickle", "timeout", "trickle"),
    _fault("html", "retry", Raw(200, "<html>Sign in to this network</html>", HTML)),
    _fault("bad_gateway", "retry", Raw(502, "<html>Bad Gateway</html>", HTML)),
    _fault("redirect", "dead", Raw(307, "", {"Location": "/elsewhere"})),
    # Errors from the service.
    _fault(
        "overloaded",
        "retry",
        gemini=gemini_error(503, "UNAVAILABLE", "This model is currently experiencing high demand."),
        anthropic=anthropic_error(529, "overloaded_error", "Overloaded"),
        openai=openai_error(503, "server_error", "The engine is currently overloaded."),
    ),
    _fault(
        "server_error",
        "retry",
        gemini=gemini_error(500, "INTERNAL", "An internal error has occurred."),
        anthropic=anthropic_error(500, "api_error", "Internal server error"),
        openai=openai_error(500, "server_error", "The server had an error."),
    ),
    _fault(
        "busy",
        "retry",
        gemini=_bare(_exhausted("Resource exhausted. Please try again later.")),
        openai=_bare(openai_error(429, "server_error", "Too many requests.")),
    ),
    _fault("spending_rate", "wait", gemini=_exhausted(SPENDING_RATE)),
    _fault(
        "spending_cap",
        "dead",
        gemini=_exhausted("Your project has exceeded its monthly spending cap. Please go to AI Studio."),
        anthropic=_bare(Raw(429, {"type": "error", "error": ANTHROPIC_CAP})),
        openai=openai_error(429, "project_spend_limit_exceeded", "This project may spend no more."),
    ),
    _fault(
        "own_spending_cap",
        "dead",
        anthropic=bad_request("anthropic", "You have reached your specified API usage limits."),
        openai=openai_error(429, "organization_usage_limit_exceeded", "This organization may use no more."),
    ),
    _fault(
        "per_minute",
        "wait",
        gemini=_quota(PER_MINUTE, 5, "{delay}"),
        anthropic=anthropic_error(429, "rate_limit_error", "This would exceed your requests per minute."),
        openai=openai_error(429, "rate_limit_exceeded", "Rate limit reached. Please try again in {delay}s."),
    ),
    _fault(
        "tokens_per_minute", "wait", gemini=_quota(TOKENS_PER_MINUTE, 250000, "{delay}", "input_token_count")
    ),
    _fault(
        "over_tokens_per_minute",
        "split",
        gemini=_quota(TOKENS_PER_MINUTE, 1, 51, "input_token_count"),
        openai=openai_error(429, "rate_limit_exceeded", "Request too large on tokens per min (TPM)."),
    ),
    _fault(
        "daily_quota",
        "dead",
        gemini=_quota("GenerateRequestsPerDayPerProjectPerModel", 20, 51),
        openai=openai_error(429, "rate_limit_exceeded", "Rate limit reached on requests per day (RPD)."),
    ),
    _fault(
        "daily_quota_bare",
        "dead",
        gemini=_exhausted("20 requests per day limit exceeded. Please retry in 14h40m7.361636948s."),
    ),
    _fault("long_delay", "dead", gemini=_exhausted("Quota exceeded. Please retry in 1h2m3.5s.")),
    _fault("limit_zero", "dead", gemini=_quota(PER_MINUTE, 0, 51)),
    _fault(
        "no_credit",
        "dead",
        gemini=_exhausted(NO_CREDIT, 402),
        anthropic=bad_request("anthropic", "Your credit balance is too low to access the Anthropic API."),
        openai=openai_error(429, "insufficient_quota", "You exceeded your current quota."),
    ),
    _fault("no_credit_429", "dead", gemini=_exhausted(NO_CREDIT)),
    _fault(
        "bad_key",
        "dead",
        gemini=gemini_error(
            400,
            "INVALID_ARGUMENT",
            "API key not valid. Please pass a valid API key.",
            {"@type": RPC + "ErrorInfo", "reason": "API_KEY_INVALID"},
        ),
        anthropic=anthropic_error(401, "authentication_error", "invalid x-api-key"),
        openai=openai_error(401, "invalid_api_key", "Incorrect API key provided."),
    ),
    _fault(
        "unauthenticated",
        "dead",
        gemini=gemini_error(
            401,
            "UNAUTHENTICATED",
            "Request had invalid authentication credentials.",
            {"@type": RPC + "ErrorInfo", "reason": "ACCESS_TOKEN_TYPE_UNSUPPORTED"},
        ),
    ),
    _fault(
        "forbidden",
        "dead",
        gemini=gemini_error(403, "PERMISSION_DENIED", "The caller does not have permission."),
        anthropic=anthropic_error(403, "permission_error", "Your key may not use this resource."),
    ),
    _fault(
        "region", "dead", gemini=gemini_error(400, "FAILED_PRECONDITION", "User location is not supported.")
    ),
    _fault(
        "retired",
        "dead",
        gemini=gemini_error(404, "NOT_FOUND", "This model is no longer available to new users."),
        anthropic=anthropic_error(404, "not_found_error", "model: not found"),
        openai=openai_error(404, "model_not_found", "The model does not exist."),
    ),
    _fault(
        "too_long",
        "split",
        gemini=bad_request(
            "gemini", "The input token count exceeds the maximum number of tokens allowed 1048576."
        ),
        anthropic=bad_request("anthropic", "prompt is too long: 250000 tokens > 200000 maximum"),
        openai=openai_error(400, "context_length_exceeded", "Please reduce the length of the messages."),
    ),
    _fault(
        "small_context",
        "split",
        anthropic=Reply(WRAPPED_CLEAN, "model_context_window_exceeded"),
        openai=bad_request(
            "openai", "request (9000 tokens) exceeds the available context size (4096 tokens)"
        ),
    ),
    _fault("prompt_truncated", "split", openai=Reply(WRAPPED_CLEAN, input_tokens=1)),
    _fault("body_too_large", "split", Raw(413, "<html>Request Entity Too Large</html>", HTML)),
    _fault(
        "heavy_schema", "next", gemini=bad_request("gemini", "The schema has too many states for serving.")
    ),
    # A 200 with no usable answer.
    _fault(
        "cut_off",
        "split",
        gemini=Reply(HALF, "MAX_TOKENS"),
        anthropic=Reply(HALF, "max_tokens"),
        openai=Reply(HALF, "length"),
    ),
    _fault(
        "cut_off_thinking",
        "split",
        gemini=Reply(None, "MAX_TOKENS", thoughts=65536),
        anthropic=Reply(None, "max_tokens", thoughts=64000),
    ),
    _fault("continuation", "split", gemini=Reply(CLEAN, "CONTINUATION")),
    _fault(
        "blocked",
        "next",
        gemini=Reply(None, "SAFETY"),
        anthropic=Reply(WRAPPED_CLEAN, "refusal"),
        openai=Reply(WRAPPED_CLEAN, "content_filter"),
    ),
    _fault("refusal", "next", openai=Reply(None, "refusal")),
    _fault("recitation", "next", gemini=Reply(CLEAN, "RECITATION")),
    *(_fault(f"finish_{r.lower()}", "next", gemini=Reply(CLEAN, r)) for r in BLOCKING_FINISHES.split()),
    *(_fault(f"finish_{r.lower()}", "once_more", gemini=Reply(CLEAN, r)) for r in ODD_FINISHES.split()),
    *(
        _fault(f"prompt_{r.lower()}", "next", gemini=_gemini_body(promptFeedback={"blockReason": r}))
        for r in PROMPT_BLOCKS.split()
    ),
    _fault("schema_not_enforced", "once_more", anthropic=Reply(WRAPPED_CLEAN, "schema_enforcement_failed")),
    _fault("no_content", "once_more", Reply(None)),
    _fault("empty", "once_more", Reply("")),
    _fault("empty_body", "once_more", Raw(200, {})),
    _fault(
        "thoughts_only",
        "once_more",
        gemini=_gemini_body(
            candidates=[{"finishReason": "STOP", "content": {"parts": [{"text": CLEAN, "thought": True}]}}]
        ),
        anthropic=Reply(None, thoughts=10),
    ),
    _fault("prose", "once_more", Reply("No issues found.")),
    _fault("fenced_with_prose", "once_more", Reply("Here you are:\n```json\n[]\n```")),
    _fault("broken_json", "once_more", Reply(HALF)),
    _fault("wrong_shape", "once_more", Reply('{"findings": []}')),
    _fault("invalid_item", "once_more", Reply('{"items": [7]}'), gemini=Reply("[7]")),
]
FAULTS = {fault.name: fault for fault in _TABLE}


def faults_of(provider):
    return [fault for fault in _TABLE if provider in fault.responses]
