openapi: 3.0.3
info:
  title: Saipost
  version: "1"
  description: |
    The API of one office, on its Unix socket (`office.sock`) or on TCP.

    Log in by signing a challenge, then send the token as a bearer. A seat is
    confined to its own mail; the operator, who holds the office key, sees every
    header and no payload. Sealing and opening happen in the client (envelope.md).

    A JSON body is at most 256 KiB (ledger entries: 256 MiB), and an empty one means `{}`. Unknown members
    and query parameters are refused. Headers must arrive in 10 s, a body in 30 s.
    Later versions may add members to answers. Status 429 and 503 mean "try again".
    docs/codes.md lists every code with its status.

    Each operation's `x-operation` has its name, who may call it, its largest body, and how it `runs`:
    `quick`, `waits` (it may hold its answer back for 50 s) or `long` (as long as the office is large).

    The daemons of an office on PostgreSQL accept each other's challenges, tokens, cursors and
    idempotency keys. Any route may then answer 503 with `DATABASE_UNAVAILABLE`: a write may
    or may not have been stored, and the same request can be made again, of any daemon.

    While a journal is damaged, answers to a caller that has logged in have the header
    `Saipost-Damaged`, which lists `mail`, `ledger` or both. They may lack something.
security:
  - token: []
paths:
  /v1/office:
    get:
      summary: Name the office.
      x-operation: {name: "name the office", who: "anyone", max_body_bytes: 262144, runs: quick}
      security: []
      responses:
        "200":
          description: The key that founded the office, and its id.
          content:
            application/json:
              schema:
                type: object
                required: [office, ed25519_public]
                properties:
                  office: {$ref: "#/components/schemas/Hash"}
                  ed25519_public: {$ref: "#/components/schemas/Key"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/health:
    get:
      summary: Say whether the store could take mail now.
      description: It reads the journal's end and syncs a block to its disk, at most once a second. A fault is `UNHEALTHY`, with status 503. So is a mistake in `config.toml`, and overdue mail whose sweep is refused as `CLOCK_LEAPT`.
      x-operation: {name: "check the office's health", who: "anyone", max_body_bytes: 262144, runs: quick}
      security: []
      responses:
        "200":
          description: It could.
          content:
            application/json:
              schema: {type: object, required: [ok], properties: {ok: {type: boolean}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/challenges:
    post:
      summary: Get a text to sign.
      description: It names the office, the seat and an expiry, and is good once, for a minute, at this daemon.
      x-operation: {name: "get a text to sign", who: "anyone", max_body_bytes: 262144, runs: quick}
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
      x-operation: {name: "log in", who: "whoever signed the body", max_body_bytes: 262144, runs: quick}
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
      x-operation: {name: "deliver a container", who: "whoever signed the body", max_body_bytes: 393216, runs: quick}
      security: []
      requestBody:
        description: The container's exact bytes, at most 384 KiB, under any content type.
        content:
          "*/*": {}
      responses:
        "200": {$ref: "#/components/responses/Delivery"}
        "403": {$ref: "#/components/responses/Delivery"}
        "409": {$ref: "#/components/responses/Delivery"}
        "413": {$ref: "#/components/responses/Delivery"}
        "422": {$ref: "#/components/responses/Delivery"}
        "429": {$ref: "#/components/responses/Delivery"}
        "500": {$ref: "#/components/responses/Delivery"}
        "503": {$ref: "#/components/responses/Delivery"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/batches:
    post:
      summary: Deliver several containers, in their order.
      description: |
        Each stands or falls alone, as at /v1/envelopes, so 200 says only that each has its delivery.
        A container ends with its CIPHERTEXT line. Stray bytes count as part of the next, or as a last one.
      x-operation: {name: "deliver several containers", who: "whoever signed the body", max_body_bytes: 393216, runs: quick}
      security: []
      requestBody:
        description: The containers end to end, as `cat` joins them. At most 384 KiB and 1,024 containers, under any content type.
        content:
          "*/*": {}
      responses:
        "200": {$ref: "#/components/responses/Deliveries"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sends:
    post:
      summary: Deliver one container under an idempotency key. Its sender only.
      description: |
        `key` and `content` are digests that the sender keys, so the office compares them and reads neither.
        A key that was used for the same recipient answers with that first message, or if `content` differs IDEMPOTENCY_CONFLICT.
      x-operation: {name: "deliver under an idempotency key", who: "the seat that signed the body", max_body_bytes: 786432, runs: quick}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [key, content, container_b64]
              properties:
                key: {$ref: "#/components/schemas/Hash"}
                content: {$ref: "#/components/schemas/Hash"}
                container_b64: {type: string, format: byte}
      responses:
        "200": {$ref: "#/components/responses/Delivery"}
        default:
          description: A delivery that failed, or a refusal of the request.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: true
                anyOf: [{$ref: "#/components/schemas/Delivery"}, {type: object, required: [error]}]
  /v1/sends/{key}/{content}:
    parameters:
      - {name: key, in: path, required: true, schema: {$ref: "#/components/schemas/Hash"}}
      - {name: content, in: path, required: true, schema: {$ref: "#/components/schemas/Hash"}}
    get:
      summary: List what the caller has sent under an idempotency key.
      x-operation: {name: "list what went under an idempotency key", who: "any login", max_body_bytes: 262144, runs: quick}
      responses:
        "200": {$ref: "#/components/responses/Deliveries"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/seats:
    get:
      summary: List the seats and their public keys.
      x-operation: {name: "list seats", who: "any login", max_body_bytes: 262144, runs: quick}
      parameters: [{name: seat, in: query, schema: {type: array, items: {type: string}}, description: "Only these seats, in any letter case. An unknown one is refused."}]
      responses:
        "200":
          description: The seats, by name.
          content:
            application/json:
              schema: {type: object, required: [seats], properties: {seats: {type: array, items: {$ref: "#/components/schemas/Seat"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      summary: Enrol a seat, or add keys to one. Operator only; a repeat changes nothing.
      x-operation: {name: "enrol a seat", who: "the operator", max_body_bytes: 262144, runs: quick}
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
      summary: Get one seat. Seal to its last X25519 key that is not revoked.
      x-operation: {name: "get a seat", who: "any login", max_body_bytes: 262144, runs: quick}
      responses:
        "200": {$ref: "#/components/responses/Seat"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/seats/{seat}/placings:
    parameters: [{$ref: "#/components/parameters/Seat"}]
    post:
      summary: Set a seat's origin group or its project, admit it to a space or expel it, or retire it. Operator only.
      x-operation: {name: "change a seat's group, spaces or retirement", who: "the operator", max_body_bytes: 262144, runs: quick}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: Give one of them. An empty group means none.
              properties:
                group: {type: string}
                admit: {type: string}
                expel: {type: string}
                project: {type: string, description: "The seat's new default space. It leaves that of its former project."}
                retired: {type: boolean}
      responses:
        "200": {$ref: "#/components/responses/Seat"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/seats/{seat}/rotations:
    parameters: [{$ref: "#/components/parameters/Seat"}]
    post:
      summary: Give a seat new keys, which replace its signing keys. That seat or the operator.
      x-operation: {name: "rotate a seat's keys", who: "that seat, and the operator", max_body_bytes: 262144, runs: quick}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ed25519_public, x25519_public, proof]
              properties:
                ed25519_public: {$ref: "#/components/schemas/Key"}
                x25519_public: {$ref: "#/components/schemas/Key"}
                proof:
                  type: string
                  format: byte
                  description: "Ed25519 by the new key over `SAIPOST-ROTATION-1`, a NUL byte, the 32 bytes of the office's id, those of the new X25519 key, then the seat."
      responses:
        "200": {$ref: "#/components/responses/Seat"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/seats/{seat}/revocations:
    parameters: [{$ref: "#/components/parameters/Seat"}]
    post:
      summary: End some of a seat's keys, by their ids, or all. Operator only. Their tokens end at once.
      x-operation: {name: "revoke a seat's keys", who: "the operator", max_body_bytes: 262144, runs: quick}
      requestBody: {$ref: "#/components/requestBodies/Entries"}
      responses:
        "200": {$ref: "#/components/responses/Seat"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/seats/{seat}/settings:
    parameters: [{$ref: "#/components/parameters/Seat"}]
    get:
      summary: Get a seat's settings. That seat or the operator.
      x-operation: {name: "get a seat's settings", who: "that seat, and the operator", max_body_bytes: 262144, runs: quick}
      responses:
        "200": {$ref: "#/components/responses/Settings"}
        default: {$ref: "#/components/responses/Refusal"}
    patch:
      summary: Change a seat's settings, wholly or not at all. That seat or the operator.
      x-operation: {name: "change a seat's settings", who: "that seat, and the operator", max_body_bytes: 262144, runs: quick}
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
      x-operation: {name: "scan headers", who: "that seat, and the operator", max_body_bytes: 262144, runs: waits}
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
        - {name: backward, in: query, schema: {type: boolean}, description: "Newest first, and from a cursor what is older. It never waits."}
        - {name: urgent_first, in: query, schema: {type: boolean}, description: "List unread urgent mail first, and then warnings, however much other mail is older."}
        - {name: peek, in: query, schema: {type: boolean}, description: "Do not count this as the seat's last scan."}
        - {name: sent, in: query, schema: {type: boolean}, description: "What the caller sent, in all states by default. `to` then filters, and the operator names the seat as `from`. It never waits."}
        - {name: owed, in: query, schema: {type: boolean}, description: "The live questions that lack an answer, from the caller and, without `sent`, to it. It never waits."}
        - {name: skipheld, in: query, schema: {type: boolean}, description: "Leave out unread mail that a reader holds. If it stays unread, a later page has it. `wait_ms` implies this."}
        - {name: asker, in: query, schema: {type: string}, description: "The `server` of a conversation. The answers that are kept for it are listed, and those of other askers count as held."}
        - {name: raise, in: query, schema: {type: array, maxItems: 1000, items: {type: string}}, description: "`ID=VERDICT`. It never lowers a verdict, and is not stored."}
        - {name: wait_ms, in: query, schema: {type: integer, minimum: 1}, description: "Hold an empty last page back for this long, at most 50 s."}
      responses:
        "200": {$ref: "#/components/responses/Page"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/messages/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      summary: Trace a message. Its sender, its recipient or the operator.
      x-operation: {name: "trace a message", who: "the sender, the recipient and the operator", max_body_bytes: 262144, runs: quick}
      responses:
        "200": {$ref: "#/components/responses/Item"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/messages/{id}/fetch:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      summary: Get the container, as its recipient or its sender. It marks nothing read.
      x-operation: {name: "fetch a container", who: "the sender and the recipient", max_body_bytes: 262144, runs: quick}
      requestBody:
        content:
          application/json:
            schema:
              {type: object, properties: {peek: {type: boolean, description: Spend no open of a budget.}}}
      responses:
        "200": {$ref: "#/components/responses/Fetched"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/messages/{id}/thread:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      summary: List, oldest first, the messages of its thread that the caller sent or received.
      x-operation: {name: "list a thread", who: "the sender, the recipient and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{name: cursor, in: query, schema: {type: string}}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200": {$ref: "#/components/responses/Page"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/messages/{id}/audit:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      summary: Record an audit, then get the container. Its recipient or the operator. It marks nothing read.
      x-operation: {name: "audit a message", who: "the recipient and the operator", max_body_bytes: 262144, runs: quick}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              {type: object, required: [reason], properties: {reason: {type: string, maxLength: 1000}}}
      responses:
        "200": {$ref: "#/components/responses/Fetched"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/messages/{id}/parts:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      summary: List the envelopes that carry its evidence (ledger.md). Recipient only; fetching one spends no open.
      x-operation: {name: "list the parts of evidence", who: "the sender and the recipient", max_body_bytes: 262144, runs: quick}
      responses:
        "200":
          description: Their ids, oldest first.
          content:
            application/json:
              schema: {type: object, required: [parts], properties: {parts: {type: array, maxItems: 1024, items: {$ref: "#/components/schemas/Hash"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/messages/{id}/read:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      summary: Mark it read, once the payload has been used. Recipient only.
      x-operation: {name: "mark a message read", who: "the recipient", max_body_bytes: 262144, runs: quick}
      responses:
        "200": {$ref: "#/components/responses/Item"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/messages/{id}/keep:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      summary: Extend its life. Its recipient or the operator.
      x-operation: {name: "keep a message", who: "the recipient and the operator", max_body_bytes: 262144, runs: quick}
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
  /v1/audits:
    get:
      summary: List the audits of the caller's mail, or for the operator of everyone's.
      x-operation: {name: "list audits of mail", who: "any login", max_body_bytes: 262144, runs: quick}
      responses:
        "200":
          description: The last 10,000, newest first, and how many there ever were.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  total: {type: integer}
                  items:
                    type: array
                    items:
                      type: object
                      required: [id, seat, at, reason]
                      properties:
                        id: {$ref: "#/components/schemas/Hash"}
                        seat: {type: string}
                        at: {$ref: "#/components/schemas/Time"}
                        reason: {type: string}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/legacies:
    post:
      summary: Keep a legacy entry (legacy.md) that the caller has sealed to itself, from live mail that it has opened.
      x-operation: {name: "keep a legacy entry", who: "the recipient", max_body_bytes: 262144, runs: quick}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [id, subject_tag, source, container_b64]
              properties:
                id: {$ref: "#/components/schemas/Hash"}
                subject_tag: {$ref: "#/components/schemas/Hash"}
                source: {$ref: "#/components/schemas/Hash"}
                container_b64: {type: string, format: byte}
                replace: {type: boolean, description: Store these bytes even if the entry is there.}
      responses:
        "200":
          description: Whether it was there before.
          content:
            application/json:
              schema:
                {type: object, required: [repeat], properties: {repeat: {type: boolean}}}
        default: {$ref: "#/components/responses/Refusal"}
    get:
      summary: List the caller's legacy entries, or those of one subject.
      x-operation: {name: "list legacy entries", who: "the seat that has it", max_body_bytes: 262144, runs: quick}
      parameters: [{name: subject_tag, in: query, schema: {type: string}}]
      responses:
        "200":
          description: The entries.
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      required: [seat, id, subject_tag, source, received_at]
                      properties:
                        seat: {type: string}
                        id: {$ref: "#/components/schemas/Hash"}
                        subject_tag: {$ref: "#/components/schemas/Hash"}
                        source: {$ref: "#/components/schemas/Hash"}
                        received_at: {$ref: "#/components/schemas/Time"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/legacies/{entry}:
    parameters: [{name: entry, in: path, required: true, schema: {$ref: "#/components/schemas/Hash"}}]
    get:
      summary: Get the sealed bytes of one of the caller's entries, with the item of the mail that it came from.
      x-operation: {name: "get a legacy entry", who: "the seat that has it", max_body_bytes: 262144, runs: quick}
      responses:
        "200": {$ref: "#/components/responses/Fetched"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/status:
    get:
      summary: Describe every inbox, or to a seat its own.
      x-operation: {name: "get the status", who: "any login", max_body_bytes: 262144, runs: quick}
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
                  database: {type: string, description: "The name of the PostgreSQL database that holds the office, if one does."}
                  last_sweep: {$ref: "#/components/schemas/Time"}
                  sweeping:
                    type: object
                    required: [every_seconds]
                    properties:
                      every_seconds: {type: integer, description: "How often the office sweeps by itself; 0 if it sweeps only when asked."}
                      stopped: {$ref: "#/components/schemas/Error"}
                  disk:
                    type: object
                    description: Free space, and the floor below which ledger writes and evidence are refused. Left out if no floor is kept.
                    required: [free_bytes, floor_bytes]
                    properties: {free_bytes: {type: integer}, floor_bytes: {type: integer}}
                  config_error: {$ref: "#/components/schemas/Error"}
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
                        urgent: {type: integer, description: "Of the unread, counted up to 1,000."}
                        audits: {type: integer}
                        oldest_unread: {$ref: "#/components/schemas/Time"}
                        retired: {type: boolean}
                        presence: {type: string, enum: [waiting, active, away, never]}
                        last_seen: {$ref: "#/components/schemas/Time"}
                        wakes: {type: object, properties: {count: {type: integer}, paused_until: {$ref: "#/components/schemas/Time"}}}
                        last_scan: {$ref: "#/components/schemas/Time"}
                        ttl_seconds: {type: integer}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/damage:
    get:
      summary: Take a quick look for damage, and add what the last check found.
      x-operation: {name: "look for damage", who: "any login", max_body_bytes: 262144, runs: quick}
      responses:
        "200":
          description: The list is empty if none is known. Only a check reads everything.
          content:
            application/json:
              schema:
                type: object
                required: [problems]
                properties:
                  problems: {$ref: "#/components/schemas/Problems"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sweeps:
    post:
      summary: Expire what is due, in every inbox or for a seat in its own.
      x-operation: {name: "expire what is due", who: "any login", max_body_bytes: 262144, runs: long}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              description: Only a dry run may name a time.
              properties:
                dry_run: {type: boolean}
                at: {$ref: "#/components/schemas/Time"}
                clock_is_right: {type: boolean, description: "Confirms a time that would be refused as CLOCK_LEAPT. Operator only."}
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
  /v1/imports:
    post:
      summary: File a batch of another office's mail, verified against the keys that are enrolled. Operator only.
      description: The body is at most 32 MiB. A repeat adds nothing.
      x-operation: {name: "import mail", who: "the operator", max_body_bytes: 33554432, runs: quick}
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Transfer"}
      responses:
        "200":
          description: What was new.
          content:
            application/json:
              schema:
                type: object
                required: [messages, quarantined, legacies]
                properties:
                  messages: {type: integer, description: Tombstones included.}
                  quarantined: {type: integer}
                  legacies: {type: integer}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/exports:
    post:
      summary: Read a page of all mail, with its containers. Operator only.
      description: The last page has the quarantine and the legacy entries.
      x-operation: {name: "export mail", who: "the operator", max_body_bytes: 262144, runs: quick}
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {after: {type: integer, description: "The `next` of the page before."}}}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Transfer"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/erasures:
    post:
      summary: Erase the bodies of mail that has expired already. Operator only.
      description: It expires nothing. A backup calls it when it ends, as sweeps erase nothing while it copies.
      x-operation: {name: "erase what has expired", who: "the operator", max_body_bytes: 262144, runs: quick}
      responses:
        "200":
          description: They are erased, unless a backup is copying them.
          content:
            application/json:
              schema: {type: object}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/checks:
    post:
      summary: Audit the whole office. Operator only.
      description: |
        A request with the header `Saipost-Progress: 1` first gets interim answers of status 102, about ten a second.
        In each, that header is a JSON object with any of `doing`, `done`, `total` and `bytes` (true if those count bytes).
      x-operation: {name: "check or repair the office", who: "the operator", max_body_bytes: 262144, runs: long}
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {rebuild: {type: boolean}, repair: {type: boolean, description: "First set damage aside, and make damaged journals sound."}}}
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
                  ledger_entries: {type: integer, description: Replayed through the gate.}
                  rebuilt: {type: boolean}
                  unerased: {type: integer, description: Bags in which the next sweep has bytes to erase.}
                  known:
                    description: Damage that repairs have set aside. It does not count against `ok`.
                    type: array
                    items:
                      type: object
                      required: [code, message, set_aside_at, repaired]
                      properties:
                        id: {type: string}
                        code: {type: string}
                        message: {type: string}
                        hint: {type: string}
                        set_aside_at: {type: string, format: date-time}
                        file: {type: string, description: In the office's folder `damaged/`.}
                        repaired: {type: boolean, description: "If not, the damage is still there, as it was."}
                  problems: {$ref: "#/components/schemas/Problems"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/quarantine:
    get:
      summary: List the quarantine, oldest first. Operator only.
      x-operation: {name: "list the quarantine", who: "the operator", max_body_bytes: 262144, runs: quick}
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
      x-operation: {name: "read from the quarantine", who: "the operator", max_body_bytes: 262144, runs: quick}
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
      x-operation: {name: "deliver from the quarantine", who: "the operator", max_body_bytes: 262144, runs: quick}
      requestBody: {$ref: "#/components/requestBodies/Entries"}
      responses:
        "200": {$ref: "#/components/responses/Deliveries"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/quarantine/purge:
    post:
      summary: Remove entries. Operator only.
      x-operation: {name: "purge the quarantine", who: "the operator", max_body_bytes: 262144, runs: quick}
      requestBody: {$ref: "#/components/requestBodies/Entries"}
      responses:
        "200":
          description: How many.
          content:
            application/json:
              schema: {type: object, required: [purged], properties: {purged: {type: integer}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/entries:
    post:
      summary: Pass entries that the caller signed through the gate, and store all or none. A repeat adds nothing.
      description: If the first entry is a stale write of a document, it alone is stored, as a conflict, and the answer is REJECT_STALE_WRITE.
      x-operation: {name: "commit entries", who: "the seat that signed the body", max_body_bytes: 268435456, runs: long}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [entries]
              properties:
                entries:
                  type: array
                  maxItems: 100000
                  items:
                    type: object
                    required: [text, signature]
                    properties:
                      text: {$ref: "#/components/schemas/Specified"}
                      signature: {type: string, format: byte}
                contents: {type: array, items: {type: string, format: byte}, description: All the content that the entries name.}
                erasing:
                  type: object
                  description: How far the erasures reach. They are refused as COPIES_REMAIN if other entries of the space would still hold their text.
                  properties:
                    only: {type: string, description: "The words that must go, in place of all the text."}
                    copies: {type: array, items: {$ref: "#/components/schemas/Hash"}, description: The targets that are erased just because they hold the text of the others.}
                    keep_copies: {type: boolean, description: "Erase the targets alone, and bar no text."}
      responses:
        "200":
          description: One answer for each entry.
          content:
            application/json:
              schema:
                type: object
                required: [entries]
                properties:
                  entries:
                    type: array
                    items:
                      type: object
                      required: [entry, position, type, added]
                      description: >-
                        If it added nothing, the id and position are those of the entry that stands for it.
                        So it is with a claim, a decision, a memory or an open change that its seat had entered already.
                      properties:
                        entry: {$ref: "#/components/schemas/Hash"}
                        position: {type: integer}
                        type: {type: string}
                        added: {type: boolean}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/head:
    get:
      summary: Get the newest checkpoint, and the proof that it extends the one of an earlier size.
      x-operation: {name: "get the newest checkpoint", who: "any login", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Size"}]
      responses:
        "200":
          description: The checkpoint is empty while the log is.
          content:
            application/json:
              schema:
                type: object
                required: [ed25519_public, checkpoint]
                properties:
                  ed25519_public: {$ref: "#/components/schemas/Key"}
                  checkpoint: {type: string}
                  proof: {type: array, items: {type: string, format: byte}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/log:
    get:
      summary: List a space's entries.
      x-operation: {name: "list entries", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/From"}, {$ref: "#/components/parameters/Limit"}, {$ref: "#/components/parameters/For"}]
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [space, items, next, more]
                properties:
                  space: {type: string}
                  items: {type: array, items: {$ref: "#/components/schemas/Entry"}}
                  next: {type: integer, description: "The position to go on from, now or later."}
                  more: {type: boolean}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/claims:
    get:
      summary: List a space's claims.
      x-operation: {name: "list claims", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/From"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [space, items, next, more]
                properties:
                  space: {type: string}
                  items: {type: array, items: {$ref: "#/components/schemas/Claim"}}
                  next: {type: integer, description: "The position to go on from, now or later."}
                  more: {type: boolean}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/filings:
    get:
      summary: List how each claim of a space is filed, for a client that will not say which one it wants.
      x-operation: {name: "list how claims are filed", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/From"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [space, items, next, more]
                properties:
                  space: {type: string}
                  items:
                    type: array
                    items:
                      type: object
                      required: [id]
                      properties:
                        id: {type: string}
                        domain: {type: string}
                        scope: {type: string}
                        evidence_kind: {type: string}
                  next: {type: integer, description: "The position to go on from, now or later."}
                  more: {type: boolean}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/barred:
    get:
      summary: List the digests of the erased records and evidence that the caller may not bring back into a space.
      x-operation: {name: "list erased content", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}]
      responses:
        "200":
          description: The whole list.
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Hash"}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/subject:
    get:
      summary: Describe a claim, a piece of evidence or any entry.
      x-operation: {name: "describe an entry", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/Subject"}]
      responses:
        "200":
          description: All that the space says about it.
          content:
            application/json:
              schema:
                type: object
                required: [space, entries, evidence, links, verdicts]
                properties:
                  space: {type: string}
                  claim: {$ref: "#/components/schemas/Claim"}
                  entries: {type: array, items: {$ref: "#/components/schemas/Entry"}, description: Those that the id stands for.}
                  evidence: {type: array, items: {$ref: "#/components/schemas/Citation"}}
                  links: {type: array, items: {$ref: "#/components/schemas/Entry"}}
                  verdicts: {type: array, items: {$ref: "#/components/schemas/Entry"}}
                  barred_to: {type: array, items: {type: string}, description: "The members that cannot enter its content again, if that is erased."}
                  damage: {$ref: "#/components/schemas/Error"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/content:
    get:
      summary: Get a claim's record, or the bytes of evidence.
      x-operation: {name: "get an entry's content", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/Subject"}]
      responses:
        "200":
          description: If `original` is set, the bytes are a redacted copy of that.
          content:
            application/json:
              schema:
                type: object
                required: [digest, bytes_b64]
                properties:
                  digest: {$ref: "#/components/schemas/Hash"}
                  bytes_b64: {type: string, format: byte}
                  original: {$ref: "#/components/schemas/Hash"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/why:
    get:
      summary: Resolve a claim's standing under a policy.
      x-operation: {name: "explain a claim's standing", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/Subject"}, {$ref: "#/components/parameters/Policy"}]
      responses:
        "200":
          description: The members of the outcome in standing.md, and these.
          content:
            application/json:
              schema:
                type: object
                required: [standing, blockers, explanation, statement, erased, space, checkpoint]
                additionalProperties: true
                properties:
                  standing: {type: string, nullable: true}
                  blockers: {type: array, items: {type: string}}
                  explanation:
                    type: object
                    description: In words, which may change.
                    properties:
                      summary: {type: string}
                      edges: {type: array, items: {type: string}}
                      next: {type: array, items: {type: string}}
                  statement: {type: string}
                  erased: {type: boolean}
                  space: {type: string}
                  checkpoint: {type: string}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/receipt:
    get:
      summary: Get the office's signed word on a claim's standing.
      x-operation: {name: "get a receipt", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/Subject"}, {$ref: "#/components/parameters/Policy"}]
      responses:
        "200":
          description: The receipt's exact text.
          content:
            application/json:
              schema:
                type: object
                required: [receipt]
                properties:
                  receipt: {type: string}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/export:
    get:
      summary: Get one page of an export. With no space, the operator gets the whole log and a seat gets main.
      x-operation: {name: "export the log", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/From"}, {$ref: "#/components/parameters/Size"}]
      responses:
        "200":
          description: Ask first with no `size`, then with the members of `next` while there is one.
          content:
            application/json:
              schema:
                type: object
                required: [lines]
                properties:
                  lines: {type: array, items: {$ref: "#/components/schemas/Specified"}}
                  next:
                    type: object
                    properties:
                      space: {type: string}
                      from: {type: integer}
                      size: {type: integer}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/handoff:
    get:
      summary: Project the decisions at an epoch (views.md).
      x-operation: {name: "project the decisions", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/Epoch"}]
      responses:
        "200":
          description: What a successor starts from.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Handoff"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/decision:
    get:
      summary: Describe one decision event at an epoch.
      x-operation: {name: "describe a decision", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/Subject"}, {$ref: "#/components/parameters/Epoch"}]
      responses:
        "200":
          description: The event.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Decision"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/decision-events:
    get:
      summary: List every decision event, as a fork copies it.
      x-operation: {name: "list decision events", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}]
      responses:
        "200":
          description: Oldest first.
          content:
            application/json:
              schema: {type: object, required: [items], properties: {items: {type: array, items: {type: object, properties: {id: {type: string}, entry: {$ref: "#/components/schemas/Hash"}, event: {$ref: "#/components/schemas/Specified"}, narrative: {type: string}, shadow: {$ref: "#/components/schemas/Specified"}}}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/documents:
    get:
      summary: List the documents and their rules.
      x-operation: {name: "list documents", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}]
      responses:
        "200":
          description: Each by name.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Documents"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/document:
    get:
      summary: Get a revision of a document.
      x-operation: {name: "get a revision", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/Name"}, {$ref: "#/components/parameters/Revision"}]
      responses:
        "200":
          description: With its `text`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Change"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/change:
    get:
      summary: Get one write of a document, whatever became of it.
      x-operation: {name: "get a write of a document", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/Subject"}]
      responses:
        "200":
          description: With its `text`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Change"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/changes:
    get:
      summary: List the writes of a document, or of all.
      x-operation: {name: "list writes of documents", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/Name"}, {$ref: "#/components/parameters/From"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Changes"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/conflicts:
    get:
      summary: List the conflicts and the pending changes.
      x-operation: {name: "list open changes", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/From"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Changes"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/history:
    get:
      summary: List the entries that bear on a claim, a decision or a memory.
      x-operation: {name: "list an item's history", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/Subject"}, {$ref: "#/components/parameters/For"}]
      responses:
        "200":
          description: Oldest first, without their texts.
          content:
            application/json:
              schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Entry"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/recorded-recalls:
    get:
      summary: List who recalled a claim, a decision or a memory on the record.
      x-operation: {name: "list an item's recorded recalls", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters:
        - {$ref: "#/components/parameters/Space"}
        - {$ref: "#/components/parameters/Subject"}
        - {name: before, in: query, schema: {type: integer, minimum: 0}, description: "A position in the log, such as the `next` of the page before."}
        - {name: limit, in: query, schema: {type: integer, maximum: 1000, default: 100}}
      responses:
        "200":
          description: Notes, newest first, each cut down to that item.
          content:
            application/json:
              schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Entry"}}, next: {type: integer}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/imported:
    get:
      summary: List what imports of memories have brought, without the texts.
      x-operation: {name: "list imported memories", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}, {$ref: "#/components/parameters/From"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [space, items, next, more]
                properties:
                  space: {type: string}
                  next: {type: integer}
                  more: {type: boolean}
                  items:
                    type: array
                    items:
                      type: object
                      required: [first_entry, mark, origin]
                      properties:
                        first_entry: {$ref: "#/components/schemas/Hash"}
                        mark: {type: string, description: "The `hash` of its entry's `import`."}
                        words: {type: string, description: "The hash of the words that it came with, with one space between them, unless they were erased."}
                        origin: {$ref: "#/components/schemas/Origin"}
                        denial: {type: string}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/recalls:
    post:
      summary: Search a space's claims, decisions and memories (views.md). It adds nothing to the log.
      x-operation: {name: "search a space", who: "members of the space, and the operator", max_body_bytes: 262144, runs: long}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              description: With neither text nor vector it lists the newest first.
              properties:
                space: {type: string}
                text: {type: string}
                vector: {type: array, items: {type: number}}
                for: {type: string, enum: [export, lookup], description: "What the read is part of, for the audit stream (views.md)."}
                id: {type: string, description: "Only this item. If it is denied it comes without its text."}
                limit: {type: integer, maximum: 1000, default: 10}
                offset: {type: integer, maximum: 10000, description: "Hits to skip."}
                budget: {type: integer, maximum: 100000, default: 2000}
                before: {type: integer, description: "A position in the log."}
                kind: {type: string}
                class: {type: string}
                author: {type: string}
                since: {$ref: "#/components/schemas/Time"}
                evidence: {type: string, description: "At least this state."}
                contested: {type: boolean}
                min_reinforcement: {type: number}
                max_conflict: {type: number}
                denial: {type: string, description: "List only what is denied so, without its text."}
                hop: {type: boolean}
                hop_conflicts: {type: boolean}
                vectors: {type: boolean, description: "Return each item's."}
                similar: {type: boolean, description: "With id, also return the items of its kind that say nearly the same."}
                max_age_seconds: {type: integer}
                attested: {type: string, description: "At least this level."}
                attesters: {type: array, items: {type: string}}
                uncertainty: {type: number}
                uncertainty_threshold: {type: number}
                override: {type: string, description: "The id of an override note that the caller entered within the last minute."}
      responses:
        "200":
          description: The hits, best first.
          content:
            application/json:
              schema:
                type: object
                required: [space, items, considered, denied, partial, more]
                properties:
                  space: {type: string}
                  items: {type: array, items: {$ref: "#/components/schemas/Recalled"}}
                  considered: {type: integer, description: "Candidates that were judged and passed the filters: the 50 best matches, and any other that might have been a hit."}
                  denied: {type: object, additionalProperties: true, description: A count for each denial among those.}
                  gate: {type: string, description: "Why the whole query was denied."}
                  partial: {type: boolean, description: "The budget ended the search."}
                  more: {type: boolean, description: "The limit cut the list. Add the number of items to `offset` for the next page."}
                  next: {type: integer, description: "The `before` of the next page of the newest."}
                  damaged: {type: array, items: {$ref: "#/components/schemas/Hash"}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/copies:
    post:
      summary: List the other entries that must be erased with some, as they hold their text (ledger.md). It changes nothing.
      x-operation: {name: "list the copies of a text", who: "members of the space, and the operator", max_body_bytes: 262144, runs: long}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [targets]
              properties:
                space: {type: string}
                targets: {type: array, items: {$ref: "#/components/schemas/Hash"}}
                only: {type: string, description: "The words that must go, in place of all the text."}
      responses:
        "200":
          description: Their ids, oldest first. If one is the current revision of a document the answer is COPIES_REMAIN.
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Hash"}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/ledger/audits:
    post:
      summary: Read the ledger's own file from end to end.
      x-operation: {name: "check the ledger's file", who: "any login", max_body_bytes: 262144, runs: long}
      responses:
        "200":
          description: It has `damage`, a report with status BROKEN, only if the file is damaged.
          content:
            application/json:
              schema:
                type: object
                properties:
                  damage: {$ref: "#/components/schemas/Specified"}
                  rebuilt: {type: boolean, description: "The index was not what the file gives, and has been made anew."}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/messages/{id}/promotion:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      summary: "Get all that promoting a message needs."
      description: |
        It has the item and container of /fetch, the /parts, the two seats, and the space with what is barred from it. It spends no open.
        Parts come with their containers until those make 4 MiB. Fetch any that has none.
      x-operation: {name: "get all that promoting a message needs", who: "the recipient", max_body_bytes: 262144, runs: quick}
      parameters: [{$ref: "#/components/parameters/Space"}]
      responses: {"200": {description: The answer., content: {application/json: {schema: {allOf: [{allOf: [{$ref: "#/components/schemas/Item"}, {type: object, properties: {container_b64: {type: string, format: byte}}}]}, {type: object, properties: {parts: {type: array, items: {type: object, properties: {id: {$ref: "#/components/schemas/Hash"}, container_b64: {type: string, format: byte}}}}, seats: {type: array, items: {$ref: "#/components/schemas/Seat"}}, space: {type: string}, barred: {type: array, items: {$ref: "#/components/schemas/Hash"}}}}]}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/ledger/filing:
    get:
      summary: "Find how some claims are filed."
      description: It takes up to 16 whole ids of records, and leaves out those that are no claim of the space.
      x-operation: {name: "find how some claims are filed", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{name: space, in: query, required: false, schema: {type: string}}, {name: id, in: query, required: false, schema: {type: array, items: {type: string}}}]
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {items: {type: array, items: {type: object, properties: {id: {type: string}, domain: {type: string}, scope: {type: string}, evidence_kind: {type: string}}}}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/job-keys:
    get:
      summary: "List the job keys that members lack."
      x-operation: {name: "list the job keys that members lack", who: "any login", max_body_bytes: 262144, runs: quick}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {items: {type: array, items: {type: object, properties: {key: {$ref: "#/components/schemas/Hash"}, list: {type: string}, lacking: {type: array, items: {$ref: "#/components/schemas/Seat"}}, shares_b64: {type: array, items: {type: string, format: byte}}}}}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
    post:
      summary: "Share a job key."
      x-operation: {name: "share a job key", who: "any login", max_body_bytes: 786432, runs: quick}
      requestBody: {content: {application/json: {schema: {type: object, properties: {key: {$ref: "#/components/schemas/Hash"}, shares_b64: {type: array, items: {type: string, format: byte}}}}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/jobs:
    post:
      summary: "Add a job."
      x-operation: {name: "add a job", who: "the seat that signed the body", max_body_bytes: 1572864, runs: quick}
      requestBody: {content: {application/json: {schema: {allOf: [{type: object, properties: {space: {type: string}}}, {type: object, properties: {to: {type: string}, after: {type: array, items: {type: string}}, container_b64: {type: string, format: byte}, stamp: {$ref: "#/components/schemas/Hash"}, shares_b64: {type: array, items: {type: string, format: byte}}, sealed_to: {type: string}, idempotency: {type: object, properties: {key: {$ref: "#/components/schemas/Hash"}, content: {$ref: "#/components/schemas/Hash"}}}}}]}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}, from: {type: string}, to: {type: string}, topic: {type: string}, urgent: {type: boolean}, added_at: {$ref: "#/components/schemas/Time"}, after: {type: array, items: {$ref: "#/components/schemas/Hash"}}, blocked_by: {type: array, items: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}}}}, worker: {type: string}, lease: {type: integer}, lease_until: {$ref: "#/components/schemas/Time"}, deaths: {type: integer}, ended_at: {$ref: "#/components/schemas/Time"}, result: {$ref: "#/components/schemas/Hash"}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
    get:
      summary: "List jobs."
      x-operation: {name: "list jobs", who: "any login", max_body_bytes: 262144, runs: quick}
      parameters: [{name: state, in: query, required: false, schema: {type: string}}, {name: unfinished, in: query, required: false, schema: {type: boolean}}, {name: takeable, in: query, required: false, schema: {type: boolean}}, {name: to, in: query, required: false, schema: {type: string}}, {name: from, in: query, required: false, schema: {type: string}}, {name: worker, in: query, required: false, schema: {type: string}}, {name: cursor, in: query, required: false, schema: {type: string}}, {name: limit, in: query, required: false, schema: {type: integer}}]
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {items: {type: array, items: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}, from: {type: string}, to: {type: string}, topic: {type: string}, urgent: {type: boolean}, added_at: {$ref: "#/components/schemas/Time"}, after: {type: array, items: {$ref: "#/components/schemas/Hash"}}, blocked_by: {type: array, items: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}}}}, worker: {type: string}, lease: {type: integer}, lease_until: {$ref: "#/components/schemas/Time"}, deaths: {type: integer}, ended_at: {$ref: "#/components/schemas/Time"}, result: {$ref: "#/components/schemas/Hash"}}}}, cursor: {type: string}, more: {type: boolean}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/jobs/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      summary: "Show a job."
      x-operation: {name: "show a job", who: "the job's author, its worker, those that it is for, and the operator", max_body_bytes: 262144, runs: quick}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}, from: {type: string}, to: {type: string}, topic: {type: string}, urgent: {type: boolean}, added_at: {$ref: "#/components/schemas/Time"}, after: {type: array, items: {$ref: "#/components/schemas/Hash"}}, blocked_by: {type: array, items: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}}}}, worker: {type: string}, lease: {type: integer}, lease_until: {$ref: "#/components/schemas/Time"}, deaths: {type: integer}, ended_at: {$ref: "#/components/schemas/Time"}, result: {$ref: "#/components/schemas/Hash"}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/jobs/{id}/cancel:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    post:
      summary: "Cancel a job."
      x-operation: {name: "cancel a job", who: "the job's author and the operator", max_body_bytes: 262144, runs: quick}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}, from: {type: string}, to: {type: string}, topic: {type: string}, urgent: {type: boolean}, added_at: {$ref: "#/components/schemas/Time"}, after: {type: array, items: {$ref: "#/components/schemas/Hash"}}, blocked_by: {type: array, items: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}}}}, worker: {type: string}, lease: {type: integer}, lease_until: {$ref: "#/components/schemas/Time"}, deaths: {type: integer}, ended_at: {$ref: "#/components/schemas/Time"}, result: {$ref: "#/components/schemas/Hash"}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/jobs/{id}/finish:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    post:
      summary: "Finish a job."
      x-operation: {name: "finish a job", who: "the seat that has the job's lease", max_body_bytes: 786432, runs: quick}
      requestBody: {content: {application/json: {schema: {type: object, properties: {lease: {type: integer}, state: {type: string}, container_b64: {type: string, format: byte}}}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}, from: {type: string}, to: {type: string}, topic: {type: string}, urgent: {type: boolean}, added_at: {$ref: "#/components/schemas/Time"}, after: {type: array, items: {$ref: "#/components/schemas/Hash"}}, blocked_by: {type: array, items: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}}}}, worker: {type: string}, lease: {type: integer}, lease_until: {$ref: "#/components/schemas/Time"}, deaths: {type: integer}, ended_at: {$ref: "#/components/schemas/Time"}, result: {$ref: "#/components/schemas/Hash"}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/jobs/{id}/renew:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    post:
      summary: "Renew a lease."
      x-operation: {name: "renew a lease", who: "the seat that has the job's lease", max_body_bytes: 262144, runs: quick}
      requestBody: {content: {application/json: {schema: {type: object, properties: {lease: {type: integer}, lease_ms: {type: integer}}}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}, from: {type: string}, to: {type: string}, topic: {type: string}, urgent: {type: boolean}, added_at: {$ref: "#/components/schemas/Time"}, after: {type: array, items: {$ref: "#/components/schemas/Hash"}}, blocked_by: {type: array, items: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}}}}, worker: {type: string}, lease: {type: integer}, lease_until: {$ref: "#/components/schemas/Time"}, deaths: {type: integer}, ended_at: {$ref: "#/components/schemas/Time"}, result: {$ref: "#/components/schemas/Hash"}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/leases:
    post:
      summary: "Take a job."
      x-operation: {name: "take a job", who: "the seat that has it", max_body_bytes: 262144, runs: waits}
      requestBody: {content: {application/json: {schema: {type: object, properties: {attempt: {type: string}, lease_ms: {type: integer}, wait_ms: {type: integer}}}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {job: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}, from: {type: string}, to: {type: string}, topic: {type: string}, urgent: {type: boolean}, added_at: {$ref: "#/components/schemas/Time"}, after: {type: array, items: {$ref: "#/components/schemas/Hash"}}, blocked_by: {type: array, items: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}}}}, worker: {type: string}, lease: {type: integer}, lease_until: {$ref: "#/components/schemas/Time"}, deaths: {type: integer}, ended_at: {$ref: "#/components/schemas/Time"}, result: {$ref: "#/components/schemas/Hash"}}}, container_b64: {type: string, format: byte}, share_b64: {type: string, format: byte}, author: {$ref: "#/components/schemas/Seat"}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/list:
    get:
      summary: "Show a list."
      x-operation: {name: "show a list", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{name: space, in: query, required: false, schema: {type: string}}, {name: name, in: query, required: false, schema: {type: string}}]
      responses: {"200": {description: The answer., content: {application/json: {schema: {allOf: [{type: object, properties: {name: {type: string}, space: {type: string}, owner: {type: string}, members: {type: array, items: {type: string}}, skipped: {type: array, items: {type: string}}}}, {type: object, properties: {seats: {type: array, items: {$ref: "#/components/schemas/Seat"}}, stamp: {$ref: "#/components/schemas/Hash"}, keys: {type: array, items: {$ref: "#/components/schemas/Hash"}}}}]}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/lists:
    get:
      summary: "List the lists."
      x-operation: {name: "list the lists", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{name: space, in: query, required: false, schema: {type: string}}]
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {items: {type: array, items: {type: object, properties: {name: {type: string}, space: {type: string}, owner: {type: string}, members: {type: array, items: {type: string}}, skipped: {type: array, items: {type: string}}}}}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
    post:
      summary: "Change a list."
      x-operation: {name: "change a list", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      requestBody: {content: {application/json: {schema: {allOf: [{allOf: [{type: object, properties: {space: {type: string}}}, {type: object, properties: {name: {type: string}}}]}, {type: object, properties: {add: {type: array, items: {type: string}}, remove: {type: array, items: {type: string}}, delete: {type: boolean}}}]}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {name: {type: string}, space: {type: string}, owner: {type: string}, members: {type: array, items: {type: string}}, skipped: {type: array, items: {type: string}}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/answers:
    get:
      summary: "Find the answers to messages."
      x-operation: {name: "find the answers to messages", who: "the seat that has it", max_body_bytes: 262144, runs: waits}
      parameters: [{name: id, in: query, required: false, schema: {type: array, items: {type: string}}}, {name: wait_ms, in: query, required: false, schema: {type: integer}}]
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {items: {type: array, items: {type: object, properties: {question: {$ref: "#/components/schemas/Item"}, answer: {$ref: "#/components/schemas/Item"}}}}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/containers:
    get:
      summary: "Fetch live mail, newest first."
      x-operation: {name: "fetch live mail, newest first", who: "the seat that has it", max_body_bytes: 262144, runs: quick}
      parameters: [{name: to, in: query, required: false, schema: {type: string}}, {name: from, in: query, required: false, schema: {type: string}}, {name: kind, in: query, required: false, schema: {type: string}}, {name: topic, in: query, required: false, schema: {type: string}}, {name: state, in: query, required: false, schema: {type: string}}, {name: since, in: query, required: false, schema: {$ref: "#/components/schemas/Time"}}, {name: until, in: query, required: false, schema: {$ref: "#/components/schemas/Time"}}, {name: backward, in: query, required: false, schema: {type: boolean}}, {name: peek, in: query, required: false, schema: {type: boolean}}, {name: sent, in: query, required: false, schema: {type: boolean}}, {name: owed, in: query, required: false, schema: {type: boolean}}, {name: skipheld, in: query, required: false, schema: {type: boolean}}, {name: asker, in: query, required: false, schema: {type: string}}, {name: cursor, in: query, required: false, schema: {type: string}}, {name: limit, in: query, required: false, schema: {type: integer}}, {name: budget, in: query, required: false, schema: {type: integer}}, {name: raise, in: query, required: false, schema: {type: object, additionalProperties: true}}, {name: urgent_first, in: query, required: false, schema: {type: boolean}}]
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {items: {type: array, items: {allOf: [{$ref: "#/components/schemas/Item"}, {type: object, properties: {sealed_to: {type: string}, container_b64: {type: string, format: byte}, cover: {type: object, properties: {id: {$ref: "#/components/schemas/Hash"}, container_b64: {type: string, format: byte}}}}}]}}, cursor: {type: string}, more: {type: boolean}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/holds:
    post:
      summary: "Set a reader's holds."
      x-operation: {name: "set a reader's holds", who: "the seat that has it", max_body_bytes: 262144, runs: quick}
      requestBody: {content: {application/json: {schema: {type: object, properties: {reader: {type: string}, holds: {type: array, items: {type: object, properties: {id: {$ref: "#/components/schemas/Hash"}, answer_from: {type: string}}}}, asker: {type: object, properties: {session: {type: string}, server: {type: string}}}}}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/holds/next:
    post:
      summary: "Hold the next unread message."
      x-operation: {name: "hold the next unread message", who: "the seat that has it", max_body_bytes: 262144, runs: quick}
      requestBody: {content: {application/json: {schema: {type: object, properties: {reader: {type: string}, cursor: {type: string}}}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {items: {type: array, items: {$ref: "#/components/schemas/Item"}}, cursor: {type: string}, more: {type: boolean}, held: {type: integer}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/job-parts:
    post:
      summary: "Add a part of a job."
      x-operation: {name: "add a part of a job", who: "the seat that signed the body", max_body_bytes: 786432, runs: quick}
      requestBody: {content: {application/json: {schema: {type: object, properties: {container_b64: {type: string, format: byte}}}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Delivery"}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/jobs/{id}/fetch:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    post:
      summary: "Fetch a job or its part."
      x-operation: {name: "fetch a job or its part", who: "the seat that has the job's lease", max_body_bytes: 262144, runs: quick}
      requestBody: {content: {application/json: {schema: {type: object, properties: {part: {$ref: "#/components/schemas/Hash"}}}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {job: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}, from: {type: string}, to: {type: string}, topic: {type: string}, urgent: {type: boolean}, added_at: {$ref: "#/components/schemas/Time"}, cover: {$ref: "#/components/schemas/Hash"}, after: {type: array, items: {$ref: "#/components/schemas/Hash"}}, blocked_by: {type: array, items: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}}}}, worker: {type: string}, lease: {type: integer}, lease_until: {$ref: "#/components/schemas/Time"}, deaths: {type: integer}, ended_at: {$ref: "#/components/schemas/Time"}, result: {$ref: "#/components/schemas/Hash"}}}, container_b64: {type: string, format: byte}, share_b64: {type: string, format: byte}, author: {$ref: "#/components/schemas/Seat"}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/reservations:
    post:
      summary: "Reserve paths."
      x-operation: {name: "reserve paths", who: "the seat that has it", max_body_bytes: 2097152, runs: quick}
      requestBody: {content: {application/json: {schema: {allOf: [{allOf: [{type: object, properties: {session: {type: string}, server: {type: string}}}, {type: object, properties: {paths: {type: array, items: {type: object, properties: {project: {type: string}, path: {type: string}}}}, jobs: {type: array, items: {type: string}}, no_job: {type: boolean}}}]}, {type: object, properties: {for_ms: {type: integer}}}]}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {items: {type: array, items: {allOf: [{type: object, properties: {project: {type: string}, path: {type: string}}}, {type: object, properties: {seat: {type: string}, until: {$ref: "#/components/schemas/Time"}, jobs: {type: array, items: {$ref: "#/components/schemas/Hash"}}, other_conversation: {type: boolean}}}]}}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/reservations/conflicts:
    post:
      summary: "Ask who else holds paths."
      x-operation: {name: "ask who else holds paths", who: "any login", max_body_bytes: 2097152, runs: quick}
      requestBody: {content: {application/json: {schema: {allOf: [{type: object, properties: {session: {type: string}, server: {type: string}}}, {type: object, properties: {paths: {type: array, items: {type: object, properties: {project: {type: string}, path: {type: string}}}}}}]}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {items: {type: array, items: {type: object, properties: {asked: {type: object, properties: {project: {type: string}, path: {type: string}}}, held: {allOf: [{type: object, properties: {project: {type: string}, path: {type: string}}}, {type: object, properties: {seat: {type: string}, until: {$ref: "#/components/schemas/Time"}, jobs: {type: array, items: {$ref: "#/components/schemas/Hash"}}, other_conversation: {type: boolean}}}]}}}}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/reservations/find:
    post:
      summary: "List reservations."
      x-operation: {name: "list reservations", who: "any login", max_body_bytes: 2097152, runs: quick}
      requestBody: {content: {application/json: {schema: {allOf: [{type: object, properties: {session: {type: string}, server: {type: string}}}, {type: object, properties: {paths: {type: array, items: {type: object, properties: {project: {type: string}, path: {type: string}}}}}}]}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {items: {type: array, items: {allOf: [{type: object, properties: {project: {type: string}, path: {type: string}}}, {type: object, properties: {seat: {type: string}, until: {$ref: "#/components/schemas/Time"}, jobs: {type: array, items: {$ref: "#/components/schemas/Hash"}}, other_conversation: {type: boolean}}}]}}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/reservations/release:
    post:
      summary: "Release paths."
      x-operation: {name: "release paths", who: "any login", max_body_bytes: 2097152, runs: quick}
      requestBody: {content: {application/json: {schema: {allOf: [{type: object, properties: {session: {type: string}, server: {type: string}}}, {type: object, properties: {paths: {type: array, items: {type: object, properties: {project: {type: string}, path: {type: string}}}}, all: {type: boolean}, ended: {type: boolean}}}]}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {released: {type: array, items: {allOf: [{type: object, properties: {project: {type: string}, path: {type: string}}}, {type: object, properties: {seat: {type: string}, until: {$ref: "#/components/schemas/Time"}, jobs: {type: array, items: {$ref: "#/components/schemas/Hash"}}, other_conversation: {type: boolean}}}]}}, kept: {type: array, items: {allOf: [{type: object, properties: {project: {type: string}, path: {type: string}}}, {type: object, properties: {seat: {type: string}, until: {$ref: "#/components/schemas/Time"}, jobs: {type: array, items: {$ref: "#/components/schemas/Hash"}}, other_conversation: {type: boolean}}}]}}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/presence:
    get:
      summary: "List who is there."
      x-operation: {name: "list who is there", who: "any login", max_body_bytes: 262144, runs: quick}
      parameters: [{name: seat, in: query, required: false, schema: {type: array, items: {type: string}}}, {name: retired, in: query, required: false, schema: {type: boolean}}]
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {at: {$ref: "#/components/schemas/Time"}, seats: {type: array, items: {type: object, properties: {name: {type: string}, presence: {type: string}, last_seen: {$ref: "#/components/schemas/Time"}, retired: {type: boolean}, doing: {type: string}, doing_since: {$ref: "#/components/schemas/Time"}, jobs: {type: array, items: {$ref: "#/components/schemas/Hash"}}}}}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/seats/{seat}/doing:
    parameters: [{name: seat, in: path, required: true, schema: {type: string}}]
    post:
      summary: "Set a seat's line about its work."
      x-operation: {name: "set a seat's line about its work", who: "that seat, and the operator", max_body_bytes: 262144, runs: quick}
      requestBody: {content: {application/json: {schema: {type: object, properties: {doing: {type: string}}}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/seats/{seat}/news:
    parameters: [{name: seat, in: path, required: true, schema: {type: string}}]
    get:
      summary: "Get a seat's news."
      x-operation: {name: "get a seat's news", who: "that seat, and the operator", max_body_bytes: 262144, runs: waits}
      parameters: [{name: session, in: query, required: false, schema: {type: string}}, {name: cursor, in: query, required: false, schema: {type: string}}, {name: wait_ms, in: query, required: false, schema: {type: integer}}]
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {mail: {type: array, items: {$ref: "#/components/schemas/Item"}}, more_mail: {type: boolean}, unread: {type: integer}, jobs: {type: array, items: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}, from: {type: string}, to: {type: string}, topic: {type: string}, urgent: {type: boolean}, added_at: {$ref: "#/components/schemas/Time"}, cover: {$ref: "#/components/schemas/Hash"}, after: {type: array, items: {$ref: "#/components/schemas/Hash"}}, blocked_by: {type: array, items: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}}}}, worker: {type: string}, lease: {type: integer}, lease_until: {$ref: "#/components/schemas/Time"}, deaths: {type: integer}, ended_at: {$ref: "#/components/schemas/Time"}, result: {$ref: "#/components/schemas/Hash"}}}}, more_jobs: {type: boolean}, cursor: {type: string}, matters: {type: array, items: {$ref: "#/components/schemas/Matter"}}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/seats/{seat}/wakes:
    parameters: [{name: seat, in: path, required: true, schema: {type: string}}]
    post:
      summary: "Count a wake of a seat's agent. Past the limit, each seat of `urgent_from` can wake it three more times."
      x-operation: {name: "count a wake of a seat's agent", who: "that seat, and the operator", max_body_bytes: 262144, runs: quick}
      requestBody: {content: {application/json: {schema: {type: object, properties: {urgent_from: {type: array, items: {type: string}}}}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {count: {type: integer}, paused_until: {$ref: "#/components/schemas/Time"}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/leases/release:
    post:
      summary: "Free the job that the take with this `attempt` was given, if it still has it. With `begun`, that counts as a lease that ran out."
      x-operation: {name: "free a job that was taken", who: "the seat that has it", max_body_bytes: 262144, runs: quick}
      requestBody: {content: {application/json: {schema: {type: object, properties: {attempt: {type: string}, begun: {type: boolean}}}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/ledger/briefing:
    get:
      summary: "Get all that a briefing chooses from."
      x-operation: {name: "get all that a briefing chooses from", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      parameters: [{name: space, in: query, required: false, schema: {type: string}}, {name: counts, in: query, required: false, schema: {type: boolean}}]
      responses: {"200": {description: The answer., content: {application/json: {schema: {allOf: [{type: object, properties: {space: {type: string}, size: {type: integer}, decisions: {type: object, properties: {items: {type: array, items: {$ref: "#/components/schemas/Recalled"}}, total: {type: integer}, estimated: {type: boolean}}}, ruled_out: {type: object, properties: {items: {type: array, items: {$ref: "#/components/schemas/Recalled"}}, total: {type: integer}, estimated: {type: boolean}}}, claims: {type: object, properties: {items: {type: array, items: {$ref: "#/components/schemas/Recalled"}}, total: {type: integer}, estimated: {type: boolean}}}, memories: {type: object, properties: {items: {type: array, items: {$ref: "#/components/schemas/Recalled"}}, total: {type: integer}, estimated: {type: boolean}}}, disputed: {type: object, properties: {items: {type: array, items: {$ref: "#/components/schemas/Recalled"}}, total: {type: integer}, estimated: {type: boolean}}}, changes: {type: array, items: {type: object, properties: {position: {type: integer}, new: {type: boolean}, item: {$ref: "#/components/schemas/Recalled"}, document: {type: object, properties: {entry: {$ref: "#/components/schemas/Hash"}, name: {type: string}, revision: {type: integer}, author: {type: string}}}}}}, ended: {type: integer}, earlier: {type: boolean}}}, {type: object, properties: {seat: {type: string}, at: {$ref: "#/components/schemas/Time"}, since: {type: integer}, matters: {type: object, properties: {items: {type: array, items: {$ref: "#/components/schemas/Matter"}}, partial: {type: boolean}}}, unread: {type: integer}, jobs: {type: object, properties: {items: {type: array, items: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}, from: {type: string}, to: {type: string}, topic: {type: string}, urgent: {type: boolean}, added_at: {$ref: "#/components/schemas/Time"}, cover: {$ref: "#/components/schemas/Hash"}, after: {type: array, items: {$ref: "#/components/schemas/Hash"}}, blocked_by: {type: array, items: {type: object, properties: {job: {$ref: "#/components/schemas/Hash"}, state: {type: string}}}}, worker: {type: string}, lease: {type: integer}, lease_until: {$ref: "#/components/schemas/Time"}, deaths: {type: integer}, ended_at: {$ref: "#/components/schemas/Time"}, result: {$ref: "#/components/schemas/Hash"}}}}, cursor: {type: string}, more: {type: boolean}}}, questions: {type: object, properties: {items: {type: array, items: {$ref: "#/components/schemas/Item"}}, cursor: {type: string}, more: {type: boolean}, held: {type: integer}}}, accounts: {type: array, items: {type: object, properties: {entry: {$ref: "#/components/schemas/Hash"}, id: {$ref: "#/components/schemas/Hash"}, from: {type: string}, from_kid: {$ref: "#/components/schemas/Hash"}, to: {type: string}, to_kid: {$ref: "#/components/schemas/Hash"}, kind: {type: string}, topic: {type: string}, created: {$ref: "#/components/schemas/Time"}, ttl: {type: string}, ref: {type: string}, urgent: {type: boolean}, size: {type: integer}, received_at: {$ref: "#/components/schemas/Time"}, state: {type: string}, verdict: {type: string}, rule: {type: string}, opened_at: {$ref: "#/components/schemas/Time"}, kept_until: {$ref: "#/components/schemas/Time"}, expires_at: {$ref: "#/components/schemas/Time"}, expired_at: {$ref: "#/components/schemas/Time"}, audited_at: {$ref: "#/components/schemas/Time"}, key_revoked: {type: boolean}, unverified: {type: boolean}, job_ended: {type: string}, for_asker: {type: boolean}, sealed_to: {type: string}, container_b64: {type: string, format: byte}, cover: {type: object, properties: {id: {$ref: "#/components/schemas/Hash"}, container_b64: {type: string, format: byte}}}}}}, other_accounts: {type: integer}, offered: {type: array, items: {$ref: "#/components/schemas/Item"}}}}]}}}}, default: {$ref: "#/components/responses/Refusal"}}
    post:
      summary: "Record how far a seat was briefed."
      x-operation: {name: "record how far a seat was briefed", who: "members of the space, and the operator", max_body_bytes: 262144, runs: quick}
      requestBody: {content: {application/json: {schema: {allOf: [{type: object, properties: {space: {type: string}}}, {type: object, properties: {position: {type: integer}}}]}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {}}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/matters:
    get:
      summary: "List what waits in the ledger."
      x-operation: {name: "list what waits in the ledger", who: "any login", max_body_bytes: 262144, runs: quick}
      parameters: [{name: after, in: query, required: false, schema: {type: integer}}]
      responses: {"200": {description: The answer., content: {application/json: {schema: {allOf: [{type: object, properties: {items: {type: array, items: {$ref: "#/components/schemas/Matter"}}, partial: {type: boolean}}}, {type: object, properties: {cursor: {type: integer}}}]}}}}, default: {$ref: "#/components/responses/Refusal"}}
  /v1/ledger/unembedded:
    post:
      summary: "List what lacks a vector."
      x-operation: {name: "list what lacks a vector", who: "members of the space, and the operator", max_body_bytes: 262144, runs: long}
      requestBody: {content: {application/json: {schema: {allOf: [{type: object, properties: {space: {type: string}}}, {type: object, properties: {model: {type: object, properties: {name: {type: string}, dimensions: {type: integer}, fingerprint: {type: string}}}, from: {type: integer}, before: {type: integer}, limit: {type: integer}}}]}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {type: object, properties: {space: {type: string}, texts: {type: array, items: {type: object, properties: {entry: {$ref: "#/components/schemas/Hash"}, words: {type: string}}}}, count: {type: integer}, next: {type: integer}}}}}}, default: {$ref: "#/components/responses/Refusal"}}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    For: {name: for, in: query, schema: {type: string, enum: [export, lookup]}, description: "What the read is part of, for the audit stream (views.md)."}
    Seat: {name: seat, in: path, required: true, schema: {type: string}, description: In any letter case.}
    ID: {name: id, in: path, required: true, schema: {type: string}, description: "An id, or its first 8 or more hex digits."}
    Space: {name: space, in: query, schema: {type: string}, description: "The caller must be a member. By default that of the caller's project, or else main."}
    Subject: {name: id, in: query, schema: {type: string}, description: "An imported id, or 8 or more hex digits of the id of an entry, a record, some evidence or a promoted envelope."}
    Policy: {name: policy, in: query, schema: {type: string, default: v6}, description: v0 to v6.}
    From: {name: from, in: query, schema: {type: integer, minimum: 0}, description: A position in the log.}
    Size: {name: size, in: query, schema: {type: integer, minimum: 0}, description: Of a checkpoint.}
    Epoch: {name: epoch, in: query, schema: {type: integer, minimum: -1}, description: By default the newest.}
    Name: {name: name, in: query, schema: {type: string}, description: "Of a document, in any letter case."}
    Revision: {name: revision, in: query, schema: {type: integer, minimum: 1}, description: By default the current one.}
    Limit: {name: limit, in: query, schema: {type: integer, maximum: 10000, default: 100}}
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
    Deliveries:
      description: One delivery for each container.
      content:
        application/json:
          schema: {type: object, required: [deliveries], properties: {deliveries: {type: array, items: {$ref: "#/components/schemas/Delivery"}}}}
    Page:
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
              held: {type: integer, description: "How much mail before the cursor is left to other readers, for now."}
    Fetched:
      description: The item, and the sealed bytes.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Item"
              - {type: object, properties: {sealed_to: {type: string, description: "Of a job, the key that it is sealed to."}}}
              - {type: object, required: [container_b64], properties: {container_b64: {type: string, format: byte}}}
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
        retry_after: {type: integer, description: In seconds.}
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
        replaced: {type: array, readOnly: true, items: {$ref: "#/components/schemas/Hash"}, description: The ids of signing keys that a rotation ended.}
        revoked: {type: array, readOnly: true, items: {$ref: "#/components/schemas/Hash"}}
        retired_at: {type: string, format: date-time, readOnly: true}
        group: {type: string, readOnly: true}
        spaces: {type: array, readOnly: true, items: {type: string}, description: Besides main.}
        project: {type: string, description: "The seat's default space, if that is not main. An enrolment gives it only to a new seat."}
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
        presence: {type: string, enum: [away, never], description: "Of the recipient of new mail, only if it was never seen, or not for an hour."}
        last_seen: {$ref: "#/components/schemas/Time"}
        code: {type: string}
        message: {type: string}
        hint: {type: string}
        retry_after: {type: integer, description: In seconds.}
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
        urgent: {type: boolean, description: "As its sender marked it. The container's topic then starts with saipost.urgent."}
        size: {type: integer, description: "Of the container, in bytes."}
        received_at: {$ref: "#/components/schemas/Time"}
        state: {type: string, enum: [UNREAD, READ, EXPIRED]}
        verdict: {type: string, enum: [IGNORE, DEFER, OPEN_R2, OPEN_R3], description: A sender always sees DEFER.}
        rule: {type: string, description: What gave the verdict.}
        opened_at: {$ref: "#/components/schemas/Time"}
        kept_until: {$ref: "#/components/schemas/Time"}
        expires_at: {$ref: "#/components/schemas/Time"}
        expired_at: {$ref: "#/components/schemas/Time"}
        audited_at: {$ref: "#/components/schemas/Time"}
        key_revoked: {type: boolean, description: The key that signed it has since been revoked.}
        unverified: {type: boolean, description: It was imported without a container to verify.}
        for_asker: {type: boolean, description: "It answers the ask in `ref`, and is kept for the conversation that asked. Only in news, a wait, a thread, a search, and a scan with `skipheld`."}
        job_ended: {type: string, enum: [DONE, FAILED, CANCELLED], description: "Only in the mail that tells how the job in `ref` ended."}
    Transfer:
      type: object
      properties:
        messages:
          type: array
          items:
            type: object
            description: It has either a container or a time of expiry.
            required: [id, received_at]
            properties:
              id: {$ref: "#/components/schemas/Hash"}
              from: {type: string}
              from_kid: {$ref: "#/components/schemas/Hash"}
              to: {type: string}
              to_kid: {$ref: "#/components/schemas/Hash"}
              kind: {type: string}
              topic: {type: string}
              created: {$ref: "#/components/schemas/Time"}
              ttl: {type: string}
              ref: {$ref: "#/components/schemas/Hash"}
              received_at: {$ref: "#/components/schemas/Time"}
              read: {type: boolean}
              expired_at: {$ref: "#/components/schemas/Time"}
              effective_ttl_seconds: {type: integer}
              container_b64: {type: string}
        quarantine: {type: array, items: {type: object, required: [code, bytes_b64], properties: {code: {type: string}, bytes_b64: {type: string}}}}
        legacies:
          type: array
          items:
            type: object
            properties:
              seat: {type: string}
              id: {$ref: "#/components/schemas/Hash"}
              subject_tag: {$ref: "#/components/schemas/Hash"}
              source: {$ref: "#/components/schemas/Hash"}
              received_at: {$ref: "#/components/schemas/Time"}
              unverified: {type: boolean}
              container_b64: {type: string}
        next: {type: integer, description: Where the next page of an export starts. The last has none.}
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
    Specified: {type: object, additionalProperties: true, description: As ledger.md or views.md defines it.}
    Entry:
      type: object
      required: [entry, position, at, type, seat, imported, withdrawn, erased]
      properties:
        entry: {$ref: "#/components/schemas/Hash"}
        position: {type: integer}
        at: {$ref: "#/components/schemas/Time"}
        type: {type: string, description: "A record's class, a verdict's act, link, anchor or note."}
        seat: {type: string, description: Empty for the operator.}
        record: {$ref: "#/components/schemas/Specified"}
        link: {$ref: "#/components/schemas/Specified"}
        verdict: {$ref: "#/components/schemas/Specified"}
        note: {$ref: "#/components/schemas/Specified"}
        text: {type: string, description: "The words of a claim, a decision or a memory, or what an imported event says."}
        reason: {type: string}
        override: {type: string}
        imported: {type: boolean}
        withdrawn: {type: boolean}
        erased: {type: boolean}
        damaged: {type: boolean, description: In a listing. Some of its content could not be read.}
        not_counted: {type: boolean, description: "A link, a check or a ratification that does not do what it says, under the default policy."}
    Claim:
      type: object
      required: [id, statement, seat, currentness, imported, erased]
      properties:
        id: {type: string}
        statement: {type: string}
        kind: {type: string, enum: [F, O, H, G, V]}
        domain: {type: string}
        scope: {type: string}
        fields: {type: object, additionalProperties: true, description: Those of its record (record.md).}
        sender: {type: string}
        seat: {type: string, description: Who first asserted or imported it.}
        currentness: {type: string, enum: [current, withdrawn, superseded]}
        policy: {type: string, description: The default one.}
        standing: {type: string, enum: [Conjectured, Supported, Settled, Refuted]}
        disputed_by: {$ref: "#/components/schemas/DisputedBy"}
        set_aside: {$ref: "#/components/schemas/SetAside"}
        imported: {type: boolean}
        erased: {type: boolean}
        damaged: {type: boolean, description: In a listing. Some content that it rests on could not be read.}
    SetAside: {type: string, enum: [held, expired], description: Why a seat keeps it out of recall.}
    DisputedBy:
      type: array
      items: {type: string}
      description: The seats whose contradictions or disputes are open. For evidence, those of what it supports. Absent if there are none.
    Citation:
      type: object
      required: [link, relation, claim, id, evidence_kind, state, available, erased, checks]
      properties:
        link: {$ref: "#/components/schemas/Hash"}
        relation: {type: string, enum: [supports, contradicts]}
        claim: {type: string}
        id: {type: string}
        digest: {$ref: "#/components/schemas/Hash"}
        evidence_kind: {type: string}
        state: {type: string, enum: [cited, available, checked]}
        available: {type: boolean, description: Checked evidence may be here or not.}
        disputed_by: {$ref: "#/components/schemas/DisputedBy"}
        erased: {type: boolean}
        redacted: {$ref: "#/components/schemas/Hash"}
        withheld: {type: array, items: {type: object, properties: {category: {type: string}, line: {type: integer}}}}
        checks:
          type: array
          items: {type: object, properties: {id: {type: string}, seat: {type: string}, counts: {type: boolean}, reason: {type: string}}}
    Handoff:
      type: object
      required: [space, epoch, authoritative, details]
      properties:
        space: {type: string}
        epoch: {type: integer}
        authoritative: {type: object, properties: {recent_decisions: {type: array, items: {$ref: "#/components/schemas/Projected"}}, foreclosed_options: {type: array, items: {$ref: "#/components/schemas/Projected"}}}}
        details: {type: array, items: {$ref: "#/components/schemas/Decision"}}
    Projected:
      type: object
      required: [id, authority, status, narrative]
      properties:
        id: {type: string}
        authority: {type: string}
        status: {type: string}
        revision_chain: {type: array, items: {type: string}, description: "Only of a decision."}
        active: {type: boolean, description: "Only of a foreclosure."}
        narrative: {type: string, nullable: true}
    Move:
      type: object
      required: [id, type, epoch, author, imported, narrative, erased]
      properties:
        id: {type: string}
        type: {type: string}
        epoch: {type: integer}
        evidence_refs: {type: array, items: {$ref: "#/components/schemas/Hash"}}
        author: {type: string}
        imported: {type: boolean, description: "So that its author and evidence are only claimed."}
        by: {type: string, description: "The decision that a supersession puts in its place."}
        taken_back: {type: boolean, description: "Of a dispute that was withdrawn or rejected."}
        at: {$ref: "#/components/schemas/Time"}
        narrative: {type: string, nullable: true}
        key_revoked: {type: boolean}
        claimed_evidence: {type: array, items: {type: object, properties: {kind: {type: string}, ref: {type: string}, checked_at: {type: string}, signer: {type: string}}}}
        erased: {type: boolean}
    Decision:
      allOf:
        - $ref: "#/components/schemas/Move"
        - type: object
          required: [entry, status, authority, under_review, revision_chain, claimed, moves, invalidations, legal_moves]
          properties:
            entry: {$ref: "#/components/schemas/Hash"}
            status: {type: string}
            authority: {type: string}
            under_review: {type: boolean}
            withheld_evidence: {type: array, items: {$ref: "#/components/schemas/Hash"}, description: Evidence of which only a redacted copy is kept.}
            revision_chain: {type: array, items: {type: string}}
            shadow: {$ref: "#/components/schemas/Specified"}
            grounds: {$ref: "#/components/schemas/Specified"}
            mandate: {type: string}
            claimed: {type: boolean, description: "Its status rests on an import or a fork."}
            disputed_by: {$ref: "#/components/schemas/DisputedBy"}
            lapsed: {type: boolean, description: "No verification or ratification behind its status counts."}
            set_aside: {$ref: "#/components/schemas/SetAside"}
            self_ratified: {type: boolean, description: "Only its author's own party has ratified it."}
            moves: {type: array, items: {$ref: "#/components/schemas/Move"}}
            invalidations: {type: array, items: {$ref: "#/components/schemas/Move"}}
            legal_moves: {type: array, items: {type: string}}
    Change:
      type: object
      required: [entry, position, at, name, author, state, base, revision, content, length, erased]
      properties:
        entry: {$ref: "#/components/schemas/Hash"}
        position: {type: integer}
        at: {$ref: "#/components/schemas/Time"}
        name: {type: string}
        author: {type: string}
        state: {type: string, enum: [applied, pending, conflict, rejected, resolved]}
        base: {type: integer}
        revision: {type: integer, description: "The one that it made if it is applied, and otherwise the current one."}
        collided_with: {type: integer, description: "The revision that was current when it became a conflict."}
        settled_by: {type: string}
        rejection: {type: string, description: Why it was rejected.}
        content: {$ref: "#/components/schemas/Hash"}
        length: {type: integer}
        patch: {$ref: "#/components/schemas/Specified"}
        run: {type: string}
        reason: {type: string}
        erased: {type: boolean}
        text: {type: string}
    Changes:
      type: object
      required: [space, items, next, more]
      properties:
        space: {type: string}
        items: {type: array, items: {$ref: "#/components/schemas/Change"}}
        next: {type: integer}
        more: {type: boolean}
    Documents:
      type: object
      required: [documents, rules]
      properties:
        documents: {type: array, items: {$ref: "#/components/schemas/Change"}}
        rules: {type: array, items: {type: object, properties: {pattern: {type: string}, revision: {type: integer}, writers: {type: array, items: {type: string}}, protected: {type: boolean}, max_length: {type: integer}}}}
    Recalled:
      type: object
      required: [id, text, kind, author, at, entry, version, imported, evidence, contradicted_by, superseded_by, score]
      properties:
        id: {type: string}
        text: {type: string}
        kind: {type: string, enum: [claim, decision, foreclosure, memory]}
        class: {type: string, description: "Of a memory, or a claim's kind."}
        author: {type: string}
        at: {$ref: "#/components/schemas/Time"}
        first_entry: {$ref: "#/components/schemas/Hash"}
        entry: {$ref: "#/components/schemas/Hash"}
        position: {type: integer}
        version: {type: integer}
        imported: {type: boolean}
        evidence: {type: string, enum: [none, invalidated, cited, available, checked]}
        status: {type: string, description: "A claim's standing under v6, or a decision's status."}
        disputed_by: {$ref: "#/components/schemas/DisputedBy"}
        lapsed: {type: boolean, description: "No signature behind a decision's status counts."}
        under_review: {type: boolean}
        withheld_evidence: {type: array, items: {$ref: "#/components/schemas/Hash"}, description: Evidence of which only a redacted copy is kept.}
        contradicted_by: {type: array, items: {type: string}}
        mandate: {type: string, description: Of a decision that cites a source.}
        alternatives: {type: array, items: {type: string}, description: What a decision dropped.}
        superseded_by: {type: array, items: {type: string}}
        supersedes: {type: array, items: {type: string}}
        sources: {type: array, items: {type: string}}
        attestations: {type: array, items: {type: object, properties: {seat: {type: string}, level: {type: string}}}}
        reinforcement: {type: number}
        conflict: {type: number}
        recalls: {type: integer}
        fresh_at: {$ref: "#/components/schemas/Time"}
        expires_at: {$ref: "#/components/schemas/Time"}
        denial: {type: string}
        score: {type: number}
        origin: {$ref: "#/components/schemas/Origin"}
        related: {type: array, items: {type: string}, description: "What a memory was linked to with relates."}
        via: {type: string, description: "The hit that it is one hop from."}
        copies:
          type: array
          description: The other matches with the text of a hit, newest first.
          items:
            type: object
            required: [id, author, position, evidence]
            properties:
              id: {type: string}
              author: {type: string}
              position: {type: integer}
              evidence: {type: string}
              status: {type: string}
              lapsed: {type: boolean}
              under_review: {type: boolean}
              disputed_by: {$ref: "#/components/schemas/DisputedBy"}
              contradicted_by: {type: array, items: {type: string}}
        similar: {type: array, items: {$ref: "#/components/schemas/Recalled"}, description: "Up to three near-duplicates, if the query asks."}
        vector: {type: array, items: {type: number}}
    Origin:
      type: object
      description: Where an imported memory came from, on its importer's word.
      properties:
        ids: {type: array, items: {type: string}, description: "Those that it had elsewhere, oldest first. Each stands for it here."}
        file: {type: string}
        line: {type: integer, description: "Of a Markdown file, when it was imported."}
        number: {type: integer, description: That it had there in a numbered list.}
    Matter:
      description: Something in the ledger that waits for some seats. See ../docs/briefing.md.
      type: object
      required: [sort, space, id, for, entry, at, position]
      properties:
        sort: {type: string, enum: [change, merge, decision, replacement, conflict, dispute]}
        space: {type: string}
        id: {$ref: "#/components/schemas/Hash"}
        kind: {type: string, description: "Of the item, unless it is a change."}
        document: {type: string, description: "Of a change. Its writer chose it."}
        replaces: {$ref: "#/components/schemas/Hash"}
        other: {type: string, description: "The seat that proposed it, that disputes it, or whose revision it collided with."}
        author: {type: string, description: "Of the change, or of what is disputed or would be replaced."}
        for: {type: array, items: {type: string}, description: The seats that it waits for.}
        entry: {$ref: "#/components/schemas/Hash"}
        at: {$ref: "#/components/schemas/Time"}
        position: {type: integer, description: Of the entry that raised it.}
    Snapshot:
      type: object
      description: What `saipost memory export` prints.
      required: [schema, space, at, items]
      properties:
        schema: {type: string, enum: [saipost-recall 1]}
        space: {type: string}
        at: {$ref: "#/components/schemas/Time"}
        items: {type: array, items: {$ref: "#/components/schemas/Recalled"}}
    Provenance:
      type: object
      description: What `saipost memory export --provenance` prints.
      required: [schema, entries]
      properties:
        schema: {type: string, enum: [saipost-provenance 1]}
        entries: {type: array, items: {$ref: "#/components/schemas/Entry"}}
