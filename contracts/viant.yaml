# A contract in viant/dbsync's language. The login comes from ~/.secret/shop-reader.json.
Table: orders
IDColumns: [id]
Criteria:
  status: [paid, shipped]
Source:
  DriverName: mysql
  Descriptor: "[username]:[password]@tcp(shop-db:3306)/[dbname]?parseTime=true"
  Parameters: {dbname: shop}
  Credentials: shop-reader
Dest:
  DriverName: postgres
  Descriptor: "host=reports-db port=5432 user=sync dbname=[dbname] sslmode=disable"
  Parameters: {dbname: reports}
Transfer:
  EndpointIP: localhost:8080
Schedule:
  Frequency: {Value: 15, Unit: minute}
