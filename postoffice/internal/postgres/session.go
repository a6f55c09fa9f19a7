package postgres

import (
	"context"
	"crypto/rand"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// settings are values of PostgreSQL's parameters, by their names in lower case.
// They are set after connecting, as a pooler refuses or drops most that are sent with the login.
type settings map[string]string

// required holds whatever the server, the database, the role, the DSN or PGOPTIONS say.
// So does a synchronous_commit of at least on, which configure sees to.
var required = settings{
	// A warning is the only sign that a commit has stopped waiting for its standby.
	"client_min_messages": "warning",
	// Every statement is written to see what was committed before it started.
	"default_transaction_isolation": "read committed",
	// The daemon bounds its own waits. The server's would cut short a commit, or end a session that holds a lock.
	"statement_timeout":    "0",
	"lock_timeout":         "0",
	"idle_session_timeout": "0",
	// Text is stored as it was given.
	"client_encoding":             "UTF8",
	"standard_conforming_strings": "on",
	// No erasure reaches the server's log.
	"log_parameter_max_length_on_error": "0",
}

// preferred holds unless the DSN or PGOPTIONS say otherwise.
var preferred = settings{
	// A daemon that freezes must not keep its seats locked.
	"idle_in_transaction_session_timeout": "30s",
	// Every query looks rows up by an index. It is planned once, and must do so even if its table was empty then.
	"plan_cache_mode":                 "force_generic_plan",
	"jit":                             "off",
	"max_parallel_workers_per_gather": "0",
	"enable_seqscan":                  "off",
	"enable_bitmapscan":               "off",
	"enable_hashjoin":                 "off",
	"enable_mergejoin":                "off",
}

// In libpq's options, spaces part the words, and a backslash makes the next character plain.
var (
	optionWord    = regexp.MustCompile(`(?s)(?:-c\s+)?(?:\\.|\S)+`)
	optionSetting = regexp.MustCompile(`(?s)^(?:-c\s*|--)([^=]+)=(.*)$`)
	optionEscape  = regexp.MustCompile(`(?s)\\(.)`)
)

// takeSettings returns a session's settings, and leaves in config only what must go with the login.
func takeSettings(config *pgx.ConnConfig) settings {
	given := config.RuntimeParams
	login := map[string]string{"application_name": "saipost"}
	session := maps.Clone(preferred)

	var routing []string // such as endpoint=NAME, by which some proxies find the server
	for _, word := range optionWord.FindAllString(given["options"], -1) {
		setting := optionSetting.FindStringSubmatch(optionEscape.ReplaceAllString(word, "$1"))
		if setting == nil {
			routing = append(routing, word)
			continue
		}
		name := strings.ReplaceAll(setting[1], "-", "_")
		session[strings.ToLower(name)] = setting[2]
	}
	if routing != nil {
		login["options"] = strings.Join(routing, " ")
	}

	for name, value := range given {
		switch name {
		case "options":
		case "application_name":
			login[name] = value
		default:
			session[strings.ToLower(name)] = value
		}
	}
	maps.Copy(session, required)
	config.RuntimeParams = login
	return session
}

// markKey is a parameter of ours, with a value of its own in each session. The connection keeps a copy.
const markKey = "saipost.session"

const setForSession = "SELECT set_config($1, $2, false)"

// configure gives a new connection's session its settings, and refuses a server that cannot keep what it commits.
func (s settings) configure(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	mark := rand.Text()
	conn.PgConn().CustomData()[markKey] = mark

	var batch pgx.Batch
	for _, name := range slices.Sorted(maps.Keys(s)) {
		batch.Queue(setForSession, name, s[name])
	}
	batch.Queue(setForSession, markKey, mark)
	// It is set even if it is strong enough, so that a reload of the server's file cannot lower it.
	batch.Queue(`SELECT set_config('synchronous_commit',
		CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false)`)
	// PostgreSQL has this one since version 17.
	batch.Queue(`SELECT set_config('transaction_timeout', '0', false)
		WHERE current_setting('transaction_timeout', true) IS NOT NULL`)
	demandDurability(&batch, conn)
	return conn.SendBatch(ctx, &batch).Close()
}
