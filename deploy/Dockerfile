# From the repository's root: docker build -f deploy/Dockerfile -t agency .
FROM python:3.11-trixie AS build
COPY . /source
RUN python -m venv /opt/agency \
    && /opt/agency/bin/pip install --no-cache-dir --requirement /source/requirements.lock \
    && /opt/agency/bin/pip install --no-cache-dir /source

FROM python:3.11-slim-trixie
# Debian 13's client is version 17, which backup.sh needs for Postgres 17.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client-17 tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home agency \
    && install --directory --owner agency --mode 700 /backups /home/agency/.cache
COPY --from=build /opt/agency /opt/agency
COPY deploy/*.sh /opt/agency/deploy/
ENV PATH=/opt/agency/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/agency
# tini passes SIGTERM on, and reaps what the document readers leave.
ENTRYPOINT ["tini", "--"]
CMD ["agency", "worker"]
