package mail

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saipost/saipost/bench/internal/rig"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/postoffice/client"
)

// office is one that is being served, and that knows how much mail it must have.
type office struct {
	*rig.Office
	operator *client.Client
	accepted int
}

// newOffice serves a copy of an office that has the world's seats and no mail.
func (w world) newOffice(ctx context.Context, r *rig.Run, name string) (o *office, err error) {
	empty := r.Office(fmt.Sprint("empty-", len(w.readers)))
	if _, err = os.Stat(empty.Home); err != nil {
		if err := w.found(ctx, r, filepath.Base(empty.Home)); err != nil {
			return nil, err
		}
	}
	o = &office{Office: r.Office(name)}
	if _, err := rig.Output(exec.CommandContext(ctx, "cp", "-Rp", empty.Home, o.Home)); err != nil {
		return nil, err
	}
	if o.operator, err = o.Client(""); err != nil {
		return nil, err
	}
	return o, o.Serve(ctx)
}

func (w world) found(ctx context.Context, r *rig.Run, name string) (err error) {
	o, err := r.NewOffice(ctx, name)
	if err != nil {
		return err
	}
	operator, err := o.Client("")
	if err != nil {
		return err
	}
	defer operator.Close()
	if err := o.Serve(ctx); err != nil {
		return err
	}
	for _, s := range slices.Concat(w.writers, w.readers) {
		file, err := keys.ReadImport(strings.NewReader(fmt.Sprintf(`{"ed25519_seed": %q, "x25519_private": %[1]q}`, hex.EncodeToString(s.secret[:]))))
		if err == nil {
			_, err = operator.ImportSeat(ctx, s.name, roster.Agent, file)
		}
		if err != nil {
			return errors.Join(err, o.Remove())
		}
	}
	return o.Stop(os.Interrupt)
}

// finish counts what was stored, and removes the office.
func (o *office) finish(ctx context.Context) error {
	defer o.operator.Close()
	status, err := o.operator.Status(ctx)
	var stored int64
	for _, s := range status.Seats {
		stored += s.Unread + s.Read + s.Expired
	}
	if err == nil && stored != int64(o.accepted) {
		err = fmt.Errorf("the office holds %d of the %d messages that it accepted", stored, o.accepted)
	}
	return errors.Join(err, o.Remove())
}

// inNewOffice runs a trial in an office that has been given some mail first.
func (w world) inNewOffice(ctx context.Context, r *rig.Run, first [][]byte, trial func(*office) (float64, error)) (result float64, err error) {
	o, err := w.newOffice(ctx, r, "trial")
	if err != nil {
		return 0, err
	}
	if _, err = o.deliver(ctx, first, inBatches); err == nil {
		result, err = trial(o)
	}
	return result, errors.Join(err, o.finish(ctx))
}
