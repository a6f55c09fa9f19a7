package ledger

import (
	"math"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/recall"
)

func toyMeaning(vector ...float32) recall.Meaning {
	return recall.Meaning{Model: recall.Model{Name: "toy", Dimensions: 2, Fingerprint: "0123456789abcdef"}, Vector: vector}
}

func TestTheGateTakesOnlySoundEmbeddings(t *testing.T) {
	r := newRig(t)
	text := r.remembered("bob", "the car broke")["the car broke"]
	embed := func(text envelope.Hash, m recall.Meaning) (Written, error) {
		return r.try("alice", func(d *promotion.Draft) { d.Embed(text, m) })
	}
	unnamed := toyMeaning(1, 0)
	unnamed.Model.Name = "a\x00b"
	for _, m := range []recall.Meaning{unnamed, toyMeaning(1), toyMeaning(0, 0), toyMeaning(1, float32(math.NaN()))} {
		_, err := embed(text, m)
		testrig.Refused(t, err, refusal.BadEntry)
	}
	_, err := embed(envelope.HashOf(nil), toyMeaning(1, 0))
	testrig.Refused(t, err, refusal.UnknownEntry)
	sound := must[Written](t)(embed(text, toyMeaning(1, 0)))
	_, err = embed(sound.Entry, toyMeaning(1, 0))
	testrig.Refused(t, err, refusal.NotAllowed)

	r.judge("bob", promotion.Erase, text)
	testrig.Equal(t, "added to an erased text", must[Written](t)(embed(text, toyMeaning(1, 0))).Added, false)
	testrig.Equal(t, "entries that lost their content", r.intact().Erased, 2)
}
