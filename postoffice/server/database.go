package server

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/move"
	"github.com/saipost/saipost/postoffice/internal/pgledger"
	"github.com/saipost/saipost/postoffice/internal/pgoffice"
)

// catchUpEvery is how long what another daemon erased may stay in this one's derived files.
const catchUpEvery = 3 * time.Second

// checkHome refuses a home that cannot be served as the options ask. It writes nothing.
func checkHome(h home.Home, options Options) error {
	switch {
	case !slices.Contains([]pgledger.Vectors{"", pgledger.Auto, pgledger.Pgvector, pgledger.Local}, pgledger.Vectors(options.Vectors)):
		return refusal.Usage.New("--vectors takes auto, pgvector or local")
	case options.Database != "":
		return pgoffice.CheckHome(h)
	case options.Vectors != "":
		return refusal.Usage.New("--vectors is of use only with --database")
	case h.InDatabase():
		return refusal.OfficeInDatabase.New("the office of %s lives in PostgreSQL, and no database was named", h.Dir())
	}
	return h.Check()
}

// openDatabase holds the home's lock for as long as the office is open, as derived/ is still there.
func (d *daemon) openDatabase(ctx context.Context) (closeOffice func() error, err error) {
	unlock, err := d.home.AwaitLock(ctx)
	if err != nil {
		return nil, err
	}
	db, err := move.Connect(ctx, d.home, d.options.Database, d.log)
	if err != nil {
		return nil, errors.Join(err, unlock())
	}
	release := func() error {
		db.Close()
		return unlock()
	}
	var closeParts func() error
	weaknesses, err := db.Weaknesses(ctx)
	if err == nil {
		d.office, closeParts, err = pgoffice.Open(ctx, db, d.home, d.log, pgledger.Vectors(d.options.Vectors), os.Getpid())
	}
	if err != nil {
		return nil, errors.Join(err, release())
	}
	for _, weakness := range weaknesses {
		d.log.Warn("the database may not keep what is acknowledged", "setting", weakness)
		if d.options.Warn != nil {
			d.options.Warn(weakness)
		}
	}
	return func() error { return errors.Join(closeParts(), release()) }, nil
}

// catchUp does what no request to this daemon may prompt.
func (d daemon) catchUp(ctx context.Context) {
	for tick := time.Tick(catchUpEvery); ; {
		err := crash.Guard(func() error { return d.office.CatchUp(ctx) })
		if err != nil && ctx.Err() == nil {
			d.log.Warn("could not catch up with the other daemons", "code", string(refusal.From(err).Code), "error", err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}
