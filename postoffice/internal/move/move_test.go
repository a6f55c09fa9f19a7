package move_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/move"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/server"
)

func TestMain(m *testing.M) {
	defer pgrig.StopShared()
	m.Run()
}

var errCrash = errors.New("the process ends here")

// stopping ends a move at one of the points where the home's own names have just changed.
type stopping struct {
	disk.OS
	home  string
	left  int
	crash bool // or else it fails, and the move can tidy up
}

func (s *stopping) SyncDir(dir string) error {
	if dir == s.home {
		if s.left--; s.left == 0 && s.crash {
			panic(errCrash)
		} else if s.left == 0 {
			return syscall.EIO
		}
	}
	return s.OS.SyncDir(dir)
}

func migrateOn(t *testing.T, fsys disk.FS, options server.MigrateOptions) error {
	_, err := move.Run(t.Context(), home.On(fsys, options.Home), options.Database, options.Back, slog.New(slog.DiscardHandler))
	return err
}

// run reports whether the move came to the point.
func (s *stopping) run(t *testing.T, options server.MigrateOptions) (stopped bool) {
	defer func() {
		if cause := recover(); cause != nil {
			testrig.Equal(t, "the panic", fmt.Sprint(cause), errCrash.Error())
		}
		stopped = s.left <= 0
	}()
	if err := migrateOn(t, s, options); s.left > 0 {
		testrig.Must(t, err)
	}
	return false
}

// writable says where a process could write to the office now.
func writable(t *testing.T, c *client.Client, dsn string) (files, database bool) {
	if db, err := postgres.Open(context.Background(), dsn, postgres.Serving); err == nil {
		defer db.Close()
		tenancy, err := db.Tenancy(context.Background())
		testrig.Must(t, err)
		database = tenancy.State == postgres.Holding
	}
	return c.Health(t.Context()) == nil, database
}

func TestAMoveThatIsStoppedAnywhereLeavesOneOfficeAndCanBeFinished(t *testing.T) {
	ctx, dir, dsn := t.Context(), t.TempDir(), pgrig.Shared(t).Empty(t)
	operator, errOperator := client.New(client.Options{Home: dir, State: t.TempDir()})
	alice, err := client.New(client.Options{Home: dir, State: t.TempDir(), Seat: "alice"})
	testrig.Must(t, errors.Join(errOperator, err))
	_, errInit := operator.Init(ctx)
	_, _, errSeat := operator.AddSeat(ctx, "alice", "", "")
	_, err = alice.Ledger("").Remember(ctx, client.Memory{Text: "It moves"})
	testrig.Must(t, errors.Join(errInit, errSeat, err))
	testrig.Write(t, filepath.Join(dir, "config.toml"), []byte(`ttl = "9d"`))

	sent, jobs := 0, newChain(t, operator)
	for _, crash := range []bool{true, false} {
		stride := map[bool]int{true: 1, false: testrig.Scale(4, 1)}[crash]
		for point, stopped := stride, true; stopped; point += stride {
			stopped = false
			for _, back := range []bool{false, true} {
				options := server.MigrateOptions{Home: dir, Database: dsn, Back: back}
				stopped = (&stopping{home: dir, left: point, crash: crash}).run(t, options) || stopped
				files, database := writable(t, operator, dsn)
				testrig.Equal(t, fmt.Sprint("two copies, at point ", point), files && database, false)
				if files { // what is acknowledged in between must come along
					deliveries, err := alice.Send(ctx, client.Letter{To: []string{"alice"}})
					testrig.Must(t, err)
					testrig.Must(t, deliveries[0].Err())
					sent++
					jobs.turn()
				}
				if !back || !files {
					_, err := server.Migrate(ctx, options)
					testrig.Must(t, err)
				}
				files, database = writable(t, operator, dsn)
				testrig.Equal(t, "where it is in the end", fmt.Sprint(files, database), fmt.Sprint(back, !back))
			}
			page, errScan := alice.Scan(ctx, postoffice.Query{})
			_, err := alice.Checkpoint(ctx)
			testrig.Must(t, errors.Join(errScan, err))
			testrig.Equal(t, fmt.Sprint("messages, after point ", point), len(page.Items), sent)
			jobs.check()
			testrig.Equal(t, "there are points to stop at", stopped || point > 5, true)
		}
	}
}

