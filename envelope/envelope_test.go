package envelope

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

var update = flag.Bool("update", false, "rewrite spec/vectors/envelope.jsonl")

var (
	signer = NewSigningKey(Secret{1})
	opener = NewOpeningKey(Secret{8})
	anyone = everySeat{Verifying: []VerifyingKey{signer.Public()}, Sealing: []SealingKey{opener.Public()}}
	sample = Header{From: "planner", To: "builder", Kind: FutureLetter, Topic: "release", Created: time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC)}
)

type everySeat PublicKeys

func (e everySeat) Keys(string) PublicKeys { return PublicKeys(e) }

func receive(container []byte) (Opened, error) {
	parsed, err := Parse(container)
	if err != nil {
		return Opened{}, err
	}
	verified, err := parsed.Verify(anyone)
	if err != nil {
		return Opened{}, err
	}
	return verified.Open(anyone, opener)
}

func sealFixed(t testing.TB, h Header, payload []byte) Parsed {
	t.Helper()
	sealed, err := sealWith(h, payload, signer, opener.Public(), NewOpeningKey(Secret{16}), [12]byte{4})
	testrig.Must(t, err)
	return sealed
}

func randomHeader(r *rand.Rand) Header {
	token := func() string {
		const alphabet = "abcXYZ019._-"
		b := []byte{alphabet[r.IntN(9)]}
		for range r.IntN(maxToken) {
			b = append(b, alphabet[r.IntN(len(alphabet))])
		}
		return string(b)
	}
	h := Header{
		From: token(), To: token(), Topic: token(), Kind: Kinds()[r.IntN(len(Kinds()))],
		Created: time.Date(1+r.IntN(9998), 1, 1, 0, 0, r.IntN(365*86400), 0, time.UTC),
	}
	if r.IntN(2) == 0 {
		h.TTL = TTL(fmt.Sprintf("%0*d%c", 1+r.IntN(5), r.IntN(1000), "DH"[r.IntN(2)]))
	}
	if r.IntN(2) == 0 {
		h.Ref = Ref(HashOf([]byte(h.Topic)).String())
	}
	return h
}

// parsesCanonically rebuilds the container from the parsed fields alone.
func parsesCanonically(t *testing.T, container []byte) bool {
	t.Helper()
	p, err := Parse(container)
	if err != nil {
		if refused := new(Error); !errors.As(err, &refused) {
			t.Fatalf("not a refusal: %v", err)
		}
		return false
	}
	rebuilt := Parsed{header: p.header, cipherHash: p.cipherHash, ephemeral: p.ephemeral, nonce: p.nonce, signature: p.signature, ciphertext: p.ciphertext}
	rebuilt.encode()
	testrig.Equal(t, "encoded again", string(rebuilt.Bytes()), string(container))
	testrig.Equal(t, "id", p.ID(), HashOf(container))
	return true
}

func TestWhateverParsesEncodesBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	mutantsParsed := 0
	for range 200 {
		h, payload := randomHeader(r), bytes.Repeat([]byte{byte(r.Uint32())}, r.IntN(40))
		sealed := sealFixed(t, h, payload)
		opened, err := receive(sealed.Bytes())
		testrig.Must(t, err)
		testrig.Equal(t, "header", opened.Header(), sealed.Header())
		testrig.Equal(t, "payload", string(opened.Payload()), string(payload))
		for range 100 {
			const edits = "\n\r :=0aAfF/+DHZ\xff"
			at := r.IntN(len(sealed.container))
			insert := []byte{edits[r.IntN(len(edits))]}[:r.IntN(2)]
			if parsesCanonically(t, slices.Replace(sealed.Bytes(), at, at+r.IntN(2), insert...)) {
				mutantsParsed++
			}
		}
	}
	if mutantsParsed < 1000 {
		t.Fatalf("only %d mutants parsed, too few to show the property", mutantsParsed)
	}
}

func FuzzParse(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for size := range 6 {
		f.Add(sealFixed(f, randomHeader(r), make([]byte, size)).Bytes())
	}
	f.Fuzz(func(t *testing.T, container []byte) { parsesCanonically(t, container) })
}

