# Any image with Python 3.11 or later and its venv module will do, on any architecture.
ARG BASE_IMAGE=python:3.11-slim-bookworm


# The list alone, so that other edits to pyproject.toml do not reinstall everything.
FROM ${BASE_IMAGE} AS requirements
COPY pyproject.toml /
RUN python -c "import tomllib; \
print(*tomllib.load(open('/pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
    > /requirements.txt


FROM ${BASE_IMAGE} AS dependencies
# Where torch comes from. The usual index would add gigabytes of CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PATH=/opt/ketfolio/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
COPY --from=requirements /requirements.txt /
COPY constraints.txt /
RUN python -m venv /opt/ketfolio \
    && pip install --constraint /constraints.txt --no-deps --index-url "${TORCH_INDEX}" torch \
    && pip install --constraint /constraints.txt --requirement /requirements.txt


FROM dependencies AS application
COPY . /source
RUN pip install --no-deps --root /staged /source


FROM ${BASE_IMAGE}
# A fixed number, so that the volume stays writable from one image to the next.
RUN useradd --uid 10001 --user-group --home-dir /data --no-log-init ketfolio \
    && install --directory --owner ketfolio --group ketfolio /data
# Compiled kernels suit one processor, so they are kept in the volume and not in the image.
ENV PATH=/opt/ketfolio/bin:$PATH \
    HOME=/data \
    KETFOLIO_HOME=/data \
    KETFOLIO_DASHBOARD_HOST=0.0.0.0 \
    NUMBA_CACHE_DIR=/data/.cache/numba \
    PYTHONUNBUFFERED=1
COPY --from=dependencies /opt/ketfolio /opt/ketfolio
COPY --from=application /staged/opt/ketfolio /opt/ketfolio
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8642
HEALTHCHECK --interval=5m --timeout=30s --start-period=1m CMD ["ketfolio", "health"]
ENTRYPOINT ["ketfolio"]
CMD ["run"]
