"""Requests that the real services refuse. Where a service's behaviour is unconfirmed, this refuses."""

COMMON = {"type", "title", "description", "enum", "items", "anyOf", "properties", "required", "format"}
COMMON |= {"additionalProperties", "$defs", "$ref"}
KEYWORDS = {
    "gemini": COMMON | {"minimum", "maximum", "minItems", "prefixItems", "oneOf", "propertyOrdering"},
    "anthropic": COMMON | {"const", "default"},
    "openai": COMMON | {"minimum", "maximum", "minItems", "maxItems", "pattern", "const"},
}

SHORTEST_DEADLINE = 10  # seconds
USUAL_LEVELS = {"low", "medium", "high"}
LEVELS = {
    "gemini-helium": USUAL_LEVELS | {"minimal", "xhigh"},
    "gemini-4-hydrogen": USUAL_LEVELS | {"xhigh"},
    "gemini-4-neon": USUAL_LEVELS | {"xhigh"},
    "gemini-3.5-flash": USUAL_LEVELS | {"minimal"},
    "gemini-3.5-flash-lite": USUAL_LEVELS | {"minimal"},
    "gemini-3.1-flash-lite": USUAL_LEVELS | {"minimal"},
    "claude-haiku-4-5": set(),
    "gpt-4.1": set(),
}


def objection(call):
    """The message of the 400 that this request earns, if any."""
    if call.thinking and call.thinking not in LEVELS.get(call.model, USUAL_LEVELS):
        return {
            "gemini": f"Thinking level {call.thinking.upper()} is not supported for this model.",
            "anthropic": "This model does not support this value of the effort parameter.",
            "openai": "Unsupported parameter: 'reasoning_effort' is not supported with this model.",
        }[call.provider]
    if (seconds := int(call.headers.get("x-server-timeout", SHORTEST_DEADLINE))) < SHORTEST_DEADLINE:
        return f"Manually set deadline {seconds}s is too short. Minimum allowed deadline is 10s."
    if not call.prompt:
        return "The message must not be empty."
    if call.schema is None:
        return None
    if call.provider != "gemini" and call.schema.get("type") != "object":
        return "Invalid schema: the root must be an object."
    return next(_schema_objections(call.schema, call.provider), None)


def _schema_objections(node, provider):
    for keyword in sorted(node.keys() - KEYWORDS[provider]):
        yield f"Invalid schema: {keyword!r} is not supported."
    properties = node.get("properties", {})
    if properties and provider != "gemini" and node.get("additionalProperties") is not False:
        yield "Invalid schema: 'additionalProperties' must be false."
    if provider == "openai" and set(node.get("required", [])) != set(properties):
        yield "Invalid schema: 'required' must include every property."
    items = [node["items"]] if "items" in node else []
    for child in [*properties.values(), *node.get("$defs", {}).values(), *node.get("anyOf", []), *items]:
        yield from _schema_objections(child, provider)
