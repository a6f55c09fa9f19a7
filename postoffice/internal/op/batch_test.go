package op

import (
	"bytes"
	"slices"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

const shaped = "SENV2\n\nCIPHERTEXT:AA\n"

func TestABatchIsBounded(t *testing.T) {
	for _, c := range []struct {
		batch []byte
		code  refusal.Code
	}{
		{nil, refusal.BadRequest},
		{bytes.Repeat([]byte(shaped), maxBatch+1), refusal.RequestTooBig},
		{make([]byte, maxBatchBytes+1), refusal.RequestTooBig},
	} {
		_, err := SplitBatch(c.batch)
		testrig.Refused(t, err, c.code)
	}
	_, count := JoinBatch(slices.Repeat([][]byte{[]byte(shaped)}, maxBatch+1))
	testrig.Equal(t, "small containers", count, maxBatch)
	_, count = JoinBatch(slices.Repeat([][]byte{append(make([]byte, maxBatchBytes/2-len(shaped)), shaped...)}, 3))
	testrig.Equal(t, "large containers", count, 2)
}

func FuzzABatchGivesBackWhatWasJoined(f *testing.F) {
	for _, second := range []string{shaped, "", "junk", shaped + "\n", shaped + shaped, "CIPHERTEXT:\n", shaped[:len(shaped)-1], "SENV2\r\n\r\nCIPHERTEXT:AA\r\n"} {
		f.Add([]byte(shaped), []byte(second))
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		containers := [][]byte{first, second, []byte(shaped)}
		if batch, count := JoinBatch(containers); count > 0 {
			if got, err := SplitBatch(batch); err != nil || !slices.EqualFunc(got, containers[:count], bytes.Equal) {
				t.Fatalf("%q came back as %q, %v", containers[:count], got, err)
			}
		}
		all := slices.Concat(containers...)
		if pieces, err := SplitBatch(all); err == nil && !bytes.Equal(slices.Concat(pieces...), all) {
			t.Fatalf("%q was cut into %q", all, pieces)
		}
	})
}
