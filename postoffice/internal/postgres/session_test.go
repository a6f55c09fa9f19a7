package postgres

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
)

func show(t *testing.T, db *DB, name string) (setting string) {
	t.Helper()
	testrig.Must(t, db.Use(t.Context(), func(ctx context.Context, conn *pgx.Conn) error {
		return conn.QueryRow(ctx, "SELECT current_setting($1)", name).Scan(&setting)
	}))
	return setting
}

func TestNoPlaceOfSettingsWeakensASession(t *testing.T) {
	settings := []struct{ name, given, want string }{
		{"client_min_messages", "error", "warning"},
		{"synchronous_commit", "off", "on"},
		{"default_transaction_isolation", "serializable", "read committed"},
		{"statement_timeout", "1min", "0"},
		{"lock_timeout", "1min", "0"},
		{"idle_session_timeout", "1min", "0"},
		{"log_parameter_max_length_on_error", "-1", "0"},
	}
	var pairs, options []string
	for _, s := range settings {
		pairs = append(pairs, s.name+"="+s.given)
		options = append(options, "-c "+s.name+"="+s.given)
	}
	alter := func(t *testing.T, dsn, what string) string {
		conn := pgrig.Connect(t, dsn)
		for _, s := range settings {
			run(t, conn, fmt.Sprintf("ALTER %s %s SET %s = '%s'", what, conn.Config().Database, s.name, s.given))
		}
		return dsn
	}
	for place, weaken := range map[string]func(t *testing.T, dsn string) string{
		"server":   func(t *testing.T, _ string) string { return pgrig.New(t, pairs...).DSN("postgres") },
		"database": func(t *testing.T, dsn string) string { return alter(t, dsn, "DATABASE") },
		"role":     func(t *testing.T, dsn string) string { return alter(t, dsn, "ROLE saipost IN DATABASE") },
		"URL":      func(_ *testing.T, dsn string) string { return dsn + "&" + strings.Join(pairs, "&") },
		"URL in capitals": func(_ *testing.T, dsn string) string {
			return dsn + "&" + strings.Replace(strings.Join(pairs, "&"), "client_min", "CLIENT_MIN", 1)
		},
		"options": func(_ *testing.T, dsn string) string {
			return dsn + "&options=" + strings.ReplaceAll(url.QueryEscape(strings.Join(options, " ")), "+", "%20")
		},
		"PGOPTIONS": func(t *testing.T, dsn string) string {
			t.Setenv("PGOPTIONS", strings.Join(options, " "))
			return dsn
		},
	} {
		t.Run(place, func(t *testing.T) {
			dsn := weaken(t, pgrig.Shared(t).Database(t))
			testrig.Equal(t, "another client's", value[string](t, pgrig.Connect(t, dsn), "SHOW client_min_messages"), "error")
			db := open(t, dsn)
			for _, s := range settings {
				testrig.Equal(t, s.name, show(t, db, s.name), s.want)
			}
		})
	}
}

func TestACommitWaitsAtLeastForAStandbysDisk(t *testing.T) {
	for given, want := range map[string]string{"local": "on", "remote_write": "on", "remote_apply": "remote_apply"} {
		db := open(t, pgrig.Shared(t).Empty(t)+"&synchronous_commit="+given)
		testrig.Equal(t, given, show(t, db, "synchronous_commit"), want)
	}
}

func TestOptionsAreReadAsTheServerReadsThem(t *testing.T) {
	t.Setenv("PGOPTIONS", ` -c  work_mem=7MB -cjit=on --Enable-SeqScan=on -c app.note=a\ b\\c=d -e -c temp_buffers=9MB`)
	dsn := pgrig.Shared(t).Empty(t) + "&temp_buffers=10MB"
	db, plain := open(t, dsn), pgrig.Connect(t, dsn)
	for _, name := range []string{"work_mem", "jit", "enable_seqscan", "app.note", "DateStyle", "temp_buffers", "search_path"} {
		testrig.Equal(t, name, show(t, db, name), value[string](t, plain, "SHOW "+name))
	}
}

func TestACommitWhoseWaitIsCancelledIsNotAcknowledged(t *testing.T) {
	for _, way := range []string{"directly", "through PgBouncer"} {
		t.Run(way, func(t *testing.T) {
			server := pgrig.New(t, "client_min_messages=error", "synchronous_commit=local")
			dsn := server.DSN("postgres")
			admin := pgrig.Connect(t, dsn)
			if way != "directly" {
				dsn = server.Bouncer(t, "pool_mode=session").DSN("postgres")
			}
			db := open(t, dsn)
			run(t, admin, "ALTER SYSTEM SET synchronous_standby_names = 'absent'")
			run(t, admin, "SELECT pg_reload_conf()")

			const cancel = "SELECT count(pg_cancel_backend(pid)) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
			written := make(chan error, 1)
			write := func() { written <- db.SetConfig(t.Context(), []byte("on no standby")) }
			go write()
			eventually(t, "a commit waited", func() bool {
				if len(written) > 0 { // the reload had not yet taken effect
					testrig.Must(t, <-written)
					go write()
				}
				return value[int](t, admin, cancel) > 0
			})
			testrig.Refused(t, <-written, refusal.DatabaseUnavailable)
		})
	}
}

func TestAServerThatDoesNotSyncIsRefused(t *testing.T) {
	server := pgrig.New(t)
	admin := pgrig.Connect(t, server.DSN("postgres"))
	running := open(t, server.Empty(t))
	for _, setting := range []string{"fsync", "full_page_writes"} {
		run(t, admin, "ALTER SYSTEM SET "+setting+" = off")
		run(t, admin, "SELECT pg_reload_conf()")
		eventually(t, "a running daemon refused", func() bool {
			return errors.Is(running.Barrier(t.Context()), refusal.DatabaseUnsafe)
		})
		for _, use := range []Use{Serving, Moving} {
			_, err := Open(t.Context(), server.DSN("postgres"), use)
			testrig.Refused(t, err, refusal.DatabaseUnsafe)
			testrig.Equal(t, "names "+setting, strings.Contains(err.Error(), setting+" is off"), true)
		}
		testrig.Equal(t, "tables made", value[int](t, admin, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), 0)

		run(t, admin, "ALTER SYSTEM SET "+setting+" = on")
		run(t, admin, "SELECT pg_reload_conf()")
		eventually(t, "it served again", func() bool { return running.Barrier(t.Context()) == nil })
	}
}
