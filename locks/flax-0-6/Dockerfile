# Written by envpin from envpin.lock. Do not edit: lock again.
#
# flax-0-6: Python 3.9 on linux-x86_64, macos-x86_64, macos-arm64, windows-x86_64
#
# From this folder:
#
#   docker build -t flax-0-6 .
#
# To name a mirror, add --build-arg PIP_INDEX_URL=URL.
# To give credentials that reach no layer, add --secret id=netrc,src=FILE
# or --secret id=pip.conf,src=FILE.

FROM --platform=linux/amd64 python:3.9-slim-bookworm AS base
USER root
ENV PATH=/opt/venv/bin:$PATH
ENV LANG="C.UTF-8"

FROM base AS installer
ARG PIP_INDEX_URL
ENV PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python3.9 -m venv /opt/venv
WORKDIR /build
COPY install/pip.txt install/pip.txt
RUN --mount=type=secret,id=netrc,target=/root/.netrc --mount=type=secret,id=pip.conf,target=/etc/pip.conf \
    python -m pip install --no-deps --require-hashes -r install/pip.txt

FROM installer AS toolchain
# A setup.py may fetch nothing that is not locked.
RUN printf '%s\n' '[easy_install]' 'index_url = file:///no-index/' > ~/.pydistutils.cfg

# Builds jax
FROM toolchain AS build-1
ARG PIP_INDEX_URL
COPY install/build-1-tools.txt install/build-1-tools.txt
RUN --mount=type=secret,id=netrc,target=/root/.netrc --mount=type=secret,id=pip.conf,target=/etc/pip.conf \
    python -m pip install --no-deps --require-hashes -r install/build-1-tools.txt
COPY install/build-1.txt install/build-1.txt
RUN --mount=type=secret,id=netrc,target=/root/.netrc --mount=type=secret,id=pip.conf,target=/etc/pip.conf \
    python -m pip wheel -w /wheels --no-deps --require-hashes --no-build-isolation --no-cache-dir -r install/build-1.txt

FROM installer AS install
ARG PIP_INDEX_URL
COPY --from=build-1 /wheels /wheels
RUN find /wheels -name '*.whl' -exec python -m pip install --no-deps --no-index --force-reinstall {} +
COPY requirements.txt requirements.txt
RUN --mount=type=secret,id=netrc,target=/root/.netrc --mount=type=secret,id=pip.conf,target=/etc/pip.conf \
    python -m pip install --no-deps --require-hashes -r requirements.txt

FROM base
COPY --from=install /opt/venv /opt/venv
RUN useradd --create-home --non-unique --uid 1000 app
USER app
WORKDIR /home/app
ENTRYPOINT []
CMD ["python"]
