source: ${SOURCE_URL}
dest: ${DEST_URL}
schedule: {every: 10s}
