"""What kind of file a path is."""

import posixpath
import re

_LANGUAGES = {
    "c": ".c .h",
    "cpp": ".cc .cpp .cxx .hh .hpp .hxx .cu .m .mm",
    "csharp": ".cs",
    "css": ".css .scss .sass .less",
    "dart": ".dart",
    "clojure": ".clj .cljs .cljc",
    "docker": "dockerfile containerfile .dockerfile",
    "elixir": ".ex .exs",
    "erlang": ".erl .hrl",
    "fsharp": ".fs .fsx",
    "gdscript": ".gd",
    "go": ".go",
    "groovy": "jenkinsfile .groovy",
    "haskell": ".hs",
    "html": ".html .htm .vue .svelte",
    "java": ".java",
    "javascript": ".js .jsx .mjs .cjs",
    "julia": ".jl",
    "kotlin": ".kt .kts",
    "lua": ".lua",
    "make": "makefile cmakelists.txt meson.build .mk .cmake .bazel .bzl .gradle",
    "ocaml": ".ml .mli",
    "perl": ".pl .pm",
    "php": ".php",
    "powershell": ".ps1 .psm1 .bat .cmd",
    "python": ".py .pyi .pyx",
    "r": ".r",
    "ruby": ".rb .rake",
    "rust": ".rs",
    "scala": ".scala",
    "shell": ".sh .bash .zsh",
    "solidity": ".sol",
    "sql": ".sql",
    "swift": ".swift",
    "terraform": ".tf",
    "typescript": ".ts .tsx .mts .cts",
    "vb": ".vb .vbs",
    "zig": ".zig",
    "other": ".asm .astro .coffee .cr .cshtml .d .el .elm .erb .f90 .gleam .glsl .gql .graphql .jsp .lisp"
    " .nim .nix .pas .proto .razor .rkt .scm .sv .tcl .v .vhd .wgsl",
    "yaml": ".yml .yaml",
}
LANGUAGE_BY_ENDING = {ending: name for name, endings in _LANGUAGES.items() for ending in endings.split()}

LOCK_FILE = re.compile(
    r"(^|/)([^/]+\.(lock|lockb|lockfile)|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml"
    r"|go(\.work)?\.sum|packages\.lock\.json|Package\.resolved|pylock(\.[^/]+)?\.toml|\.terraform\.lock\.hcl)$"
)
MEDIA = re.compile(
    r"\.(png|jpe?g|gif|webp|avif|bmp|ico|icns|tiff?|heic|psd|mp[34]|m4[av]|mov|webm|mkv|avi|ogg|wav|flac"
    r"|woff2?|ttf|otf|eot|pdf)$",
    re.IGNORECASE,
)
# Source maps, and formats that hold data and no code. A manifest that names scripts to run is not one.
DATA = re.compile(
    r"(?<!package)(?<!composer)(?<!pom)\.(map|[ct]sv|psv|json|jsonl|ndjson|geojson|topojson|xml|txt|log|dat|har|snap"
    r"|svg|pot?|xlf|arff|fasta|vcf|obj|ply|stl|gltf|dae|tmx|unity|prefab|asset|anim)$",
    re.IGNORECASE,
)
GENERATED_NAME = re.compile(
    r"[.-](min|bundle|chunk|umd)\.(m?js|css)$|\.(pb|gen|generated|g|freezed|designer)\.\w+$|_pb2(_grpc)?\.pyi?$"
    r"|(^|/)(dist|node_modules)/|dump[^/]*\.sql$",
    re.IGNORECASE,
)
GENERATED_HEADER = re.compile(
    r"code generated|@generated|auto(matically)?[- ]?generated|generated (by|from|code)|do not edit"
    r"|(sql|database) dump",
    re.IGNORECASE,
)
HEADER_LENGTH = 1_500
MINIFIED_LINE = 500  # the mean length of a line
LFS_POINTER = re.compile(rb"version https://git-lfs\S+\s+(ext-\S+ \S+\s+)*oid \w+:[0-9a-f]+\s+size \d+\s*")

