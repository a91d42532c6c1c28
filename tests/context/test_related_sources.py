import pytest

from pr_verdict.context.related.outline import KINDS
from pr_verdict.context.related.sources import SourceFile
from pr_verdict.repo.kinds import is_secret_path

# In each, line 3 lies in the function `work`, and the last line lies outside it.
FUNCTIONS = {
    "a.sh": "\nwork() {\necho 1\n}\nx=1",
    "a.c": "\nstatic char *work(int a) {\nreturn 0;\n}\nint x;",
    "a.cpp": "\nint Box::work(int a) {\nreturn 0;\n}\nint x;",
    "a.cs": "class A {\nint work() {\nreturn 0;\n}\n}",
    "a.go": "package a\nfunc (b *Box) work() {\nreturn\n}\nvar x = 1",
    "a.java": "class A {\nint work() {\nreturn 0;\n}\n}",
    "a.js": "\nconst work = () => {\nreturn 0;\n};\nlet x;",
    "a.kt": "\nfun work(): Int {\nreturn 0\n}\nval x = 1",
    "a.lua": "\nfunction work()\nreturn 0\nend\nx = 1",
    "a.php": "<?php\nfunction work() {\nreturn 0;\n}\n$x = 1;",
    "a.py": "def work():\n    s = '''\nnot indented'''\n    return s\nx = 1",
    "a.rb": "class A\ndef work\n0\nend\nend",
    "a.rs": "impl<T> Box<T> {\nfn work() {\nrun();\n}\n}",
    "a.scala": "object A {\ndef work(): Int = {\n0\n}\n}",
    "a.swift": "\nfunc work() {\nrun()\n}\nlet x = 1",
    "a.ts": "class A {\nwork(): number {\nreturn [1].map(x =>\nx);\n}\n}",
    "a.tsx": "\nfunction work() {\nreturn <a b={1} />;\n}\nlet x;",
    "a.zig": "\nfn work(a: u8) void {\n    run();\n}\nconst x = 1;",
    "a.yml": "jobs:\n  work:\n    runs-on: x\n  other: 1",
}


@pytest.mark.parametrize(("path", "text"), FUNCTIONS.items())
def test_the_function_around_a_line(path, text):
    source = SourceFile(path, text)
    assert source.function_at(3).name == "work"
    assert source.function_at(len(source.lines)) is None


def test_every_grammar_has_an_example():
    assert len(FUNCTIONS) == len(KINDS) + 2  # and two that are outlined by their indentation


@pytest.mark.parametrize("path", FUNCTIONS)
@pytest.mark.parametrize(
    "text", ["}}} def (((\n\0\n", "def f():\r  x\rclass\x0c\n\n", "function f() {\n" * 300]
)
def test_broken_source_is_outlined_within_its_lines(path, text):
    source = SourceFile(path, text)
    assert all(1 <= found.line <= found.end <= len(source.lines) for found in source.definitions)


@pytest.mark.parametrize(
    ("path", "text", "end"),
    [
        ("a.py", "LIMIT = [\n    1,\n]\nx = 1", 3),
        ("a.c", "#define LIMIT 4\nint x;", 1),
        ("a.rs", "pub const LIMIT: u8 = 4;\n", 1),
        ("a.py", "from a import LIMIT\n", None),
        ("a.py", "x = LIMIT\n", None),
    ],
)
def test_constants_are_definitions(path, text, end):
    found = SourceFile(path, text).definition_at(1, "LIMIT")
    assert (found and found.end) == end


@pytest.mark.parametrize(
    "path",
    [
        ".env",
        "app/.env.production",
        "prod.env",
        ".envrc",
        "certs/server.KEY",
        "id_ed25519",
        ".aws/config",
        ".npmrc",
        "k8s/secrets.yaml",
        "secrets/db.txt",
        "service-account.json",
        "prod.tfvars",
    ],
)
def test_secret_paths(path):
    assert is_secret_path(path)


@pytest.mark.parametrize(
    "path", ["env.py", "src/secrets.go", "auth/password.ts", "environment.yml", "keys.rs"]
)
def test_code_that_handles_secrets_is_no_secret(path):
    assert not is_secret_path(path)