func TestNoChangedByteOpens(t *testing.T) {
	sealed := sealFixed(t, sample, []byte("hello"))
	for i := range sealed.container {
		changed := sealed.Bytes()
		changed[i] ^= 1
		if _, err := receive(changed); err == nil {
			t.Errorf("opened with byte %d changed", i)
		}
	}
}

func TestZeroValuesProveNothing(t *testing.T) {
	_, err := Parsed{}.Verify(anyone)
	testrig.Refused(t, err, refusal.CipherHashMismatch)
	_, err = Verified{}.Open(anyone, opener)
	testrig.Refused(t, err, refusal.RecipientKeyNotAccepted)
}

func TestWeakKeys(t *testing.T) {
	testrig.Must(t, signer.Public().Check())
	testrig.Must(t, opener.Public().Check())
	ff := strings.Repeat("ff", 30)
	for name, digits := range map[string]string{
		"identity":      "01" + strings.Repeat("00", 31),
		"order 2":       "ec" + ff + "7f",
		"order 4":       strings.Repeat("00", 32),
		"off the curve": "02" + strings.Repeat("00", 31),
		"y above p":     "f0" + ff + "7f",
		"mixed order":   "03" + strings.Repeat("00", 31),
	} {
		t.Run("Ed25519 "+name, func(t *testing.T) {
			var key VerifyingKey
			testrig.Must(t, key.UnmarshalText([]byte(digits)))
			testrig.Refused(t, key.Check(), refusal.WeakKey)
		})
	}
	highBit := opener.Public()
	highBit[31] |= 0x80
	aboveP := SealingKey(slices.Concat([]byte{0xf6}, bytes.Repeat([]byte{0xff}, 30), []byte{0x7f}))
	for _, key := range []SealingKey{{}, {1}, highBit, aboveP} {
		testrig.Refused(t, key.Check(), refusal.WeakKey)
	}
	_, err := Seal(sample, nil, signer, SealingKey{1})
	testrig.Refused(t, err, refusal.WeakKey)
}

func TestPrivateKeysDoNotPrint(t *testing.T) {
	secret := Secret(bytes.Repeat([]byte{0xab}, 32))
	for _, verb := range []string{"%v", "%+v", "%#v", "%x"} {
		text := fmt.Sprintf(strings.Repeat(verb, 3), secret, NewSigningKey(secret), NewOpeningKey(secret))
		for _, leak := range []string{"abababab", "171 171", "0xab, 0xab"} {
			if strings.Contains(text, leak) {
				t.Errorf("%s shows a private key: %s", verb, text)
			}
		}
	}
}

// The published vectors are written by this test, and pin the bytes on machines without other vectors.
func TestPublishedVectors(t *testing.T) {
	type published struct {
		Seed      Secret `json:"sender_ed25519_seed"`
		Private   Secret `json:"recipient_x25519_private"`
		Ephemeral Secret `json:"ephemeral_private"`
		Payload   []byte `json:"payload_b64"`
		Container string `json:"container"`
		ID        Hash   `json:"id"`
	}
	full := sample
	full.Kind, full.TTL, full.Ref = Warning, "036H", Ref(HashOf(nil).String())
	var want bytes.Buffer
	for i, h := range []Header{sample, full, full} {
		payload := []byte([]string{"Ship on Tuesday.\n", "\x00\xff", ""}[i])
		sealed := sealFixed(t, h, payload)
		testrig.Must(t, json.NewEncoder(&want).Encode(published{Secret{1}, Secret{8}, Secret{16}, payload, string(sealed.Bytes()), sealed.ID()}))
	}
	path := testrig.Repository("spec/vectors/envelope.jsonl")
	if *update {
		testrig.Must(t, os.WriteFile(path, want.Bytes(), 0o644))
	}
	got, err := os.ReadFile(path)
	testrig.Must(t, err)
	testrig.Equal(t, path, string(got), want.String())
}

func BenchmarkSeal(b *testing.B) {
	payload := make([]byte, 512)
	for b.Loop() {
		_, err := Seal(sample, payload, signer, opener.Public())
		testrig.Must(b, err)
	}
}

func BenchmarkParseAndVerify(b *testing.B) {
	container := sealFixed(b, sample, make([]byte, 512)).Bytes()
	for b.Loop() {
		parsed, err := Parse(container)
		testrig.Must(b, err)
		_, err = parsed.Verify(anyone)
		testrig.Must(b, err)
	}
}
