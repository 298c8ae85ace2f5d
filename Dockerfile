FROM python:3.12-slim AS build
WORKDIR /src
COPY requirements requirements
RUN python -m venv /opt/tools \
    && /opt/tools/bin/pip install --require-hashes -r requirements/installer.txt \
    && python -m venv --without-pip /opt/skillgrid \
    && /opt/tools/bin/uv pip install --python /opt/skillgrid --compile-bytecode \
        --require-hashes -r requirements/runtime.txt
COPY . .
RUN /opt/tools/bin/uv pip install --python /opt/skillgrid --compile-bytecode --no-deps \
    --build-constraints requirements/dev.txt .

FROM python:3.12-slim
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --system --uid 10001 skillgrid && install -d -o skillgrid -m 700 /data
COPY --from=build /opt/skillgrid /opt/skillgrid
ENV PATH=/opt/skillgrid/bin:$PATH SKILLGRID_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
# A worker answers this only with --port 8000.
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=5)"]
ENTRYPOINT ["skillgrid"]
CMD ["serve", "--host", "0.0.0.0"]
