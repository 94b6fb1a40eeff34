openapi: 3.0.3
info:
  title: resource-query
  version: "1"
  description: >
    What `resource-query --serve` answers. Bookings made through /v1/match live in memory, and end
    with the process. On any address but loopback, a client must show a TLS certificate.
servers:
- url: http://127.0.0.1:8470
paths:
  /v1/match:
    post:
      operationId: match
      summary: Match a jobspec or a manifest. Not fitting is an answer, with status 200.
      parameters:
      - name: op
        in: query
        schema:
          type: string
          default: allocate
          enum: [allocate, allocate_orelse_reserve, allocate_with_satisfiability, satisfiability,
                 without_allocating, without_allocating_future]
      - {name: ttl, in: query, schema: {type: string},
         description: "Cancel the booking after so much real time, such as 90s or 2h."}
      requestBody: {$ref: "#/components/requestBodies/Jobspec"}
      responses:
        "200":
          description: The result. Times, nodes and placement are there if something matched.
          content:
            application/json:
              schema:
                type: object
                required: [result, seconds, warnings]
                properties:
                  result:
                    type: string
                    enum: [allocated, reserved, matched, satisfiable, no_match, unsatisfiable,
                           unknown]
                  unknown: {$ref: "#/components/schemas/Doubts"}
                  id: {type: integer, description: Only if it is allocated or reserved.}
                  start: {type: integer}
                  end: {type: integer}
                  nodes: {$ref: "#/components/schemas/Names"}
                  pods_wanted: {type: integer, description: For a manifest on a cluster.}
                  pods_placed: {type: integer, description: Fewer if only its quorum had room.}
                  placement: {$ref: "#/components/schemas/Placement"}
                  seconds: {type: number, description: "To parse, match and format."}
                  events: {$ref: "#/components/schemas/Events"}
                  warnings: {$ref: "#/components/schemas/Names"}
        default: {$ref: "#/components/responses/Error"}
  /v1/renew:
    post:
      operationId: renew
      summary: Have a job canceled after a time from now, in place of any earlier expiry.
      parameters:
      - {$ref: "#/components/parameters/Id"}
      - {name: ttl, in: query, required: true, schema: {type: string},
         description: "Real time, such as 90s or 2h."}
      responses:
        "200":
          description: The result.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Renewed"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/cancel:
    post:
      operationId: cancel
      summary: Release all that a job holds.
      parameters:
      - {$ref: "#/components/parameters/Id"}
      responses:
        "200":
          description: The job has ended.
          content:
            application/json:
              schema:
                type: object
                properties:
                  result: {type: string, enum: [canceled]}
                  id: {type: integer}
                  vertices: {type: integer}
                  events: {$ref: "#/components/schemas/Events"}
                  warnings: {$ref: "#/components/schemas/Names"}
        default: {$ref: "#/components/responses/Error"}
  /v1/explain:
    post:
      operationId: explain
      summary: Say whether and when a jobspec or a manifest fits, and what is in its way.
      parameters:
      - {$ref: "#/components/parameters/Queue"}
      - {$ref: "#/components/parameters/Priority"}
      - {$ref: "#/components/parameters/User"}
      - {$ref: "#/components/parameters/Account"}
      requestBody: {$ref: "#/components/requestBodies/Jobspec"}
      responses:
        "200":
          description: As `explain --json` prints it. Nothing is booked.
          content:
            application/json:
              schema:
                type: object
                required: [fits, in_the_way, nodes, fitting_nodes, causes, warnings]
                properties:
                  fits: {type: string, enum: [now, later, blocked, never, unknown]}
                  start: {type: integer}
                  wanted: {type: integer, description: The pods of a manifest that fits now.}
                  placed: {type: integer, description: Those of them that have room.}
                  unknown: {$ref: "#/components/schemas/Doubts"}
                  evicts: {$ref: "#/components/schemas/Evicted"}
                  growth: {$ref: "#/components/schemas/Growth"}
                  in_the_way: {type: array, items: {type: integer}}
                  jobspec: {type: string}
                  queue:
                    type: object
                    description: What the job's queue would do, where queues are declared.
                    properties:
                      name: {type: string}
                      outcome: {type: string, enum: [starts, waits, refused]}
                      reason: {type: string}
                      evicts: {type: array, items: {type: integer}}
                      evicts_workloads: {type: array, items: {type: string}}
                      admitted: {type: boolean}
                      flavors: {type: array, items: {type: string}}
                      borrows: {type: boolean}
                  pods_in_the_way: {$ref: "#/components/schemas/Names"}
                  reason: {type: string}
                  level:
                    type: object
                    properties:
                      type: {type: string}
                      unit: {type: string}
                      scope: {type: string}
                      needed: {type: integer}
                      most: {type: integer}
                  nodes: {type: integer}
                  fitting_nodes: {type: integer}
                  causes: {$ref: "#/components/schemas/Causes"}
                  pods:
                    type: array
                    description: For a manifest on a cluster, each set of pods that are alike.
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        least: {type: integer}
                        most: {type: integer}
                        requests: {type: string}
                        room: {type: integer}
                        fitting_nodes: {type: integer}
                        causes: {$ref: "#/components/schemas/Causes"}
                  warnings: {$ref: "#/components/schemas/Names"}
        default: {$ref: "#/components/responses/Error"}
  /v1/candidates:
    post:
      operationId: candidates
      summary: Name the nodes that could take the job now.
      parameters:
      - {$ref: "#/components/parameters/Queue"}
      requestBody: {$ref: "#/components/requestBodies/Jobspec"}
      responses:
        "200":
          description: The result.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Candidates"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/check:
    post:
      operationId: check
      summary: Say whether the workloads of some manifests fit, all together.
      requestBody: {$ref: "#/components/requestBodies/Jobspec"}
      responses:
        "200":
          description: The result.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Checked"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/drain:
    get:
      operationId: drain
      summary: Say where the pods of some nodes would go. Give one of the parameters.
      parameters:
      - {name: nodes, in: query, schema: {type: string},
         description: "Nodes or zones, with commas between."}
      - {name: each, in: query, schema: {type: string},
         description: "A label whose values are tried in turn, or `node`."}
      responses:
        "200":
          description: The result.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Drained"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pending:
    get:
      operationId: pending
      summary: Explain each pod that was loaded without a node.
      responses:
        "200":
          description: The result.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Pending"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/find:
    get:
      operationId: find
      summary: List the resources that an expression selects.
      parameters:
      - {name: expression, in: query, required: true, schema: {type: string},
         description: "As for `find`, such as status=up."}
      responses:
        "200":
          description: The result.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Found"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/submit:
    post:
      operationId: submit
      summary: Put a job in a queue.
      parameters:
      - {$ref: "#/components/parameters/Queue"}
      - {$ref: "#/components/parameters/Priority"}
      - {$ref: "#/components/parameters/User"}
      - {$ref: "#/components/parameters/Account"}
      - {name: runtime, in: query, schema: {type: string},
         description: "By default, the duration in the jobspec."}
      requestBody: {$ref: "#/components/requestBodies/Jobspec"}
      responses:
        "200":
          description: The result.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Submitted"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/resize:
    post:
      operationId: resize
      summary: Change the number of workers of a submitted job. Give `count` or `by`.
      parameters:
      - {$ref: "#/components/parameters/Id"}
      - {name: count, in: query, schema: {type: integer},
         description: "How many in all."}
      - {name: by, in: query, schema: {type: integer},
         description: "How many more or, below 0, fewer."}
      - {name: slot, in: query, schema: {type: string},
         description: "The label of the entry."}
      responses:
        "200":
          description: The result.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Submitted"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/queue:
    get:
      operationId: queue
      summary: List the submitted jobs, with their expected starts and why they wait.
      parameters:
      - {name: id, in: query, schema: {type: integer},
         description: "This job alone."}
      responses:
        "200":
          description: The result.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Queue"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/quota:
    get:
      operationId: quota
      summary: List the quotas of the queues and cohorts, and what is used, borrowed and lent.
      responses:
        "200":
          description: The result.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Quotas"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/advance:
    post:
      operationId: advance
      summary: Move the clock.
      parameters:
      - {name: by, in: query, required: true, schema: {type: string},
         description: "A duration, or `idle` for until nothing more will happen."}
      responses:
        "200":
          description: The result.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Clock"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/status:
    get:
      operationId: status
      summary: What is booked. With one of the parameters, that job or that pod alone.
      parameters:
      - {name: id, in: query, schema: {type: integer}}
      - {name: pod, in: query, description: A UID., schema: {type: string}}
      responses:
        "200":
          description: Everything, a job or a pod.
          content:
            application/json:
              schema:
                oneOf:
                - {$ref: "#/components/schemas/Status"}
                - {$ref: "#/components/schemas/Job"}
                - {$ref: "#/components/schemas/Pod"}
        default: {$ref: "#/components/responses/Error"}
  /v1/stat:
    get:
      operationId: stat
      summary: Match times in seconds, use by type, and peak memory.
      responses:
        "200":
          description: As `stat --json` prints it.
          content:
            application/json:
              schema:
                type: object
                properties:
                  matched: {$ref: "#/components/schemas/Timings"}
                  failed: {$ref: "#/components/schemas/Timings"}
                  by_load:
                    type: array
                    items: {$ref: "#/components/schemas/Timings"}
                  use:
                    type: object
                    additionalProperties:
                      type: object
                      properties:
                        used: {type: integer}
                        total: {type: integer}
                        unit: {type: string}
                  peak_memory_bytes: {type: integer}
                  warnings: {$ref: "#/components/schemas/Names"}
        default: {$ref: "#/components/responses/Error"}
  /extender/filter:
    post:
      operationId: filter
      summary: The filter verb of a kube-scheduler extender. It books the pod, and its gang.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Pod]
              properties:
                Pod: {type: object}
                NodeNames: {type: array, nullable: true, items: {type: string}}
                Nodes: {type: object, nullable: true, description: "A NodeList, if not NodeNames."}
      responses:
        "200":
          description: One node in the form of the request, or none and the reason.
          content:
            application/json:
              schema:
                type: object
                properties:
                  NodeNames: {$ref: "#/components/schemas/Names"}
                  Nodes: {type: object}
                  FailedAndUnresolvableNodes: {type: object, additionalProperties: {type: string}}
                  Error:
                    type: string
                    description: >
                      Why the call failed, or else empty. It is also the reason for a refusal if the
                      scheduler has evicted for the gang without calling preempt, and stops that.
        default: {$ref: "#/components/responses/Error"}
  /extender/preempt:
    post:
      operationId: preempt
      summary: The preempt verb of a kube-scheduler extender. It books a gang that evicts.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Pod]
              properties:
                Pod: {type: object}
                NodeNameToMetaVictims: {$ref: "#/components/schemas/Victims"}
                NodeNameToVictims:
                  type: object
                  nullable: true
                  description: The same with whole pods, if not NodeNameToMetaVictims.
      responses:
        "200":
          description: Where the scheduler may evict for the pod, and whom.
          content:
            application/json:
              schema:
                type: object
                properties:
                  NodeNameToMetaVictims: {$ref: "#/components/schemas/Victims"}
        default: {$ref: "#/components/responses/Error"}
  /healthz:
    get:
      operationId: healthz
      summary: Whether the process answers at all.
      responses:
        "200": {$ref: "#/components/responses/Text"}
  /readyz:
    get:
      operationId: readyz
      summary: Whether it answers matches. Until it is in sync with its cluster, it does not.
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "503": {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: metrics
      summary: Metrics in Prometheus's text format.
      responses:
        "200": {$ref: "#/components/responses/Text"}
components:
  parameters:
    Id: {name: id, in: query, required: true, schema: {type: integer}}
    Queue: {name: queue, in: query, schema: {type: string}}
    Priority: {name: priority, in: query, description: A class or a number., schema: {type: string}}
    User: {name: user, in: query, schema: {type: string}}
    Account: {name: account, in: query, schema: {type: string}}
  requestBodies:
    Jobspec:
      required: true
      description: A jobspec or a Kubernetes manifest. Its format is told from the content.
      content:
        application/yaml: {schema: {type: string}}
        application/json: {schema: {type: object}}
  responses:
    Text:
      description: Plain text.
      content:
        text/plain: {schema: {type: string}}
    Error:
      description: >
        Nothing has changed. 400 bad request, 403 from a web page, for a foreign Host or without
        the right to change things, 404 no such path, job or pod, 405 wrong method, 409 not for
        this kind of service, 413, 414 or 431 too large, 415 a form or an encoding, 503 not ready
        or too busy. 500 is a fault of the service's own, and promises nothing.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties: {error: {type: string}}
  schemas:
    Names: {type: array, items: {type: string}}
    Victims:
      type: object
      nullable: true
      description: The pods to evict, by the name of their node.
      additionalProperties:
        type: object
        properties:
          Pods: {type: array, items: {type: object, properties: {UID: {type: string}}}}
          NumPDBViolations: {type: integer}
    Causes:
      type: array
      items:
        type: object
        properties: {nodes: {type: integer}, cause: {type: string}}
    Placement:
      description: In the format of --match-format, as JSON if it is JSON and as a string if not.
      oneOf: [{type: string}, {type: object}, {type: array, items: {}}]
    Job:
      type: object
      required: [id, state, start, end, nodes]
      properties:
        id: {type: integer}
        state: {type: string, enum: [allocated, reserved]}
        start: {type: integer}
        end: {type: integer}
        nodes: {$ref: "#/components/schemas/Names"}
        placement: {$ref: "#/components/schemas/Placement"}
        source: {type: string, description: '"request", or the name of a pod from --pods.'}
        name: {type: string}
        seconds: {type: number}
        warnings: {$ref: "#/components/schemas/Names"}
    Pod:
      type: object
      required: [name, state]
      properties:
        name: {type: string}
        state: {type: string, enum: [waiting, nominated, held, steered, bound, succeeded]}
        gang: {type: string}
        node: {type: string}
    Status:
      type: object
      required: [jobs]
      description: All but the jobs are there only if a cluster is followed.
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
        nodes: {type: integer}
        pods: {type: object, description: By state., additionalProperties: {type: integer}}
        refused:
          type: object
          description: The last reason, by gang or by the UID of a pod without one.
          additionalProperties: {type: string}
    Timings:
      type: object
      properties:
        from: {type: integer, description: "In by_load, the load in percent."}
        to: {type: integer}
        count: {type: integer}
        min: {type: number}
        max: {type: number}
        mean: {type: number}
        median: {type: number}
        p99: {type: number}
    Doubts: {type: array, description: The rules that cannot be judged., items: {type: string}}
    Fits: {type: boolean, nullable: true, description: Null if it is unknown.}
    Time: {type: integer, nullable: true}
    Evicted:
      type: array
      description: The pods that kube-scheduler would evict for it.
      items:
        type: object
        properties:
          id: {type: integer}
          pod: {type: string}
          node: {type: string}
          breaks_budget: {type: string}
    Events:
      type: array
      description: What the queues did meanwhile.
      items:
        type: object
        properties:
          time: {type: integer}
          job: {type: integer}
          event: {type: string}
          text: {type: string}
    Renewed:
      type: object
      properties: {id: {type: integer}, ttl: {type: integer, description: Seconds.}}
    Candidates:
      type: object
      required: [nodes]
      properties:
        nodes: {$ref: "#/components/schemas/Names"}
        unknown: {$ref: "#/components/schemas/Doubts"}
        warnings: {$ref: "#/components/schemas/Names"}
    Growth:
      type: object
      description: What node groups could do for it, where it has no room.
      properties:
        fits: {description: 'true, false, or null if that is unknown.'}
        add: {type: object, additionalProperties: {type: integer}}
        text: {type: string}
    Checked:
      type: object
      required: [workloads]
      properties:
        workloads:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              kind: {type: string}
              fits: {$ref: "#/components/schemas/Fits"}
              wanted: {type: integer}
              placed: {type: integer}
              queue:
                type: object
                properties:
                  name: {type: string}
                  flavors: {$ref: "#/components/schemas/Names"}
                  borrows: {type: boolean}
                  evicts: {$ref: "#/components/schemas/Names"}
              warnings: {$ref: "#/components/schemas/Names"}
              growth: {$ref: "#/components/schemas/Growth"}
        warnings: {$ref: "#/components/schemas/Names"}
    Drained:
      type: object
      required: [fits, drains]
      properties:
        fits: {$ref: "#/components/schemas/Fits"}
        drains:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              fits: {$ref: "#/components/schemas/Fits"}
              moved: {type: integer}
              pods:
                type: array
                items:
                  type: object
                  properties:
                    id: {type: integer}
                    pod: {type: string}
                    fate: {type: string, enum: [moves, stays, stranded, held, unknown]}
                    node: {type: string}
                    has_controller: {type: boolean}
                    reason: {type: string}
        warnings: {$ref: "#/components/schemas/Names"}
    Pending:
      type: object
      required: [pods]
      properties:
        pods:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              fits: {$ref: "#/components/schemas/Fits"}
              reason: {type: string}
              fitting_nodes: {type: integer}
              causes: {$ref: "#/components/schemas/Causes"}
              evicts: {$ref: "#/components/schemas/Evicted"}
        warnings: {$ref: "#/components/schemas/Names"}
    Found:
      type: object
      required: [found]
      properties:
        expression: {type: string}
        found: {$ref: "#/components/schemas/Placement"}
        warnings: {$ref: "#/components/schemas/Names"}
    Submitted:
      type: object
      required: [now, id, state]
      properties:
        now: {type: integer}
        id: {type: integer}
        state: {type: string}
        growing_to: {type: integer}
        events: {$ref: "#/components/schemas/Events"}
        warnings: {$ref: "#/components/schemas/Names"}
    Size:
      type: array
      items:
        type: object
        properties: {type: {type: string}, label: {type: string}, count: {type: integer}}
    Queue:
      type: object
      required: [now, jobs]
      properties:
        now: {type: integer}
        jobs:
          type: array
          items:
            type: object
            properties:
              id: {type: integer}
              jobspec: {type: string}
              name: {type: string}
              queue: {type: string}
              priority: {type: integer}
              state: {type: string}
              preemptions: {type: integer}
              flavors: {$ref: "#/components/schemas/Names"}
              submit: {type: integer}
              start: {$ref: "#/components/schemas/Time"}
              end: {$ref: "#/components/schemas/Time"}
              expected_start: {$ref: "#/components/schemas/Time"}
              reserved_start: {$ref: "#/components/schemas/Time"}
              reason: {type: string}
              size: {$ref: "#/components/schemas/Size"}
              growth:
                type: object
                properties:
                  size: {$ref: "#/components/schemas/Size"}
                  expected_start: {$ref: "#/components/schemas/Time"}
                  reserved_start: {$ref: "#/components/schemas/Time"}
                  reason: {type: string}
        warnings: {$ref: "#/components/schemas/Names"}
    Clock:
      type: object
      required: [now, running, waiting]
      properties:
        now: {type: integer}
        running: {type: integer}
        waiting: {type: integer}
        events: {$ref: "#/components/schemas/Events"}
        warnings: {$ref: "#/components/schemas/Names"}
    Quotas:
      type: object
      required: [now, accounts]
      properties:
        now: {type: integer}
        accounts:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              kind: {type: string, enum: [queue, cohort]}
              parent: {type: string, nullable: true}
              share: {type: number, nullable: true}
              quotas:
                type: array
                items:
                  type: object
                  properties:
                    flavor: {type: string, nullable: true}
                    resource: {type: string}
                    unit: {type: string}
                    nominal: {type: integer}
                    used: {type: integer}
                    borrowed: {type: integer}
                    lent: {type: integer}
                    most: {type: integer, nullable: true}
        warnings: {$ref: "#/components/schemas/Names"}
