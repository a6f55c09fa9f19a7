package pgrig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/saipost/saipost/internal/testrig"
)

// Bouncer is a PgBouncer in front of a Server.
type Bouncer struct {
	self, behind *Server
}

// Bouncer starts one that lasts as long as the test. Settings are NAME=VALUE, and the rest are PgBouncer's defaults.
func (s *Server) Bouncer(t testing.TB, settings ...string) Bouncer {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer") // which only root has on the path
	}
	if err != nil {
		testrig.Missing(t, "pgbouncer, on the path or from Debian's package")
	}
	self, err := newServer()
	self.until(t, err)

	users, config := filepath.Join(self.dir, "users"), filepath.Join(self.dir, "pgbouncer.ini")
	lines := append([]string{
		"[databases]",
		fmt.Sprint("* = host=127.0.0.1 port=", s.Port),
		"[pgbouncer]",
		"listen_addr = 127.0.0.1",
		fmt.Sprint("listen_port = ", self.Port),
		"unix_socket_dir =",
		"auth_file = " + users,
		"admin_users = saipost",
	}, settings...)
	testrig.Must(t, os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", "saipost", Password), 0o600))
	testrig.Must(t, os.WriteFile(config, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	testrig.Must(t, errors.Join(handOver(users), handOver(config)))

	testrig.Must(t, self.launch(self.commandAt(program, config)))
	return Bouncer{self: self, behind: s}
}

// DSN names one of the server's databases, by way of the pooler.
func (b Bouncer) DSN(database string) string { return b.self.DSN(database) }

// Through returns a DSN of the server's with the pooler's address in it.
func (b Bouncer) Through(dsn string) string {
	return strings.Replace(dsn, fmt.Sprintf(":%d/", b.behind.Port), fmt.Sprintf(":%d/", b.self.Port), 1)
}

// Set changes a setting of the running pooler.
func (b Bouncer) Set(t testing.TB, setting string) {
	t.Helper()
	console, err := pgconn.Connect(t.Context(), b.DSN("pgbouncer"))
	testrig.Must(t, err)
	err = console.Exec(t.Context(), "SET "+setting).Close()
	testrig.Must(t, errors.Join(err, console.Close(t.Context())))
}
