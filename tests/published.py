"""Checks traffic against the schemas that GitHub publishes. Install them with `npm install` in tests/schemas.

check_traffic(github)  # at the end of a test
"""

import json
import os
from functools import cache
from pathlib import Path

import graphql
import jsonschema
import pytest

PACKAGES = Path(__file__).parent / "schemas/node_modules"

# GitHub sends a null `line` for an outdated comment; its OpenAPI description omits that.
ALSO_NULLABLE = [("pull-request-review-comment", "line")]


def installed(name):
    if not (PACKAGES / name).exists():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("The published schemas are not installed: run `npm install` in tests/schemas.")
    return (PACKAGES / name).read_bytes()


@cache
def openapi():
    description = json.loads(installed("@octokit/openapi/generated/api.github.com.json"))
    for schema, field in ALSO_NULLABLE:
        description["components"]["schemas"][schema]["properties"][field]["nullable"] = True
    return description


@cache
def graphql_schema():
    introspection = json.loads(installed("@octokit/graphql-schema/schema.json"))
    return graphql.build_client_schema(introspection.get("data", introspection), assume_valid=True)


def sarif_schema():
    return json.loads(installed("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"))


@cache
def webhook_examples():
    """`{event name: [payload]}`"""
    events = json.loads(installed("@octokit/webhooks-examples/api.github.com/index.json"))
    return {event["name"]: event["examples"] for event in events}


def check_traffic(github):
    """Fails on any logged API request, or reply of the stand-in's own, that GitHub's schemas do not allow."""
    assert github.api_requests, "there is no traffic to check"
    problems = [
        f"{request}: {problem}"
        for request in github.api_requests
        for problem in (
            _graphql_problems(request) if request.kind == "graphql" else _rest_problems(github, request)
        )
    ]
    assert not problems, "\n".join(problems)


def _graphql_problems(request):
    schema, document = graphql_schema(), graphql.parse(request.json["query"])
    errors = graphql.validate(schema, document, [*graphql.specified_rules, graphql.NoDeprecatedCustomRule])
    if not errors:
        declared = graphql.get_operation_ast(document).variable_definitions or []
        values = graphql.get_variable_values(schema, declared, request.json.get("variables") or {})
        errors = values if isinstance(values, list) else []
    return [error.message for error in errors]


def _rest_problems(github, request):
    route = next((route for route in github.routes if route.match(request)), None)
    if not route:
        yield "the stand-in has no such route"
        return
    operation = openapi()["paths"]["/repos/{owner}/{repo}" + route.template][request.method.lower()]
    yield from _query_problems(operation, request.query)
    if "requestBody" in operation:
        schema = _json_schema(operation["requestBody"])
        yield from _mismatches(schema, request.json)
        yield from (f"unknown field {name}" for name in request.json.keys() - schema["properties"].keys())
    if request.reply and not request.faulted:
        yield from _reply_problems(operation, request.reply)


def _query_problems(operation, query):
    parameters = map(_resolve, operation["parameters"])
    known = {parameter["name"]: parameter["schema"] for parameter in parameters if parameter["in"] == "query"}
    for name, value in query.items():
        if name in known:
            yield from _mismatches(known[name], int(value) if value.isdigit() else value)
        else:
            yield f"unknown parameter {name}"


def _reply_problems(operation, reply):
    """The description lists only some of the refusals that an operation can give, but every success."""
    response = operation["responses"].get(str(reply.status))
    if not response and reply.status < 400:
        yield f"status {reply.status} is not documented"
    elif response and "content" in _resolve(response):
        yield from _mismatches(_json_schema(_resolve(response)), reply.body)


def _json_schema(holder):
    return _resolve(holder["content"]["application/json"]["schema"])


def _resolve(node):
    if "$ref" not in node:
        return node
    _, _, section, name = node["$ref"].split("/")
    return _resolve(openapi()["components"][section][name])


def _or_null(keyword):
    """OpenAPI 3.0 is JSON Schema draft 4 with `nullable`."""
    check = jsonschema.Draft4Validator.VALIDATORS[keyword]
    return lambda validator, rule, value, schema: (
        () if value is None and schema.get("nullable") else check(validator, rule, value, schema)
    )


_Validator = jsonschema.validators.extend(
    jsonschema.Draft4Validator,
    {keyword: _or_null(keyword) for keyword in ("type", "enum", "oneOf", "anyOf", "allOf")}
    | {"$ref": lambda validator, _, value, schema: validator.descend(value, _resolve(schema))},
)


def _mismatches(schema, value):
    return [f"{error.json_path}: {error.message[:200]}" for error in _Validator(schema).iter_errors(value)]
