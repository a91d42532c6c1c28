"""python -m pr_verdict.settings.schema prints the JSON Schema of the settings file."""

import json

from pr_verdict.settings.file import file_type


def schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | file_type().model_json_schema(), indent=2)


if __name__ == "__main__":
    print(schema())
