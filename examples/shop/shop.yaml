# Keeps a PostgreSQL copy of the MariaDB shop in shop.sql.
source: ${SOURCE_URL}
dest: ${DEST_URL}
tables:
  - "*"
  # PostgreSQL has no zero dates.
  - {table: coupons, transform: {expires_at: "nullif(expires_at, '0000-00-00 00:00:00')"}}
  - {table: customers, transform: {born: "nullif(born, '0000-00-00')"}}
  # A view is synced only if it is named, and arrives as a table.
  - {table: revenue_by_day, idColumns: [day]}
schedule: {every: 1m}
