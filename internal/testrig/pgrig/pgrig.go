// Package pgrig starts real PostgreSQL servers for tests, on loopback, from the programs that are installed.
package pgrig

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/testrig"
)

// Password is that of every server's one user.
const Password = "pw-7f3a9c-test"

// programs is the folder that SAIPOST_TEST_POSTGRES names, or else that of the initdb on the path, or Debian's.
func programs() string {
	onPath, _ := exec.LookPath("initdb")
	if target, err := filepath.EvalSymlinks(onPath); onPath != "" && err == nil { // the other programs need not have links
		onPath = target
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	slices.Reverse(debian)
	if initdb := cmp.Or(append([]string{onPath}, debian...)...); initdb != "" {
		return cmp.Or(os.Getenv("SAIPOST_TEST_POSTGRES"), filepath.Dir(initdb))
	}
	return os.Getenv("SAIPOST_TEST_POSTGRES")
}

// Server is one PostgreSQL, with a folder and a port of its own.
type Server struct {
	Port int

	dir     string
	process *exec.Cmd
	ended   chan struct{}
}

func newServer() (*Server, error) {
	dir, err := os.MkdirTemp("", "saipost-pg-")
	if err != nil {
		return nil, err
	}
	free, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return &Server{dir: dir, Port: free.Addr().(*net.TCPAddr).Port}, errors.Join(free.Close(), handOver(dir))
}

func (s *Server) data() string { return filepath.Join(s.dir, "data") }

func (s *Server) command(program string, args ...string) *exec.Cmd {
	return s.commandAt(filepath.Join(programs(), program), args...)
}

func (s *Server) commandAt(path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), path, args...)
	cmd.Dir, cmd.Env = s.dir, []string{"PGPASSWORD=" + Password, "PATH=/usr/bin:/bin"}
	unprivileged(cmd)
	return cmd
}

func (s *Server) run(program string, args ...string) error {
	if out, err := s.command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

func create(settings ...string) (*Server, error) {
	s, err := newServer()
	if err != nil {
		return nil, err
	}
	password := filepath.Join(s.dir, "password")
	if err := errors.Join(os.WriteFile(password, []byte(Password), 0o600), handOver(password)); err != nil {
		return s, err
	}
	if err := s.run("initdb", "-D", s.data(), "-U", "saipost", "--pwfile", password, "--auth", "password", "--no-sync", "--no-locale", "-E", "UTF8"); err != nil {
		return s, err
	}
	return s, s.start(settings)
}

// Installed reports whether a server can be started here.
func Installed() bool { return programs() != "" && supported }

// Run starts a server on default settings, for a program that is no test. The caller removes it.
func Run() (*Server, error) {
	s, err := create()
	if err != nil && s != nil {
		s.Remove()
		return nil, err
	}
	return s, err
}

func need(t testing.TB) {
	t.Helper()
	if !Installed() {
		testrig.Missing(t, "PostgreSQL's initdb, on Linux: on the path, from Debian's package, or in the folder SAIPOST_TEST_POSTGRES")
	}
}

func (s *Server) until(t testing.TB, err error) *Server {
	t.Helper()
	if s != nil {
		t.Cleanup(s.Remove)
	}
	testrig.Must(t, err)
	return s
}

// New starts a server that lasts as long as the test. Settings are NAME=VALUE.
func New(t testing.TB, settings ...string) *Server {
	t.Helper()
	need(t)
	s, err := create(settings...)
	return s.until(t, err)
}

// Standby starts a copy of s that follows it, under the application name "standby".
func (s *Server) Standby(t testing.TB, settings ...string) *Server {
	t.Helper()
	standby, err := newServer()
	if err == nil {
		err = standby.run("pg_basebackup", "-d", s.DSN("postgres")+"&application_name=standby", "-D", standby.data(), "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	}
	if err == nil {
		err = standby.start(settings)
	}
	return standby.until(t, err)
}

// Start starts a server again that was killed.
func (s *Server) Start(t testing.TB, settings ...string) {
	t.Helper()
	testrig.Must(t, s.start(settings))
}

func (s *Server) start(settings []string) error {
	args := []string{"-D", s.data(), "-p", fmt.Sprint(s.Port), "-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=", "-c", "max_connections=400", "-c", "dynamic_shared_memory_type=mmap"}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	return s.launch(s.command("postgres", args...))
}

// launch returns once the process answers a query on the server's port.
func (s *Server) launch(process *exec.Cmd) error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	ended := make(chan struct{})
	process.Stdout, process.Stderr = log, log
	if err := startTied(process, ended); err != nil {
		return err
	}
	s.process, s.ended = process, ended
	for deadline := time.Now().Add(2 * time.Minute); s.exec("postgres", "SELECT") != nil; {
		select {
		case <-time.After(20 * time.Millisecond):
			if time.Now().Before(deadline) {
				continue
			}
		case <-ended:
		}
		said, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s did not start:\n%s", process.Path, said)
	}
	return nil
}

// Kill ends the server as a crash would, with no checkpoint and no farewell to its standby.
func (s *Server) Kill() {
	if s.process != nil {
		crash(s.process.Process)
		<-s.ended
		s.process = nil
	}
}

// Remove ends the server, and deletes its files.
func (s *Server) Remove() {
	s.Kill()
	_ = os.RemoveAll(s.dir) // it is scratch
}

// DSN names one of the server's databases.
func (s *Server) DSN(database string) string {
	return fmt.Sprintf("postgres://saipost:%s@127.0.0.1:%d/%s?sslmode=disable", Password, s.Port, database)
}

func (s *Server) exec(database, statement string) error {
	conn, err := pgx.Connect(context.Background(), s.DSN(database))
	if err != nil {
		return err
	}
	_, err = conn.Exec(context.Background(), statement)
	return errors.Join(err, conn.Close(context.Background()))
}

// Exec runs a statement in the database postgres.
func (s *Server) Exec(t testing.TB, statement string) {
	t.Helper()
	testrig.Must(t, s.exec("postgres", statement))
}

// Connect returns a connection that lasts as long as the test.
func Connect(t testing.TB, dsn string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(context.Background(), dsn)
	testrig.Must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// Empty returns the DSN of a new, empty schema of the server's, which costs far less than a database.
func (s *Server) Empty(t testing.TB) string {
	t.Helper()
	schema := "office_" + strings.ToLower(rand.Text()[:10])
	s.Exec(t, "CREATE SCHEMA "+schema)
	return s.DSN("postgres") + "&search_path=" + schema
}

var shared struct {
	once   sync.Once
	server *Server
	err    error
}

// Shared returns one server for all tests of a package, whose TestMain calls StopShared.
func Shared(t testing.TB) *Server {
	t.Helper()
	need(t)
	shared.once.Do(func() { shared.server, shared.err = create() })
	testrig.Must(t, shared.err)
	return shared.server
}

// StopShared removes the shared server, if a test has started it.
func StopShared() {
	if shared.server != nil {
		shared.server.Remove()
	}
}
