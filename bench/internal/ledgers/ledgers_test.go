package ledgers

import (
	"bytes"
	"os"
	"testing"

	"github.com/saipost/saipost/bench/internal/rig"
	"github.com/saipost/saipost/internal/testrig"
)

func TestOnlyAWholeAndSoundLedgerGivesAFigure(t *testing.T) {
	const size = 200
	ctx, r := t.Context(), &rig.Run{Dir: t.TempDir(), Quick: true}
	var err error
	r.Binary, err = r.Build(ctx, "../../..", "./cmd/saipost", "saipost")
	testrig.Must(t, err)
	var o office
	t.Cleanup(func() { testrig.Must(t, o.close()) })
	testrig.Must(t, o.serve(ctx, r, size))
	testrig.Must(t, o.fill(ctx, size))
	testrig.Equal(t, "entries", o.entries, size)
	testrig.Must(t, o.count(ctx))
	o.entries++
	testrig.Equal(t, "a lost entry fails the count", o.count(ctx) != nil, true)
	testrig.Equal(t, "a lost entry fails verifying", o.verify(ctx, new(peak)) != nil, true)
	o.entries--

	byCommand := o.Home + ".by-command"
	_, err = rig.Output(o.Command(ctx, "ledger", "export", byCommand))
	testrig.Must(t, err)
	testrig.Must(t, o.export())
	export := testrig.Read(t, o.exportPath())
	testrig.Equal(t, "the export is the command's", bytes.Equal(export, testrig.Read(t, byCommand)), true)
	series, err := o.verifyInParts(ctx, r, new(peak))
	testrig.Must(t, err)
	testrig.Equal(t, "trials", len(series[0].Values), verifyRounds)

	export[len(export)-20] ^= 1
	testrig.Must(t, os.WriteFile(o.exportPath(), export, 0o600))
	_, err = o.verifyInParts(ctx, r, new(peak))
	testrig.Equal(t, "a changed last line fails", err != nil, true)
}
