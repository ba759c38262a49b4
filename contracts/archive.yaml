# Keeps every order, also those that the source has purged. Each run reads only the orders that changed lately.
source: ${SOURCE_URL}
dest: ${DEST_URL}
table: orders
destTable: order_archive
mode: upsert
cursor: updated_at
cursorOverlap: 10m
transform: {status: "upper(status)"}
schedule: {every: 1m}
