FROM python:3.11-slim

# The fonts are for names in other scripts in downloaded figures, and restic is for off-site backups.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-noto-core fonts-wqy-microhei restic tini \
    && rm -rf /var/lib/apt/lists/*

# "postgres,media,features" adds the built-in features, and several GB.
ARG EXTRAS=postgres,media
COPY . /source
RUN python -m venv /opt/tercet \
    && /opt/tercet/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[$EXTRAS]" \
    && useradd --create-home --uid 1000 tercet \
    && install -d -o tercet -g tercet -m 700 /data \
    && install /source/deploy/container-command /usr/local/bin/tercet

WORKDIR /home/tercet
# There is no VOLUME, so that Tercet can tell when nothing is mounted here.
ENV TERCET_DATA_DIR=/data HF_HOME=/data/models
EXPOSE 8000
CMD ["tini", "-s", "--", "sh", "-c", "exec tercet serve --host 0.0.0.0 --port \"${PORT:-8000}\""]
