# Build from the repository's root: docker build -f docker/Dockerfile .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=docker
RUN go build -trimpath -ldflags "-s -X main.release=$VERSION" -o /pgsmj ./cmd/pgsmj && scripts/notices >/NOTICES

# The C library and ICU are those of postgres:17-bookworm, so that text sorts as it does there.
FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates libicu72 locales tzdata \
    && localedef -i en_US -f UTF-8 en_US.UTF-8 && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/pgsmj pgsmj \
    && install -d -o pgsmj -g pgsmj -m 0700 /var/lib/pgsmj /var/cache/pgsmj
COPY --from=build /pgsmj /usr/bin/pgsmj
COPY --from=build /NOTICES /usr/share/doc/pgsmj/copyright
USER 10001:10001
ENV PGSMJ_LISTEN=0.0.0.0:6543 PGSMJ_DATA_DIR=/var/lib/pgsmj PGSMJ_SPILL_DIR=/var/cache/pgsmj
VOLUME /var/lib/pgsmj /var/cache/pgsmj
EXPOSE 6543
ENTRYPOINT ["pgsmj"]
CMD ["serve"]
