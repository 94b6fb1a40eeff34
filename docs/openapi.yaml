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
                  unknown: {$ref: "#/components/schemas/Names", description: The rules that cannot be judged.}
                  id: {type: integer, description: Only if it is allocated or reserved.}
                  start: {type: integer}
                  end: {type: integer}
                  nodes: {$ref: "#/components/schemas/Names"}
                  pods_wanted: {type: integer, description: For a manifest on a cluster.}
                  pods_placed: {type: integer, description: Fewer if only its quorum had room.}
                  placement: {$ref: "#/components/schemas/Placement"}
                  seconds: {type: number, description: "To parse, match and format."}
                  warnings: {$ref: "#/components/schemas/Names"}
        default: {$ref: "#/components/responses/Error"}
  /v1/cancel:
    post:
      operationId: cancel
      summary: Release all that a job holds.
      parameters:
      - {name: id, in: query, required: true, schema: {type: integer}}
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
        default: {$ref: "#/components/responses/Error"}
  /v1/explain:
    post:
      operationId: explain
      summary: Say whether and when a jobspec or a manifest fits, and what is in its way.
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
                  unknown: {$ref: "#/components/schemas/Names", description: The rules that cannot be judged.}
                  evicts:
                    type: array
                    description: The pods that kube-scheduler would evict for it.
                    items:
                      type: object
                      properties:
                        id: {type: integer}
                        pod: {type: string}
                        node: {type: string}
                        breaks_budget: {type: string}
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
                    items:
                      allOf:
                      - {$ref: "#/components/schemas/Timings"}
                      - {type: object, properties: {from: {type: integer}, to: {type: integer}}}
                  use:
                    type: object
                    additionalProperties:
                      type: object
                      properties:
                        used: {type: integer}
                        total: {type: integer}
                        unit: {type: string}
                  peak_memory_bytes: {type: integer}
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
                      Empty, unless the pod is refused and the scheduler has evicted for its gang
                      without calling preempt. Then it is the reason, and stops further evictions.
        default: {$ref: "#/components/responses/Error"}
  /extender/preempt:
    post:
      operationId: preempt
      summary: The preempt verb of a kube-scheduler extender. It books nothing.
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
          description: The nodes on which the pod, with its gang, fits once the victims have gone.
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
        Nothing has changed. 400 bad request, 403 from a web page, 404 no such path, job or pod,
        405 wrong method, 409 no cluster is followed, 413 or 414 too large, 415 a form or an
        encoding, 503 not ready. 500 is a fault of the service's own, and promises nothing.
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
        count: {type: integer}
        min: {type: number}
        max: {type: number}
        mean: {type: number}
        median: {type: number}
        p99: {type: number}
