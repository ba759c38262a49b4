# A copy for analysts that is never more than a few minutes old.
source: ${SOURCE_URL}
dest: ${DEST_URL}
tables:
  - {table: customers, excludeColumns: [password]}
  - {table: orders, where: "status <> 'draft'"}
maxDeletes: 20%
schedule: {cron: "*/5 * * * *"}
timeout: 4m
