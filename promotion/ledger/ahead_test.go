package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion"
)

func TestTheFirstFaultIsReportedThoughLaterOnesAreFoundSooner(t *testing.T) {
	const long = 700
	r := newRig(t)
	r.write("bob", func(d *promotion.Draft) {
		for i := range 1500 { // more batches than are examined ahead on two cores
			if remember(d, fmt.Sprint("memory ", i)); i == long {
				d.Evidence(exhibit(strings.Repeat("long ", batchBytes)), promotion.Filing{}, "")
			}
		}
	})
	export := r.export("")
	sound := bytes.SplitAfter(export, []byte("\n"))
	testrig.Equal(t, "entries", r.intact().Entries, int64(len(sound)-2))
	longAt := slices.IndexFunc(sound, func(text []byte) bool { return len(text) > batchBytes }) - 1
	for _, first := range []int{10, 300, longAt - 1, longAt, longAt + 1, len(sound) - 4} {
		// Only the log shows the first fault. The next shows by itself, and then the file cannot be read.
		lines := slices.Clone(sound[:len(sound)-1])
		lines[first+1], lines[first+2] = sound[first+2], []byte("{}\n")
		report, err := Verify(ReadLines(io.MultiReader(bytes.NewReader(slices.Concat(lines...)), iotest.ErrReader(errors.New("unplugged")))), officeKey, Expected{})
		testrig.Must(t, err)
		testrig.Equal(t, "the fault", report.Problem.Message, fmt.Sprintf("at entry %d: it is of another space, or an entry of its space is missing before it", first))
		testrig.Equal(t, "what passed", report.Entries, int64(first))
	}
	_, err := Verify(ReadLines(io.MultiReader(bytes.NewReader(export), iotest.ErrReader(errors.New("unplugged")))), officeKey, Expected{})
	testrig.Refused(t, err, refusal.FileUnreadable)
}

func TestAPageIsEncodedAsByEncodingJSON(t *testing.T) {
	r, _ := small(t)
	for _, next := range []*Span{nil, {Space: "main", From: 3, Size: 9}} {
		page := must[Page](t)(r.Export(Span{Space: "main"}))
		page.Next = next
		testrig.Equal(t, "the page", string(page.Encode()), string(must[[]byte](t)(json.Marshal(page))))
	}
}
