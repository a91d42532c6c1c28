ARG BASE_IMAGE=python:3.13-slim-trixie
FROM ${BASE_IMAGE}

RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends git \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/*

# Each run starts from a fresh container, so whatever is not compiled here is compiled in every run.
RUN python3 -m compileall -q -j 0 "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"

COPY requirements-installer.txt requirements.txt /tmp/build/
RUN python3 -m pip install --quiet --no-cache-dir --disable-pip-version-check --root-user-action=ignore \
    --require-hashes --target /usr/local/lib/uv -r /tmp/build/requirements-installer.txt
RUN python3 -m venv --without-pip /opt/venv \
    && /usr/local/lib/uv/bin/uv pip install --quiet --no-cache --tls-ca-store system --python /opt/venv \
        --compile-bytecode --no-deps --require-hashes --only-binary :all: -r /tmp/build/requirements.txt
# PyYAML's C parser is optional, takes 3 MB, and is never used here.
RUN rm /opt/venv/lib/*/site-packages/yaml/_yaml.*.so

COPY . /tmp/build
RUN /usr/local/lib/uv/bin/uv pip install --quiet --no-cache --tls-ca-store system --python /opt/venv \
    --compile-bytecode --no-deps --build-constraints /tmp/build/requirements-dev.txt /tmp/build

# The working directory is the workspace, which may hold the pull request's code: -I keeps it off the path.
ENTRYPOINT ["/opt/venv/bin/python", "-I", "-m", "pr_verdict", "action"]
