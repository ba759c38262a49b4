# Every table of one SQLite file into another. The paths start at this file's folder.
source: sqlite:shop.db
dest: sqlite:replica.db