func TestACopyThatLacksSomethingIsNotServed(t *testing.T) {
	ctx, dir, dsn := t.Context(), t.TempDir(), pgrig.Shared(t).Empty(t)
	operator, err := client.New(client.Options{Home: dir, State: t.TempDir()})
	testrig.Must(t, err)
	_, errInit := operator.Init(ctx)
	_, errJunk := operator.Deliver(ctx, []byte("junk"))
	db, err := postgres.Open(ctx, dsn, postgres.Moving)
	testrig.Must(t, errors.Join(errInit, errJunk, err))
	db.Close()
	_, err = pgrig.Connect(t, dsn).Exec(ctx, `CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
		CREATE TRIGGER lose BEFORE INSERT ON saipost_quarantine FOR EACH ROW EXECUTE FUNCTION lose()`)
	testrig.Must(t, err)
	_, err = server.Migrate(ctx, server.MigrateOptions{Home: dir, Database: dsn})
	testrig.Refused(t, err, refusal.CopyDiffers)
	files, database := writable(t, operator, dsn)
	testrig.Equal(t, "it stays in its files", files && !database, true)
}

// meddling calls during at one of the points where the home's own names have just changed.
type meddling struct {
	disk.OS
	home   string
	left   int
	during func()
}

func (m *meddling) SyncDir(dir string) error {
	if dir == m.home {
		if m.left--; m.left == 0 {
			m.during()
		}
	}
	return m.OS.SyncDir(dir)
}

func newOffice(t *testing.T, dir string) *client.Client {
	operator, err := client.New(client.Options{Home: dir, State: t.TempDir()})
	testrig.Must(t, err)
	_, err = operator.Init(t.Context())
	testrig.Must(t, err)
	return operator
}

func TestAMoveThatLosesItsLockDeclaresNothing(t *testing.T) {
	dir, dsn := t.TempDir(), pgrig.Shared(t).Empty(t)
	operator, admin := newOffice(t, dir), pgrig.Connect(t, dsn)
	for _, c := range []struct {
		point                 int
		back, files, database bool
	}{
		{point: 2, files: true},                // after the copy
		{point: 1, back: true, database: true}, // before the state shuts daemons out
		{point: 2, back: true},                 // after the copy
	} {
		options := server.MigrateOptions{Home: dir, Database: dsn, Back: c.back}
		err := migrateOn(t, &meddling{home: dir, left: c.point, during: func() {
			_, err := admin.Exec(t.Context(), "SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock'")
			testrig.Must(t, err)
		}}, options)
		testrig.Refused(t, err, refusal.DatabaseUnavailable)
		files, database := writable(t, operator, dsn)
		testrig.Equal(t, "where it can be written", [2]bool{files, database}, [2]bool{c.files, c.database})
		if !database {
			_, err = server.Migrate(t.Context(), options)
			testrig.Must(t, err)
		}
	}
	testrig.Must(t, operator.Health(t.Context()))
}

func TestAnotherHomeCannotLoadOverAMoveThatHasStopped(t *testing.T) {
	dir, other, dsn := t.TempDir(), t.TempDir(), pgrig.Shared(t).Empty(t)
	operator := newOffice(t, dir)
	_, _, err := operator.AddSeat(t.Context(), "alice", "", "")
	testrig.Must(t, errors.Join(err, os.Mkdir(filepath.Join(other, "keys"), 0o700)))
	key, err := os.ReadFile(filepath.Join(dir, "keys", "office.key"))
	testrig.Must(t, errors.Join(err, os.WriteFile(filepath.Join(other, "keys", "office.key"), key, 0o600)))
	newOffice(t, other)
	for _, back := range []bool{false, true} {
		options := server.MigrateOptions{Home: dir, Database: dsn, Back: back}
		testrig.Equal(t, "stopped", (&stopping{home: dir, left: 3, crash: true}).run(t, options), true)
		_, err := server.Migrate(t.Context(), server.MigrateOptions{Home: other, Database: dsn})
		testrig.Refused(t, err, refusal.MoveUnfinished)
		_, err = server.Migrate(t.Context(), options)
		testrig.Must(t, err)
	}
	seats, err := operator.Seats(t.Context())
	testrig.Must(t, err)
	testrig.Equal(t, "seats", len(seats), 1)
	_, err = server.Migrate(t.Context(), server.MigrateOptions{Home: other, Database: dsn}) // the office has left for good
	testrig.Must(t, err)
}
