openapi: 3.1.0
info:
  title: dbsync
  version: "1"
  description: The job API of `dbsync serve`. http-api.md explains it.
servers:
  - url: http://127.0.0.1:8081
security:
  - {}
  - token: []

paths:
  /v1/api/sync:
    post:
      operationId: sync
      summary: Run a contract
      requestBody: {$ref: "#/components/requestBodies/Contract"}
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default:
          description: The contract or the request was refused, or the job failed or was cancelled.
          content:
            application/json:
              schema:
                anyOf: [{$ref: "#/components/schemas/Error"}, {$ref: "#/components/schemas/Job"}]
  /v1/api/jobs:
    get:
      operationId: listJobs
      summary: The live jobs, then the last runs of other ids
      parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/items"}]
      responses:
        "200": {$ref: "#/components/responses/Jobs"}
        default: {$ref: "#/components/responses/Error"}
  /v1/api/job/{ids}:
    get:
      operationId: getJobs
      summary: The live or else the last run of each id
      parameters: [{$ref: "#/components/parameters/ids"}, {$ref: "#/components/parameters/items"}]
      responses:
        "200": {$ref: "#/components/responses/Jobs"}
        default: {$ref: "#/components/responses/Error"}
  /v1/api/job/{id}/cancel:
    post:
      operationId: cancelJob
      summary: Ask a live job to stop
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {$ref: "#/components/responses/Ok"}
        default: {$ref: "#/components/responses/Error"}
  /v1/api/history/{ids}:
    get:
      operationId: getHistory
      summary: Runs that have ended, newest first
      parameters: &history-parameters
        - {$ref: "#/components/parameters/ids"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/items"}
        - {name: before, in: query, description: The `Next` of the page before., schema: {type: integer, minimum: 1}}
      responses:
        "200": {$ref: "#/components/responses/History"}
        default: {$ref: "#/components/responses/Error"}
  /v1/api/job/history/{ids}:
    get:
      operationId: getJobHistory
      summary: The same, where viant/dbsync documents it
      parameters: *history-parameters
      responses:
        "200": {$ref: "#/components/responses/History"}
        default: {$ref: "#/components/responses/Error"}
  /v1/api/schedules:
    get:
      operationId: listSchedules
      summary: All schedules, by id
      responses:
        "200":
          description: The schedules.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [Items, BrokenFiles]
                properties:
                  Items: {type: array, items: {$ref: "#/components/schemas/Schedule"}}
                  BrokenFiles: {$ref: "#/components/schemas/Messages"}
        default: {$ref: "#/components/responses/Error"}
  /v1/api/schedules/{id}:
    get:
      operationId: getSchedule
      summary: One schedule
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {$ref: "#/components/responses/Schedule"}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putSchedule
      summary: Store or replace a scheduled contract
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Contract"}
      responses:
        "200": {$ref: "#/components/responses/Schedule"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteSchedule
      summary: Remove a schedule; its history and a live run stay
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {$ref: "#/components/responses/Ok"}
        default: {$ref: "#/components/responses/Error"}
  /v1/api/schedules/{id}/run:
    post:
      operationId: runSchedule
      summary: Queue a run now, without using up a repeat
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}
  /v1/api/schedules/{id}/pause:
    post:
      operationId: pauseSchedule
      summary: Start no more runs
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {$ref: "#/components/responses/Schedule"}
        default: {$ref: "#/components/responses/Error"}
  /v1/api/schedules/{id}/resume:
    post:
      operationId: resumeSchedule
      summary: Go on from the next time due
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {$ref: "#/components/responses/Schedule"}
        default: {$ref: "#/components/responses/Error"}
  /v1/api/status:
    get:
      operationId: getStatus
      summary: A summary of all jobs and schedules
      responses:
        "200":
          description: The summary.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Summary"}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: getMetrics
      summary: Prometheus metrics
      responses:
        "200": {description: The text format., content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /status:
    get:
      operationId: getLiveness
      summary: Liveness
      security: []
      responses:
        "200": {description: The process answers., content: {text/plain: {schema: {const: ok}}}}
        default: {$ref: "#/components/responses/Error"}
  /:
    get:
      operationId: getDashboard
      summary: The dashboard
      security: []
      responses:
        "200": {description: The page., content: {text/html: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "The server's DBSYNC_TOKEN. Without one, only root and the server's own user may use other methods than GET."}

  parameters:
    id: {name: id, in: path, required: true, schema: {type: string, maxLength: 200}}
    ids: {name: ids, in: path, required: true, schema: {type: array, items: {type: string, maxLength: 200}}}
    limit: {name: limit, in: query, description: Of runs that have ended., schema: {type: integer, minimum: 1, maximum: 1000}}
    items: {name: items, in: query, description: Whether each Job has its Items., schema: {type: boolean, default: true}}

  requestBodies:
    Contract:
      required: true
      content:
        application/json: {schema: {$ref: contract.schema.json}}
        application/yaml: {schema: {$ref: contract.schema.json}}

  responses:
    Ok:
      description: Done.
      content:
        application/json:
          schema: {type: object, additionalProperties: false, required: [Status], properties: {Status: {const: ok}}}
    Error:
      description: The request was refused, or the store failed.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Job:
      description: The job.
      content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
    Jobs:
      description: The jobs.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [Jobs]
            properties:
              Jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
    History:
      description: A page of runs.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [Items, Next]
            properties:
              Items: {type: array, items: {$ref: "#/components/schemas/Job"}}
              Next: {type: [integer, "null"], description: Null on the last page.}
    Schedule:
      description: The schedule.
      content: {application/json: {schema: {$ref: "#/components/schemas/Schedule"}}}

  schemas:
    Time: {type: string, format: date-time, pattern: '^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$'}
    MaybeTime: {anyOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
    Status: {enum: [queued, running, done, error, cancelled]}
    Messages: {type: object, additionalProperties: {type: string}}
    Ids: {type: array, items: {type: string}}
    Error:
      type: object
      additionalProperties: false
      required: [Status, Error]
      properties:
        Status: {const: error}
        Error: {type: string, minLength: 1}
    Counts:
      type: object
      required: [SourceCount, DestCount, Transferred, Inserted, Updated, Deleted]
      properties:
        SourceCount: {type: integer, description: Rows in scope before the run; exact once it is done.}
        DestCount: {type: integer}
        Transferred: {type: integer, description: Inserted and Updated.}
        Inserted: {type: integer}
        Updated: {type: integer}
        Deleted: {type: integer}
    Transferable:
      allOf: [{$ref: "#/components/schemas/Counts"}]
      unevaluatedProperties: false
      required: [Table, Status]
      properties:
        Table: {type: string}
        Partition: {type: string}
        Status: {$ref: "#/components/schemas/Status"}
    Job:
      allOf: [{$ref: "#/components/schemas/Counts"}]
      unevaluatedProperties: false
      required:
        [ID, RunID, Status, Error, Chunked, StartTime, EndTime, Progress, Notices, Trigger, DueTime, Node, Shard, JobID,
         TimeTakenInMs]
      properties:
        ID: {type: string}
        RunID: {type: string}
        Status: {$ref: "#/components/schemas/Status"}
        Error: {type: string}
        Chunked: {type: boolean}
        StartTime: {$ref: "#/components/schemas/Time"}
        EndTime: {$ref: "#/components/schemas/MaybeTime"}
        Progress:
          allOf: [{$ref: "#/components/schemas/Counts"}]
          unevaluatedProperties: false
          required: [Pct]
          properties:
            Pct: {type: number, minimum: 0, maximum: 100}
        Items: {type: array, items: {$ref: "#/components/schemas/Transferable"}}
        Notices: {type: array, items: {type: string}}
        Trigger: {enum: [command, request, schedule]}
        DueTime: {$ref: "#/components/schemas/Time"}
        Node: {type: string, description: "The process that ran it, as host:pid."}
        Shard: {type: [string, "null"], description: "As I/N, in the history."}
        JobID: {type: string, description: The same as ID.}
        TimeTakenInMs: {type: [integer, "null"]}
    Schedule:
      type: object
      additionalProperties: false
      required: [ID, URL, Status, Active, NextRun, LateByMs, Remaining, LastRun, Error, Schedule]
      properties:
        ID: {type: string}
        URL: {type: string, description: Its file; empty if it was PUT.}
        Status: {enum: [stuck, late, running, paused, failing, finished, scheduled]}
        Active: {type: boolean}
        NextRun: {$ref: "#/components/schemas/MaybeTime"}
        LateByMs: {type: integer}
        Remaining: {type: [integer, "null"]}
        Error: {type: string, description: What is wrong with its file.}
        LastRun:
          type: [object, "null"]
          additionalProperties: false
          required: [RunID, Status, Error, EndTime]
          properties:
            RunID: {type: string}
            Status: {$ref: "#/components/schemas/Status"}
            Error: {type: string}
            EndTime: {$ref: "#/components/schemas/MaybeTime"}
        Schedule:
          type: object
          additionalProperties: false
          required: [Cron, Every, Once, Timezone, Priority, NextRun, Disabled, ErrorCount]
          properties:
            Cron: {type: string}
            Every: {type: string}
            Once: {type: string}
            Timezone: {type: string}
            Priority: {type: integer}
            NextRun: {$ref: "#/components/schemas/MaybeTime"}
            Disabled: {type: boolean}
            ErrorCount: {type: integer, description: Failed runs in a row.}
    Summary:
      type: object
      additionalProperties: false
      required:
        [Status, Error, Errors, Transferred, LastSyncTime, UpTime, LiveJobs, Schedules, Late, Stuck, BrokenFiles,
         PendingHooks]
      properties:
        Status: {enum: [ok, error]}
        Error: {type: string}
        Errors: {$ref: "#/components/schemas/Messages"}
        Transferred: {type: object, additionalProperties: {type: integer}}
        LastSyncTime: {$ref: "#/components/schemas/MaybeTime"}
        UpTime: {type: string}
        LiveJobs: {type: integer}
        Schedules: {type: integer}
        Late: {$ref: "#/components/schemas/Ids"}
        Stuck: {$ref: "#/components/schemas/Ids"}
        BrokenFiles: {$ref: "#/components/schemas/Messages"}
        PendingHooks: {type: integer}
