# Untried: this file has not been built with a container engine. See docs/operation.md.
FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path api --root /usr/local

FROM debian:bookworm-slim
RUN useradd --system --uid 10001 --user-group braid && install -d -o braid -g braid /data
COPY --from=build /usr/local/bin/braid /usr/local/bin/braid
USER 10001
VOLUME /data
WORKDIR /data
ENV BRAID_DATA=/data BRAID_CACHE=/data BRAID_LISTEN=0.0.0.0:7171 BRAID_LOG_FORMAT=json
EXPOSE 7171
ENTRYPOINT ["braid"]
CMD ["serve"]