_SECRET_FILE = re.compile(
    r"(^|/)(\.env(rc)?([._-][^/]*)?|[^/]*\.env(\.(?!\w*[jt]sx?$)[^/]*)?|id_(rsa|dsa|ecdsa|ed25519)[^/]*"
    r"|[._](netrc|npmrc|pypirc|pgpass|htpasswd|dockercfg|s3cfg|boto|git-credentials|vault-token)"
    r"|\.yarnrc(\.yml)?|\.my\.cnf|\.dev\.vars|auth\.json|wp-config\.php|[^/]*kubeconfig(\.ya?ml)?"
    r"|[^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|gpg|asc|ovpn|tfvars|tfstate)(\.(json|backup|bak))?"
    r"|\.(ssh|aws|gnupg|kube)/.*|\.docker/config\.json)$",
    re.IGNORECASE,
)
# Such a name is a store of secrets if the file is data, and code that handles them if it is not.
_SECRET_WORD = re.compile(r"secret|credential|passw(or)?d|service[-_]?account|(api|private)[-_]?key", re.I)

SAMPLE_BYTES = 8000  # what git looks at
CONTROL_BYTES = bytes([*range(1, 8), *range(14, 27), *range(28, 32)])
PLAIN_RUN = re.compile(rb"[ -~\t\r\n]{24,}")
BINARY_SHARE = 0.05  # compressed data is 10% control bytes; text with a stray byte or two is far under


def language_of(path: str) -> str:
    """The file's language, or "" for prose, data and the unknown."""
    name = posixpath.basename(path).lower()
    return LANGUAGE_BY_ENDING.get(name) or LANGUAGE_BY_ENDING.get(posixpath.splitext(name)[1], "")


def is_code(path: str) -> bool:
    """Whether a value needs quotes in this file. In prose, settings and shell scripts it does not."""
    return language_of(path) not in ("", "yaml", "shell", "docker", "make") or is_notebook(path)


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def is_data(path: str) -> bool:
    return bool(DATA.search(path)) and not language_of(path)


def looks_generated(path: str, text: str) -> bool:
    """An author can make any file look so, which is why such a file is still read."""
    is_minified = len(text) > MINIFIED_LINE * (text.count("\n") + 1)
    return is_minified or bool(GENERATED_NAME.search(path) or GENERATED_HEADER.search(text, 0, HEADER_LENGTH))


def is_secret_path(path: str) -> bool:
    """Whether the file exists to hold secrets, which no mask could be trusted to find."""
    if _SECRET_FILE.search(path):
        return True
    return language_of(path) in ("", "yaml") and bool(_SECRET_WORD.search(path))


def git_calls_binary(data: bytes) -> bool:
    return b"\0" in data[:SAMPLE_BYTES]


def _is_ascii_text(run: bytes) -> bool:
    """In true UTF-16, such a run is a row of symbols, which all share their high byte."""
    return len(set(run[::2])) > 1 and len(set(run[1::2])) > 1


def is_binary(path: str, data: bytes) -> bool:
    """Stricter than git, for which one NUL byte is enough to hide a source file."""
    if MEDIA.search(path) and b"\0" in data:
        return True
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) and len(data) % 2 == 0:
        # A script behind a false byte-order mark would be read as gibberish, and pass.
        return any(map(_is_ascii_text, PLAIN_RUN.findall(data))) or (len(data) > 2 and b"\0" not in data)
    if not git_calls_binary(data) or data.startswith(b"#!"):
        return False
    sample = data[:SAMPLE_BYTES]
    odd = len(sample) - len(sample.translate(None, CONTROL_BYTES))
    if language_of(path):
        return odd > max(8, BINARY_SHARE * len(sample))
    return odd + sample.count(0) > max(1, BINARY_SHARE * len(sample))
