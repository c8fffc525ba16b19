# Written by envpin from envpin.lock. Do not edit: lock again.
#
# torchtext-legacy: Python 3.8 on linux-x86_64, macos-x86_64, windows-x86_64
#
# From this folder:
#
#   docker build -t torchtext-legacy .
#
# To name a mirror, add --build-arg PIP_INDEX_URL=URL.
# To give credentials that reach no layer, add --secret id=netrc,src=FILE
# or --secret id=pip.conf,src=FILE.

FROM --platform=linux/amd64 python:3.8-slim-bookworm AS base
USER root
ENV PATH=/opt/venv/bin:$PATH
ENV LANG="C.UTF-8"

FROM base AS installer
ARG PIP_INDEX_URL
ENV PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python3.8 -m venv /opt/venv
WORKDIR /build
COPY install/pip.txt install/pip.txt
RUN --mount=type=secret,id=netrc,target=/root/.netrc --mount=type=secret,id=pip.conf,target=/etc/pip.conf \
    python -m pip install --no-deps --require-hashes -r install/pip.txt

FROM installer AS install
ARG PIP_INDEX_URL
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
