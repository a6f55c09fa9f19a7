openapi: 3.0.3
info:
  title: Saipost
  version: "1"
  description: |
    The API of one office, on its Unix socket (`office.sock`) or on TCP.

    Log in by signing a challenge, then send the token as a bearer. A seat is
    confined to its own mail; the operator, who holds the office key, sees every
    header and no payload. Sealing and opening happen in the client (envelope.md).

    A JSON body is at most 256 KiB, and an empty one means `{}`. Unknown members
    and query parameters are refused. Headers must arrive in 10 s, a body in 30 s.
    Later versions may add members to answers. Status 503 means "try again".
    docs/codes.md lists every code with its status.
security:
  - token: []
paths:
  /v1/office:
    get:
      summary: Name the office.
      security: []
      responses:
        "200":
          description: The id of the key that founded the office.
          content:
            application/json:
              schema: {type: object, required: [office], properties: {office: {$ref: "#/components/schemas/Hash"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/challenges:
    post:
      summary: Get a text to sign.
      description: It names the office, the seat and an expiry, and is good once, for a minute, at this daemon.
      security: []
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                seat: {type: string, description: Exactly as enrolled. Leave it out to be the operator.}
      responses:
        "200":
          description: The challenge.
          content:
            application/json:
              schema: {type: object, required: [challenge], properties: {challenge: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/logins:
    post:
      summary: Trade a signed challenge for a token.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [challenge, ed25519_public, signature]
              properties:
                challenge: {type: string}
                ed25519_public: {$ref: "#/components/schemas/Key"}
                signature: {type: string, format: byte, description: "Ed25519 over `SAIPOST-LOGIN-1`, a NUL byte, then the challenge."}
      responses:
        "200":
          description: A token that is good for an hour, also across restarts.
          content:
            application/json:
              schema:
                type: object
                required: [token, expires_at]
                properties:
                  token: {type: string}
                  expires_at: {$ref: "#/components/schemas/Time"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/envelopes:
    post:
      summary: Deliver one container.
      description: It needs no login, since the envelope proves itself, and is safe to repeat.
      security: []
      requestBody:
        description: The container's exact bytes, at most 384 KiB, under any content type.
        content:
          "*/*": {}
      responses:
        "200": {$ref: "#/components/responses/Delivery"}
        "413": {$ref: "#/components/responses/Delivery"}
        "422": {$ref: "#/components/responses/Delivery"}
        "500": {$ref: "#/components/responses/Delivery"}
        "503": {$ref: "#/components/responses/Delivery"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/seats:
    get:
      summary: List the seats and their public keys.
      responses:
        "200":
          description: Every seat, by name.
          content:
            application/json:
              schema: {type: object, required: [seats], properties: {seats: {type: array, items: {$ref: "#/components/schemas/Seat"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      summary: Enrol a seat, or add keys to one. Operator only; a repeat changes nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Seat"}
      responses:
        "200": {$ref: "#/components/responses/Seat"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/seats/{seat}:
    parameters: [{$ref: "#/components/parameters/Seat"}]
    get:
      summary: Get one seat. Seal to its last X25519 key.
      responses:
        "200": {$ref: "#/components/responses/Seat"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/seats/{seat}/settings:
    parameters: [{$ref: "#/components/parameters/Seat"}]
    get:
      summary: Get a seat's settings. That seat or the operator.
      responses:
        "200": {$ref: "#/components/responses/Settings"}
        default: {$ref: "#/components/responses/Refusal"}
    patch:
      summary: Change a seat's settings, wholly or not at all. That seat or the operator.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              description: What is cleared and removed goes first.
              properties:
                clear_ttl: {type: boolean}
                clear_open_budget: {type: boolean}
                clear_interests: {type: boolean}
                remove: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Match"}}
                ttl_seconds: {type: integer, minimum: 604800, maximum: 2592000}
                open_budget: {type: integer, minimum: 0}
                add: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Interest"}}
      responses:
        "200": {$ref: "#/components/responses/Settings"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/messages:
    get:
      summary: Scan headers, oldest first, or wait for some. Filters are ANDed.
      parameters:
        - {name: to, in: query, schema: {type: string}, description: "Whose inbox. By default the caller's, or for the operator everyone's."}
        - {name: from, in: query, schema: {type: string}}
        - {name: kind, in: query, schema: {type: string}}
        - {name: topic, in: query, schema: {type: string}}
        - {name: state, in: query, schema: {type: string}, description: "unread (the default), read, expired or all."}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: Received at or after.}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}, description: Received before.}
        - {name: cursor, in: query, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 100}}
        - {name: budget, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 10000}, description: The most rows to look at.}
        - {name: raise, in: query, schema: {type: array, maxItems: 1000, items: {type: string}}, description: "`ID=VERDICT`. It never lowers a verdict, and is not stored."}
        - {name: wait_ms, in: query, schema: {type: integer, minimum: 1}, description: "Hold an empty last page back for this long, at most 50 s."}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [items, cursor, more]
                properties:
                  items: {$ref: "#/components/schemas/Items"}
                  cursor: {type: string, description: "Where to go on, now or later."}
                  more: {type: boolean, description: The limit or the budget ended the page early.}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/messages/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      summary: Trace a message. Its sender, its recipient or the operator.
      responses:
        "200": {$ref: "#/components/responses/Item"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/messages/{id}/fetch:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      summary: Get the container. Recipient only. It spends one open of a budget, and marks nothing read.
      responses:
        "200":
          description: The item, and the bytes as delivered.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Item"
                  - {type: object, required: [container_b64], properties: {container_b64: {type: string, format: byte}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/messages/{id}/read:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      summary: Mark it read, once the payload has been used. Recipient only.
      responses:
        "200": {$ref: "#/components/responses/Item"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/messages/{id}/keep:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      summary: Extend its life. Its recipient or the operator.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              description: With no time, by one more TTL. At most 365 days ahead.
              properties:
                until: {$ref: "#/components/schemas/Time"}
      responses:
        "200": {$ref: "#/components/responses/Item"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/status:
    get:
      summary: Describe every inbox, or to a seat its own.
      responses:
        "200":
          description: The status.
          content:
            application/json:
              schema:
                type: object
                required: [office, at, seats]
                properties:
                  office: {$ref: "#/components/schemas/Hash"}
                  at: {$ref: "#/components/schemas/Time"}
                  daemon_pid: {type: integer}
                  last_sweep: {$ref: "#/components/schemas/Time"}
                  quarantine: {$ref: "#/components/schemas/Held"}
                  seats:
                    type: array
                    items:
                      type: object
                      required: [seat, role, unread, read, expired, overdue, ttl_seconds]
                      properties:
                        seat: {type: string}
                        role: {type: string}
                        unread: {type: integer}
                        read: {type: integer}
                        expired: {type: integer}
                        overdue: {type: integer, description: "Due, and waiting for a sweep."}
                        oldest_unread: {$ref: "#/components/schemas/Time"}
                        last_scan: {$ref: "#/components/schemas/Time"}
                        ttl_seconds: {type: integer}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sweeps:
    post:
      summary: Expire what is due, in every inbox or for a seat in its own.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              description: Only a dry run may name a time.
              properties:
                dry_run: {type: boolean}
                at: {$ref: "#/components/schemas/Time"}
      responses:
        "200":
          description: What expired, or would. `items` has the first 100.
          content:
            application/json:
              schema:
                type: object
                required: [dry_run, at, expired, expired_unread, retained, items, problems]
                properties:
                  dry_run: {type: boolean}
                  at: {$ref: "#/components/schemas/Time"}
                  expired: {type: integer}
                  expired_unread: {type: integer}
                  retained: {type: integer}
                  items: {$ref: "#/components/schemas/Items"}
                  problems: {$ref: "#/components/schemas/Problems"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/checks:
    post:
      summary: Audit the whole office. Operator only.
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {rebuild: {type: boolean}}}
      responses:
        "200":
          description: What was found.
          content:
            application/json:
              schema:
                type: object
                required: [ok, commits, messages, verified, rebuilt, unerased, problems]
                properties:
                  ok: {type: boolean}
                  commits: {type: integer}
                  messages: {type: integer, description: Tombstones included.}
                  verified: {type: integer, description: "Bodies read, hashed and verified again."}
                  rebuilt: {type: boolean}
                  unerased: {type: integer, description: Bags in which the next sweep has bytes to erase.}
                  problems: {$ref: "#/components/schemas/Problems"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/quarantine:
    get:
      summary: List the quarantine, oldest first. Operator only.
      responses:
        "200":
          description: The entries.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Held"
                  - {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/QuarantineEntry"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/quarantine/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      summary: Get one entry and its bytes. Operator only.
      responses:
        "200":
          description: The entry.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/QuarantineEntry"
                  - {type: object, required: [bytes_b64], properties: {bytes_b64: {type: string, format: byte}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/quarantine/retry:
    post:
      summary: Deliver entries again, and remove those that reach an inbox. Operator only.
      requestBody: {$ref: "#/components/requestBodies/Entries"}
      responses:
        "200":
          description: One delivery for each entry.
          content:
            application/json:
              schema: {type: object, required: [deliveries], properties: {deliveries: {type: array, items: {$ref: "#/components/schemas/Delivery"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/quarantine/purge:
    post:
      summary: Remove entries. Operator only.
      requestBody: {$ref: "#/components/requestBodies/Entries"}
      responses:
        "200":
          description: How many.
          content:
            application/json:
              schema: {type: object, required: [purged], properties: {purged: {type: integer}}}
        default: {$ref: "#/components/responses/Refusal"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    Seat: {name: seat, in: path, required: true, schema: {type: string}, description: In any letter case.}
    ID: {name: id, in: path, required: true, schema: {type: string}, description: "An id, or its first 8 or more hex digits."}
  requestBodies:
    Entries:
      required: true
      content:
        application/json:
          schema:
            type: object
            description: Give one of the two.
            properties:
              ids: {type: array, maxItems: 100, items: {type: string}}
              all: {type: boolean}
  responses:
    Refusal:
      description: A refusal.
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {$ref: "#/components/schemas/Error"}}}
    Delivery:
      description: 200 for ACCEPTED and DUPLICATE, which are synced to disk; otherwise the status of `code`.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Delivery"}
    Item:
      description: The message as it is now.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Item"}
    Seat:
      description: The seat as it is now.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Seat"}
    Settings:
      description: The settings as they are now.
      content:
        application/json:
          schema:
            type: object
            required: [seat, ttl_seconds, open_budget, interests]
            properties:
              seat: {type: string}
              ttl_seconds: {type: integer}
              open_budget: {type: integer, nullable: true, description: Opens in a UTC day; null means no limit.}
              interests: {type: array, items: {$ref: "#/components/schemas/Interest"}}
  schemas:
    Hash: {type: string, pattern: "^sha256:[0-9a-f]{64}$"}
    Key: {type: string, pattern: "^[0-9a-f]{64}$"}
    Time: {type: string, format: date-time}
    Error:
      type: object
      required: [code, message, hint]
      properties:
        code: {type: string}
        message: {type: string}
        hint: {type: string}
    Problems:
      type: array
      items:
        allOf:
          - $ref: "#/components/schemas/Error"
          - {type: object, properties: {id: {$ref: "#/components/schemas/Hash"}}}
    Seat:
      type: object
      required: [seat]
      properties:
        seat: {type: string}
        role: {type: string, description: agent or approver.}
        enrolled_at: {$ref: "#/components/schemas/Time"}
        ed25519: {type: array, maxItems: 64, items: {$ref: "#/components/schemas/Key"}, description: Oldest first.}
        x25519: {type: array, maxItems: 64, items: {$ref: "#/components/schemas/Key"}, description: Oldest first.}
    Match:
      type: object
      required: [field, value]
      properties:
        field: {type: string, enum: [topic, kind, sender]}
        value: {type: string}
    Interest:
      allOf:
        - $ref: "#/components/schemas/Match"
        - {type: object, required: [verdict], properties: {verdict: {type: string, enum: [IGNORE, OPEN_R2, OPEN_R3]}}}
    Delivery:
      type: object
      required: [status]
      properties:
        id: {$ref: "#/components/schemas/Hash"}
        to: {type: string}
        status: {type: string, enum: [ACCEPTED, DUPLICATE, QUARANTINED, REFUSED]}
        received_at: {$ref: "#/components/schemas/Time"}
        code: {type: string}
        message: {type: string}
        hint: {type: string}
    Items: {type: array, items: {$ref: "#/components/schemas/Item"}}
    Item:
      type: object
      required: [id, from, from_kid, to, to_kid, kind, topic, created, size, received_at, state, verdict, rule]
      properties:
        id: {$ref: "#/components/schemas/Hash"}
        from: {type: string}
        from_kid: {$ref: "#/components/schemas/Hash"}
        to: {type: string}
        to_kid: {$ref: "#/components/schemas/Hash"}
        kind: {type: string}
        topic: {type: string}
        created: {$ref: "#/components/schemas/Time"}
        ttl: {type: string, description: "The sender's, as signed."}
        ref: {$ref: "#/components/schemas/Hash"}
        size: {type: integer, description: "Of the container, in bytes."}
        received_at: {$ref: "#/components/schemas/Time"}
        state: {type: string, enum: [UNREAD, READ, EXPIRED]}
        verdict: {type: string, enum: [IGNORE, DEFER, OPEN_R2, OPEN_R3], description: A sender always sees DEFER.}
        rule: {type: string, description: What gave the verdict.}
        opened_at: {$ref: "#/components/schemas/Time"}
        kept_until: {$ref: "#/components/schemas/Time"}
        expires_at: {$ref: "#/components/schemas/Time"}
        expired_at: {$ref: "#/components/schemas/Time"}
    Held:
      type: object
      required: [entries, bytes, dropped]
      properties:
        entries: {type: integer}
        bytes: {type: integer}
        dropped: {type: integer, description: Entries that the size cap has ever pushed out.}
    QuarantineEntry:
      allOf:
        - $ref: "#/components/schemas/Error"
        - type: object
          required: [id, at, size]
          properties:
            id: {$ref: "#/components/schemas/Hash"}
            at: {$ref: "#/components/schemas/Time"}
            size: {type: integer}
