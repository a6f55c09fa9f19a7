package envelope

import (
	"bytes"
	"encoding/hex"
	"slices"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

type vectorKeys struct {
	Secrets map[string]struct {
		Seed    Secret `json:"ed25519_seed"`
		Private Secret `json:"x25519_private"`
	} `json:"keys"`
	Senders    map[string][]string `json:"accepted_senders"`
	Recipients map[string][]string `json:"accepted_recipients"`
}

func (k vectorKeys) Keys(seat string) (keys PublicKeys) {
	for _, name := range k.Senders[seat] {
		keys.Verifying = append(keys.Verifying, NewSigningKey(k.Secrets[name].Seed).Public())
	}
	for _, name := range k.Recipients[seat] {
		keys.Sealing = append(keys.Sealing, NewOpeningKey(k.Secrets[name].Private).Public())
	}
	return keys
}

type vector struct {
	Name      string
	OK        bool
	Stage     string
	Code      refusal.Code
	Container []byte `json:"container_b64"`
	Head      []byte `json:"head_b64"`
	Fill      int    `json:"fill_count"`
	Tail      []byte `json:"tail_b64"`
	OpenWith  string `json:"open_with"`
	ID        Hash   `json:"envelope_id"`
	Payload   []byte `json:"payload_b64"`
	PayloadOf int    `json:"payload_fill_count"`
	Header    struct{ From, To, K, Topic, Created, TTL, Ref string }
	Seal      struct {
		Sender    string `json:"sender_key"`
		Recipient string `json:"recipient_key"`
		Ephemeral Secret `json:"ephemeral_private"`
		Nonce     string
	}
}

func (v vector) seal(keys vectorKeys, payload []byte) (Parsed, error) {
	created, err := time.Parse(timeLayout, v.Header.Created)
	if err != nil {
		created = time.Time{}.AddDate(-1, 0, 0) // a time.Time cannot be malformed, only out of range
	}
	h := Header{
		From: v.Header.From, To: v.Header.To, Kind: Kind(v.Header.K), Topic: v.Header.Topic,
		Created: created, TTL: TTL(v.Header.TTL), Ref: Ref(v.Header.Ref),
	}
	nonce, err := hex.DecodeString(v.Seal.Nonce)
	if err != nil {
		return Parsed{}, err
	}
	return sealWith(h, payload, NewSigningKey(keys.Secrets[v.Seal.Sender].Seed),
		NewOpeningKey(keys.Secrets[v.Seal.Recipient].Private).Public(), NewOpeningKey(v.Seal.Ephemeral), [12]byte(nonce))
}

func (v vector) receive(keys vectorKeys) (opened Opened, stage string, err error) {
	parsed, err := Parse(slices.Concat(v.Container, v.Head, bytes.Repeat([]byte("A"), v.Fill), v.Tail))
	if err != nil {
		return opened, "parse", err
	}
	verified, err := parsed.Verify(keys)
	if err != nil {
		return opened, "verify", err
	}
	opened, err = verified.Open(keys, NewOpeningKey(keys.Secrets[v.OpenWith].Private))
	return opened, "open", err
}

func TestReceivingVectors(t *testing.T) {
	keys := testrig.Decode[vectorKeys](t, testrig.Vector(t, "senv2/keys.json"))
	for _, v := range testrig.Lines[vector](t, append(testrig.Vector(t, "senv2/cases.jsonl"), testrig.Vector(t, "senv2/large.jsonl")...)) {
		t.Run(v.Name, func(t *testing.T) {
			opened, stage, err := v.receive(keys)
			if !v.OK {
				testrig.Refused(t, err, v.Code)
				testrig.Equal(t, "stage", stage, v.Stage)
				return
			}
			testrig.Must(t, err)
			testrig.Equal(t, "id", opened.ID(), v.ID)
			testrig.Equal(t, "payload", string(opened.Payload()), string(v.Payload))
			sealed, err := v.seal(keys, v.Payload)
			testrig.Must(t, err)
			testrig.Equal(t, "sealed bytes", string(sealed.Bytes()), string(v.Container))
			testrig.Equal(t, "header", opened.Header(), sealed.Header())
		})
	}
}

func TestSealingVectors(t *testing.T) {
	keys := testrig.Decode[vectorKeys](t, testrig.Vector(t, "senv2/keys.json"))
	for _, v := range testrig.Lines[vector](t, testrig.Vector(t, "senv2/seal.jsonl")) {
		t.Run(v.Name, func(t *testing.T) {
			sealed, err := v.seal(keys, bytes.Repeat([]byte("A"), v.PayloadOf))
			if !v.OK {
				testrig.Refused(t, err, v.Code)
				return
			}
			testrig.Must(t, err)
			testrig.Equal(t, "id", sealed.ID(), v.ID)
		})
	}
}
