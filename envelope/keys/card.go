package keys

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/textfile"
)

const maxKeyFile = 64 << 10

// Card is the public half of a seat's newest keys: what another office needs to enrol it.
type Card struct {
	Seat      string                 `json:"seat"`
	Verifying *envelope.VerifyingKey `json:"ed25519_public,omitempty"`
	Sealing   *envelope.SealingKey   `json:"x25519_public,omitempty"`
}

// CardOf returns a seat's card.
func CardOf(seat string, public envelope.PublicKeys) Card {
	return Card{Seat: seat, Verifying: newest(public.Verifying), Sealing: newest(public.Sealing)}
}

func newest[K comparable](keys []K) *K {
	if len(keys) == 0 {
		return nil
	}
	return &keys[len(keys)-1]
}

// Import is what a key file holds. Each private key has its public half in Public.
type Import struct {
	Seat    string // the name on the card, if it has one
	Public  envelope.PublicKeys
	Private Identity
}

// ReadImport reads a card, a file like one with private keys, or a seat's own key file.
func ReadImport(r io.Reader) (Import, error) {
	text, err := textfile.Read(r, maxKeyFile, refusal.BadKeyFile)
	if err != nil {
		return Import{}, err
	}
	var file struct {
		Card
		secrets
		Seed      *envelope.Secret `json:"ed25519_seed"`
		SeedAlias *envelope.Secret `json:"ed25519_private"` // SAIMAIL's name for it
		Opening   *envelope.Secret `json:"x25519_private"`
	}
	if err := decode(text, &file); err != nil {
		return Import{}, err
	}
	in := Import{Seat: file.Seat, Private: Identity{keys: file.secrets}}
	if seed := cmp.Or(file.Seed, file.SeedAlias); seed != nil {
		in.Private.keys.Seeds = []envelope.Secret{*seed}
	}
	if file.Opening != nil {
		in.Private.keys.Openings = []envelope.Secret{*file.Opening}
	}
	derived := in.Private.Public()
	if in.Public.Verifying, err = agreeing("ed25519", derived.Verifying, file.Verifying); err != nil {
		return Import{}, err
	}
	if in.Public.Sealing, err = agreeing("x25519", derived.Sealing, file.Sealing); err != nil {
		return Import{}, err
	}
	if len(in.Public.Verifying)+len(in.Public.Sealing) == 0 {
		return Import{}, refusal.BadKeyFile.New("the file names no key")
	}
	return in, nil
}

func agreeing[K comparable](sort string, derived []K, stated *K) ([]K, error) {
	switch {
	case stated == nil:
		return derived, nil
	case len(derived) > 0 && derived[0] != *stated:
		return nil, refusal.BadKeyFile.New("%s_public is not the public half of the private key beside it", sort)
	}
	return []K{*stated}, nil
}

// decode never passes on the decoder's words, which can quote a secret.
func decode[T any](text []byte, into *T) error {
	err := json.Unmarshal(text, into)
	var syntax *json.SyntaxError
	switch {
	case err == nil || errors.Is(err, refusal.BadKeyFile):
		return err
	case errors.As(err, &syntax):
		return refusal.BadKeyFile.New("the file is not JSON, from byte %d on", syntax.Offset)
	}
	return refusal.BadKeyFile.New("the file is not an object whose keys are hex strings")
}
