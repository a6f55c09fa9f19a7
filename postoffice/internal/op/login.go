package op

import (
	"time"

	"github.com/saipost/saipost/envelope"
)

// Finding the office, and logging in.
var (
	NameOffice = declare[None, Office](
		"name the office", "GET /v1/office", Anyone)
	CheckHealth = declare[None, Health](
		"check the office's health", "GET /v1/health", Anyone)
	GetChallenge = declare[ChallengeRequest, Challenge](
		"get a text to sign", "POST /v1/challenges", Anyone)
	GetToken = declare[Login, Token](
		"log in", "POST /v1/logins", Signer)
)

// Office names an office.
type Office struct {
	Office envelope.Hash         `json:"office"`
	Key    envelope.VerifyingKey `json:"ed25519_public"`
}

// Health is the answer of an office that can take mail.
type Health struct {
	OK bool `json:"ok"`
}

// ChallengeRequest names who wants to log in. No seat means the operator.
type ChallengeRequest struct {
	Seat string `json:"seat,omitempty"`
}

// Challenge is a text to sign.
type Challenge struct {
	Challenge string `json:"challenge"`
}

// Login is a signed challenge.
type Login struct {
	Challenge string                `json:"challenge"`
	Key       envelope.VerifyingKey `json:"ed25519_public"`
	Signature []byte                `json:"signature"`
}

// Token is a bearer token.
type Token struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}
