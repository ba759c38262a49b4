# A MariaDB shop that dbsync copies to PostgreSQL every ten seconds. The dashboard is at http://127.0.0.1:8081.
# The databases' passwords are for this demonstration, in which their ports are not published.
name: dbsync

services:
  shop:
    image: mariadb:10.11
    environment:
      MARIADB_RANDOM_ROOT_PASSWORD: "1"
      MARIADB_DATABASE: shop
      MARIADB_USER: shop
      MARIADB_PASSWORD: demonstration
    volumes:
      - ./shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro
    healthcheck:
      test: [CMD, healthcheck.sh, --connect, --innodb_initialized]
      interval: 2s
      retries: 60

  replica:
    image: postgres:15
    environment:
      POSTGRES_USER: replica
      POSTGRES_PASSWORD: demonstration
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, replica]
      interval: 2s
      retries: 60

  dbsync:
    build: {context: .., dockerfile: docker/Dockerfile}
    environment:
      DBSYNC_TOKEN: ${DBSYNC_TOKEN:?set it to a long random text}
      SOURCE_URL: mysql://shop:demonstration@shop/shop
      DEST_URL: postgres://replica:demonstration@replica/replica
    ports: ["127.0.0.1:8081:8081"]
    volumes:
      - ./contracts:/etc/dbsync/contracts:ro
      - store:/var/lib/dbsync
    depends_on:
      shop: {condition: service_healthy}
      replica: {condition: service_healthy}

volumes:
  store:
