# From the project's root: docker build --file docker/Dockerfile --tag dbsync:0.3.0 .

FROM debian:12-slim AS build
WORKDIR /src
COPY packaging/ packaging/
RUN packaging/install-packages.sh build deb
COPY . .
RUN packaging/build-deb.sh /out

FROM debian:12-slim
RUN --mount=from=build,source=/out,target=/out --mount=source=docker/install.sh,target=/install.sh /install.sh /out/*.deb
COPY docker/healthcheck.sh /usr/local/bin/dbsync-healthcheck
USER 10001:10001
ENV DBSYNC_STORE=sqlite:/var/lib/dbsync/store.db
VOLUME /var/lib/dbsync
EXPOSE 8081
HEALTHCHECK --interval=10s --timeout=5s CMD ["dbsync-healthcheck"]
ENTRYPOINT ["dbsync"]
# Listening beyond loopback needs DBSYNC_TOKEN.
CMD ["serve", "--listen", "0.0.0.0:8081", "--contracts", "/etc/dbsync/contracts"]
