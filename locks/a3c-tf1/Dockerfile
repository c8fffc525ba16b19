# Written by envpin from envpin.lock. Do not edit: lock again.
#
# a3c-tf1: Python 3.6 on linux-x86_64
#
# From this folder:
#
#   docker build -t a3c-tf1 .
#
# To name a mirror, add --build-arg PIP_INDEX_URL=URL or CONDA_CHANNEL=URL.
# To give credentials that reach no layer, add --secret id=netrc,src=FILE
# or --secret id=pip.conf,src=FILE.

FROM --platform=linux/amd64 mambaorg/micromamba:2.3.2 AS conda
USER root
ARG CONDA_CHANNEL=conda-forge
RUN --mount=type=secret,id=netrc,target=/root/.netrc \
    micromamba create -y -p /opt/python --override-channels -c "$CONDA_CHANNEL" python=3.6 pip \
    && micromamba clean --all -y

FROM --platform=linux/amd64 mambaorg/micromamba:2.3.2 AS base
USER root
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends libgl1 libglib2.0-0 libsm6 libxext6 libxrender1 \
    && rm -rf /var/lib/apt/lists/*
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

# To add your own code, put this in a Dockerfile of your own:
#
#   FROM a3c-tf1
#   COPY --chown=app . .
#   CMD ["python", "train.py"]
