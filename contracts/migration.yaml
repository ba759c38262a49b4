# Moves a whole MySQL database to PostgreSQL, but for its scratch tables.
source: ${SOURCE_URL}
dest: ${DEST_URL}
exclude: ["*_tmp"]
