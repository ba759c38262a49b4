# Production data for staging, without what identifies a person. Needs DBSYNC_MASK_KEY.
source: ${SOURCE_URL}
dest: ${DEST_URL}
tables:
  - table: customers
    mask:
      name: hash
      email: email
      password: {value: locked}
      phone: null
  - orders
schedule: {cron: "30 2 * * mon-fri", timezone: Europe/Berlin}
