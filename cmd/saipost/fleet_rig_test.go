package main

import (
	"context"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// fleet is real daemons on one database. The first one's home has the seats' keys, and the others only the office's.
type fleet struct {
	t, owner    *testing.T // the daemons last as long as owner
	dsn, state  string
	homes, urls []string
	daemons     []*daemon
}

func startFleet(t *testing.T, dsn string, daemons int, seats ...string) *fleet {
	f := &fleet{t: t, owner: t, dsn: dsn, state: t.TempDir()}
	first := t.TempDir()
	run(t, first, append([]string{"init"}, seats...)...)
	for f.join(first); len(f.homes) < daemons; {
		f.join(keyOnly(t, first))
	}
	return f
}

func (f *fleet) join(home string) {
	d := mustStart(f.t, home, "--database", f.dsn, "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0")
	f.homes, f.daemons = append(f.homes, home), append(f.daemons, d)
	f.urls = append(f.urls, "http://"+testrig.Decode[struct{ Listen string }](f.t, []byte(d.ready)).Listen)
}

// keyOnly returns a new home that has another's office key.
func keyOnly(t *testing.T, of string) string {
	home := t.TempDir()
	testrig.Must(t, os.Mkdir(filepath.Join(home, "keys"), 0o700))
	testrig.Write(t, filepath.Join(home, "keys", "office.key"), testrig.Read(t, filepath.Join(of, "keys", "office.key")))
	return home
}

// as returns a client of these daemons, in this order.
func (f *fleet) as(seat string, daemons ...int) *client.Client {
	var urls []string
	for _, i := range daemons {
		urls = append(urls, f.urls[i%len(f.urls)])
	}
	c, err := client.New(client.Options{Home: f.homes[0], State: f.state, Seat: seat, Office: strings.Join(urls, ",")})
	testrig.Must(f.t, err)
	f.t.Cleanup(c.Close)
	return c
}

func sendOne(ctx context.Context, c *client.Client, letter client.Letter) (postoffice.Delivery, error) {
	sent, err := c.Send(ctx, letter)
	if err != nil {
		return postoffice.Delivery{}, err
	}
	return sent[0], sent[0].Err()
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) || t.Failed() {
			t.Fatalf("it never came to pass that %s", what)
		}
	}
}

// tablesHolding searches every row of a schema, as text and as bytes.
func tablesHolding(t *testing.T, dsn, text string) (holding []string) {
	ctx, conn := context.Background(), pgrig.Connect(t, dsn)
	rows, _ := conn.Query(ctx, "SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = current_schema()") // its error comes with the rows
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	testrig.Must(t, err)
	for _, table := range tables {
		var holds bool
		testrig.Must(t, conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM "+table+" whole WHERE strpos(whole::text, $1) + strpos(whole::text, $2) > 0)", text, hex.EncodeToString([]byte(text))).Scan(&holds))
		if holds {
			holding = append(holding, table)
		}
	}
	return holding
}

// restart stops a daemon, and starts another in its home and at its URL.
func (f *fleet) restart(i int) {
	testrig.Must(f.t, f.daemons[i].stop())
	d, err := startDaemon(f.homes[i], "--database", f.dsn, "--listen", strings.TrimPrefix(f.urls[i], "http://"))
	testrig.Must(f.t, err)
	f.daemons[i] = d
	f.owner.Cleanup(d.kill)
}
