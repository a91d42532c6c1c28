"""How a file's bytes become the text that a review reads. Every file from git comes in through here."""

from dataclasses import dataclass
from functools import cached_property

from pr_verdict.credentials import Credential, credentials_in, with_masks
from pr_verdict.repo.kinds import is_code, is_notebook
from pr_verdict.repo.notebook import OUTPUT, read_notebook
from pr_verdict.text import decode


@dataclass(frozen=True)
class FileText:
    """Both texts have the same lines, under the same numbers, as the file."""

    path: str
    unmasked: str  # only to be compared
    encoding: str = "utf-8"
    is_notebook: bool = False
    scripts: frozenset[str] = frozenset()  # in a notebook's outputs

    @cached_property
    def credentials(self) -> list[Credential]:
        found, offset = [], 0
        # A notebook's outputs are not code, so a value in one needs no quotes.
        for part in OUTPUT.split(self.unmasked) if self.is_notebook else [self.unmasked]:
            is_output = self.is_notebook and OUTPUT.fullmatch(part)
            for credential in credentials_in(part, is_code=is_code(self.path) and not is_output):
                found.append(credential._replace(start=offset + credential.start))
            offset += len(part)
        return found

    @cached_property
    def text(self) -> str:
        return with_masks(self.unmasked, self.credentials)

    @cached_property
    def credentials_by_line(self) -> dict[int, list[Credential]]:
        found: dict[int, list[Credential]] = {}
        number, position = 1, 0
        for credential in self.credentials:
            number += self.unmasked.count("\n", position, credential.start)
            position = credential.start
            found.setdefault(number, []).append(credential)
        return found


def read_file(path: str, data: bytes) -> FileText:
    text, encoding = decode(data)
    if is_notebook(path) and (notebook := read_notebook(text)):
        return FileText(path, notebook.text, encoding, is_notebook=True, scripts=notebook.scripts)
    return FileText(path, text, encoding)
