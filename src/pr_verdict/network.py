"""Makes one set of variables serve three HTTP clients: requests (GitHub's API), git and httpx (models)."""

import logging
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

log = logging.getLogger(__name__)

TRUST_THE_CA = "For a private CA, point SSL_CERT_FILE at its certificate"
# For each client, the variables that name its certificates. One that the user has set is left alone.
OWN_VARIABLES = (("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"), ("GIT_SSL_CAINFO",))
PROXY_VARIABLES = ("all_proxy", "https_proxy", "http_proxy")
# OpenSSL's words, and curl's with each of its TLS libraries.
_UNTRUSTED = re.compile(r"certificate.verif|SSL certificate|certificate subject name", re.IGNORECASE)


def is_about_a_certificate(complaint: str) -> bool:
    return bool(_UNTRUSTED.search(complaint))


@contextmanager
def shared_settings() -> Iterator[None]:
    """Sets the variables that each client reads, for as long as the run lasts."""
    with ExitStack() as stack:
        variables = _proxies()
        if certificates := _certificates():
            bundle = stack.enter_context(tempfile.NamedTemporaryFile(prefix="pr-verdict-", suffix=".pem"))
            bundle.write(certificates)
            bundle.flush()
            variables |= dict.fromkeys(_bundle_variables(), bundle.name)
        stack.callback(_set, {name: os.environ.get(name) for name in variables})
        _set(variables)
        yield


def _proxies() -> dict[str, str]:
    """Desktops write `socks://` for SOCKS 5, which none of the clients reads that way."""
    corrected = {}
    for name, value in os.environ.items():
        if name.lower() in PROXY_VARIABLES and value.startswith("socks://"):
            corrected[name] = value.replace("socks://", "socks5://", 1)
    return corrected


def _certificates() -> bytes:
    """The user's certificates with the public ones, since one run may meet both kinds of server."""
    if not (path := os.environ.get("SSL_CERT_FILE")):
        return b""
    import ssl

    import certifi

    system = Path(ssl.get_default_verify_paths().openssl_cafile)
    files = [Path(path), Path(certifi.where())]
    if system.is_file():
        files.append(system)
    try:
        return b"\n".join(file.read_bytes() for file in files)
    except OSError as error:
        log.warning("SSL_CERT_FILE cannot be read: %s", error)
        return b""


def _bundle_variables() -> list[str]:
    names = ["SSL_CERT_FILE"]
    for own in OWN_VARIABLES:
        if not any(map(os.environ.get, own)):
            names.append(own[0])
    return names


def _set(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
