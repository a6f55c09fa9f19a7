package envelope

import (
	"regexp"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestEachFaultOfAContainerHasItsOwnCode(t *testing.T) {
	sound := sealFixed(t, sample, []byte("hello")).Bytes()
	for _, c := range []struct {
		pattern, text string
		want          refusal.Code
	}{
		{`(?s).+`, "", refusal.EmptyInput},
		{`\A`, "\ufeff", refusal.BOMPresent},
		{`\ASENV2`, "SENV1", refusal.LegacyVersion},
		{`\n\n`, "\n", refusal.MissingSeparator},
		{`\z`, "more\n", refusal.TrailingContent},
		{`\n\z`, "", refusal.NonCanonical},
		{`TOPIC:`, "TOPIC:" + strings.Repeat("x", maxHeaderBytes), refusal.HeaderOversize},
		{`TOPIC:`, strings.Repeat("A:\n", maxHeaderLines), refusal.TooManyFields},
		{`TOPIC:.*`, "TOPIC:" + strings.Repeat("x", maxValueBytes+1), refusal.ValueOversize},
		{`TOPIC:`, "TOPIC", refusal.MalformedField},
		{`TOPIC:`, "THEME:", refusal.UnknownField},
		{`FROM_KID:`, "FROM_KID:0", refusal.BadKID},
		{`2026-03-01`, "2026-02-30", refusal.BadCreated},
		{`CIPHER_HASH:`, "CIPHER_HASH:0", refusal.BadCipherHash},
		{`EPK:`, "EPK:0", refusal.BadEPK},
		{`NONCE:`, "NONCE:0", refusal.BadNonce},
		{`SIG:`, "SIG:0", refusal.BadSignature},
		{`CIPHERTEXT:`, "CIPHERTEXT:!", refusal.BadCiphertext},
		{`CIPHERTEXT:.*`, "CIPHERTEXT:" + strings.Repeat("A", maxCiphertextText+1), refusal.CiphertextOversize},
		{`FROM_KID:.*`, "FROM_KID:" + Hash{1}.String(), refusal.SenderKeyNotAccepted},
	} {
		t.Run(string(c.want), func(t *testing.T) {
			_, err := receive(regexp.MustCompile(c.pattern).ReplaceAllLiteral(sound, []byte(c.text)))
			testrig.Refused(t, err, c.want)
		})
	}
}

func TestMailOpensOnlyWithTheKeyThatItIsSealedTo(t *testing.T) {
	verified, err := sealFixed(t, sample, nil).Verify(anyone)
	testrig.Must(t, err)
	_, err = verified.Open(anyone, NewOpeningKey(Secret{32}))
	testrig.Refused(t, err, refusal.RecipientKeyMismatch)
}
