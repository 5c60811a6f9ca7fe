ARG BASE_IMAGE=python:3.11-slim

FROM --platform=linux/amd64 ${BASE_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PATH=/opt/venv/bin:$PATH
RUN python -m venv /opt/venv
WORKDIR /source
# These pins include the formats extra: MRC, Zarr and HDF5.
COPY requirements.txt .
RUN pip install -r requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY metrics metrics
# The kernels are compiled here for every x86-64 family, so that nothing compiles at run time.
RUN pip install --no-deps . && python -m denoise_score.engine.loader

FROM build AS build-reference
RUN pip install -c requirements.txt ".[reference]" && python -m denoise_score.engine.loader

# COPY keeps each file's mode and gives it to root, but the image may run as any user.
FROM --platform=linux/amd64 ${BASE_IMAGE} AS readable
COPY evaluate.py /opt/app/
COPY ground_truth /opt/app/ground_truth
RUN chmod -R a+rX /opt/app

FROM --platform=linux/amd64 ${BASE_IMAGE} AS base
LABEL org.grand-challenge.api-method=exec
ENV PATH=/opt/venv/bin:$PATH
RUN useradd --uid 1000 --create-home scorer && install -d -o scorer /input /output
# The base image ships no bytecode, and a read-only container would remake it on every run.
RUN python -m compileall -q -x "/(tests?|lib2to3|site-packages)/" \
    "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
WORKDIR /opt/app
COPY --from=readable /opt/app/evaluate.py .
USER scorer
ENTRYPOINT ["python", "/opt/app/evaluate.py"]

# With the packages that define the metrics, for `verify` and `--engine reference`.
FROM base AS reference
COPY --from=build-reference /opt/venv /opt/venv
COPY --from=readable /opt/app/ground_truth ground_truth

# Codabench pulls a public image, so this one holds no targets. It runs a command of its own,
# which has to write to a folder that belongs to root.
FROM base AS codabench
COPY --from=build /opt/venv /opt/venv
USER root
ENTRYPOINT []

# The default. Whatever is in ground_truth/ is baked in: with real targets, keep the image private.
FROM base AS scorer
COPY --from=build /opt/venv /opt/venv
COPY --from=readable /opt/app/ground_truth ground_truth
