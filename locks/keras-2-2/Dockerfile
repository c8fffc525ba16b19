# Written by envpin from envpin.lock. Do not edit: lock again.
#
# keras-2-2: Python 3.6 on linux-x86_64, macos-x86_64, windows-x86_64
#
# From this folder:
#
#   docker build -t keras-2-2 .
#
# To name a mirror, add --build-arg PIP_INDEX_URL=URL or CONDA_CHANNEL=URL.
# To give credentials that reach no layer, add --secret id=netrc,src=FILE
# or --secret id=pip.conf,src=FILE.

FROM --platform=linux/amd64 mambaorg/micromamba:2.3.2-debian12-slim AS conda
USER root
ARG CONDA_CHANNEL=conda-forge
RUN --mount=type=secret,id=netrc,target=/root/.netrc \
    micromamba create -y -p /opt/python --override-channels -c "$CONDA_CHANNEL" python=3.6 pip \
    && micromamba clean --all -y

FROM --platform=linux/amd64 mambaorg/micromamba:2.3.2-debian12-slim AS base
USER root
COPY --from=conda /opt/python /opt/python
ENV PATH=/opt/venv/bin:$PATH
ENV LANG="C.UTF-8"

FROM base AS installer
ARG PIP_INDEX_URL
ENV PIP_DISABLE_PIP_VERSION_CHECK=1
RUN /opt/python/bin/python3.6 -m venv /opt/venv
WORKDIR /build
COPY install/pip.txt install/pip.txt
RUN --mount=type=secret,id=netrc,target=/root/.netrc --mount=type=secret,id=pip.conf,target=/etc/pip.conf \
    python -m pip install --no-deps --require-hashes -r install/pip.txt

FROM installer AS toolchain
# A setup.py may fetch nothing that is not locked.
RUN printf '%s\n' '[easy_install]' 'index_url = file:///no-index/' > ~/.pydistutils.cfg

# Builds absl-py, gast, pyyaml, termcolor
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
