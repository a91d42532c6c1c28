"""The benchmark's own prompts: the judges', and the frame of an exported one."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pr_verdict.models.protocol import Prompt

FOLDER = Path(__file__).with_name("prompts")
_TEMPLATES = Environment(
    loader=FileSystemLoader(FOLDER),
    undefined=StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
)


def render(name: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{name}.jinja").render(values)


def prompt(name: str, **values: object) -> Prompt:
    return Prompt(render(f"{name}.system", **values), render(name, **values))
