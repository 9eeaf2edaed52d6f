FROM python:3.11-slim

# For names in other scripts in downloaded figures.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-noto-core fonts-wqy-microhei \
    && rm -rf /var/lib/apt/lists/*

# "postgres,media,features" adds the built-in features, and several GB.
ARG EXTRAS=postgres,media
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[$EXTRAS]" \
    && useradd --create-home --uid 1000 tercet \
    && install -d -o tercet -g tercet -m 700 /data

USER tercet
WORKDIR /home/tercet
ENV TERCET_DATA_DIR=/data HF_HOME=/data/models
VOLUME /data
EXPOSE 8000
CMD ["tercet", "serve", "--host", "0.0.0.0"]
