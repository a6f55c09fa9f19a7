package edverify

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha512"
	"math/big"
	"slices"
	"sync"
	"testing"

	"filippo.io/edwards25519"
	"github.com/saipost/saipost/internal/testrig"
)

type (
	point  = edwards25519.Point
	scalar = edwards25519.Scalar
)

func scalarOf(parts ...[]byte) *scalar {
	digest := sha512.Sum512(bytes.Join(parts, nil))
	s, _ := new(scalar).SetUniformBytes(digest[:]) // 64 bytes cannot fail
	return s
}

func littleEndian(n *big.Int) []byte {
	b := n.FillBytes(make([]byte, 32))
	slices.Reverse(b)
	return b
}

var (
	prime    = new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), 255), big.NewInt(19))
	order, _ = new(big.Int).SetString("7237005577332262213973186563042994240857116359379907606001950938285454250989", 10)
)

// torsion is the eight points of small order. Any point times the group's order is one.
var torsion = sync.OnceValue(func() (points []*point) {
	lessOne, _ := new(scalar).SetCanonicalBytes(littleEndian(new(big.Int).Sub(order, big.NewInt(1))))
	for y := int64(2); len(points) < 8; y++ {
		if p, err := new(point).SetBytes(littleEndian(big.NewInt(y))); err == nil {
			small := new(point).Add(new(point).ScalarMult(lessOne, p), p)
			if !slices.ContainsFunc(points, func(q *point) bool { return q.Equal(small) == 1 }) {
				points = append(points, small)
			}
		}
	}
	return points
})

// spelt encodes a point. Bit 0 of how asks for y plus the prime, where that fits, and bit 1 sets the sign whatever x is.
func spelt(p *point, how byte) []byte {
	b := p.Bytes()
	sign := b[31] & 0x80
	b[31] &^= 0x80
	slices.Reverse(b)
	y := new(big.Int).SetBytes(b)
	if how&1 != 0 && y.Cmp(big.NewInt(19)) < 0 {
		y.Add(y, prime)
	}
	b = littleEndian(y)
	b[31] |= sign | how&2<<6
	return b
}

// signed makes a signature that is good but for its quirks: small-order parts of A and R, either of them
// being only that, their spellings, and the order added to S.
func signed(seed, message []byte, quirks uint16) (key Key, signature []byte) {
	part := func(name string, quirks uint16) (*scalar, []byte) {
		s := scalarOf([]byte(name), seed)
		if quirks&8 != 0 {
			s = edwards25519.NewScalar()
		}
		return s, spelt(new(point).Add(new(point).ScalarBaseMult(s), torsion()[quirks&7]), byte(quirks>>4&3))
	}
	a, public := part("key", quirks)
	r, commitment := part("nonce", quirks>>6)
	s := new(scalar).MultiplyAdd(scalarOf(commitment, public, message), a, r).Bytes()
	slices.Reverse(s)
	unreduced := new(big.Int).Mul(order, big.NewInt(int64(quirks>>12)))
	return Key(public), append(commitment, littleEndian(unreduced.Add(unreduced, new(big.Int).SetBytes(s)))...)
}

func agree(t *testing.T, minusKey *table, key Key, message, signature []byte) bool {
	want := ed25519.Verify(key[:], message, signature)
	if got := minusKey != nil && verifyBy(minusKey, key, message, signature); got != want {
		t.Fatalf("key %x, message %x, signature %x: got %t, want %t", key, message, signature, got, want)
	}
	return want
}

func TestEveryQuirkIsJudgedAsTheStandardLibraryDoes(t *testing.T) {
	accepted, unreduced := map[uint16]int{}, 0
	for ofKey := range uint16(64) {
		key, _ := signed(nil, nil, ofKey)
		minusKey := tableOfKey(key)
		for ofNonce := range uint16(64) {
			message := []byte{byte(ofNonce)}
			if _, signature := signed(nil, message, ofKey|ofNonce<<6); agree(t, minusKey, key, message, signature) {
				accepted[ofKey&8]++
				if _, signature = signed(nil, message, ofKey|ofNonce<<6|(1+ofNonce%15)<<12); agree(t, minusKey, key, message, signature) {
					unreduced++
				}
			}
		}
	}
	t.Logf("accepted %d under ordinary keys and %d under small ones", accepted[0], accepted[8])
	testrig.Equal(t, "both kinds of key have good signatures", accepted[0] > 50 && accepted[8] > 50, true)
	testrig.Equal(t, "unreduced scalars accepted", unreduced, 0)
}

func FuzzVerifyAsTheStandardLibrary(f *testing.F) {
	for quirks := range uint16(16) {
		f.Add([]byte("seed"), []byte("message"), quirks*1041, uint16(0), uint16(0), []byte{})
	}
	f.Fuzz(func(t *testing.T, seed, message []byte, quirks, at, cut uint16, put []byte) {
		key, signature := signed(seed, message, quirks)
		minusKey := tableOfKey(key)
		agree(t, minusKey, key, message, signature)
		if edited := testrig.Edit(append(key[:], signature...), at, cut, put); len(edited) >= len(key) {
			if Key(edited) != key {
				minusKey = tableOfKey(Key(edited))
			}
			agree(t, minusKey, Key(edited), message, edited[len(key):])
		}
	})
}

func TestOnlyGoodSignaturesEarnOneOfBoundedTables(t *testing.T) {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	key, good := Key(private[32:]), ed25519.Sign(private, nil)
	for _, c := range []struct {
		message []byte
		good    bool
	}{{[]byte("forged"), false}, {nil, true}} {
		for range 2 * earnAfter {
			testrig.Equal(t, "verdict", Verify(key, c.message, good), c.good)
		}
		testrig.Equal(t, "it has a table", cache.tables[key] != nil, c.good)
	}
	testrig.Equal(t, "a forgery, by the table", Verify(key, []byte("forged"), good), false)
	for i := range 2 * maxCounted {
		other := Key{byte(i), byte(i >> 8)}
		earned(other)
		keep(other, nil)
	}
	testrig.Equal(t, "bounded", len(cache.tables) <= maxTables && len(cache.counts) <= maxCounted, true)
}

// BenchmarkVerify goes round many keys and messages, so that the tables are not all in the processor's cache.
func BenchmarkVerify(b *testing.B) {
	type letter struct {
		key                Key
		message, signature []byte
	}
	letters := make([]letter, 50*2*earnAfter)
	for i := range letters {
		private := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{byte(i % 50)}, ed25519.SeedSize))
		message := append(make([]byte, 500), byte(i), byte(i>>8))
		letters[i] = letter{Key(private[32:]), message, ed25519.Sign(private, message)}
		Verify(letters[i].key, message, letters[i].signature)
	}
	for name, verify := range map[string]func(letter){
		"standard": func(l letter) { ed25519.Verify(l.key[:], l.message, l.signature) },
		"by table": func(l letter) { Verify(l.key, l.message, l.signature) },
		"a table":  func(l letter) { tableOfKey(l.key) },
	} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				verify(letters[i%len(letters)])
			}
		})
	}
}
