package envelope

import (
	"encoding/hex"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestOnlyTheKeyThatSignedRereads(t *testing.T) {
	later := NewSigningKey(Secret{2})
	reread := func(sealed Parsed, keys ...SigningKey) (string, error) {
		verified, err := sealed.Verify(anyone)
		testrig.Must(t, err)
		opened, err := verified.Reread(anyone, keys...)
		return string(opened.Payload()), err
	}
	sealed, err := SealRereadable(sample, []byte("words"), signer, opener.Public())
	testrig.Must(t, err)

	opened, err := receive(sealed.Bytes())
	testrig.Must(t, err)
	testrig.Equal(t, "for its recipient", string(opened.Payload()), "words")
	text, err := reread(sealed, later, signer)
	testrig.Must(t, err)
	testrig.Equal(t, "for its sender", text, "words")

	_, err = reread(sealed, later)
	testrig.Refused(t, err, refusal.NotRereadable)
	_, err = reread(sealFixed(t, sample, []byte("words")), signer)
	testrig.Refused(t, err, refusal.NotRereadable)
}

// Stored mail depends on this derivation, so it must never change.
func TestTheOneTimeKey(t *testing.T) {
	key := signer.oneTimeKey([12]byte{4}, SealingKey{9})
	testrig.Equal(t, "the key", hex.EncodeToString(key.private[:]),
		"79f8f88b3f0b1ed3717e81268cd509d903d715949b4622a7cb7f0c49b76b5e79")
	for name, other := range map[string]OpeningKey{
		"sender":    NewSigningKey(Secret{2}).oneTimeKey([12]byte{4}, SealingKey{9}),
		"nonce":     signer.oneTimeKey([12]byte{5}, SealingKey{9}),
		"recipient": signer.oneTimeKey([12]byte{4}, SealingKey{10}),
	} {
		testrig.Equal(t, "the same with another "+name, other.Public() == key.Public(), false)
	}
}
