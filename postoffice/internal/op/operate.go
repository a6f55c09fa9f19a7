package op

import (
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
)

// maxTransfer has room for one batch of an import, in base64.
const maxTransfer = 32 << 20

// Running the office.
var (
	GetStatus = declare[None, postoffice.Status](
		"get the status", "GET /v1/status", LoggedIn)
	LookForDamage = declare[None, postoffice.DamageReport](
		"look for damage", "GET /v1/damage", LoggedIn)
	SweepMail = declare[postoffice.Sweep, postoffice.SweepReport](
		"expire what is due", "POST /v1/sweeps", LoggedIn, runs(Long))
	ImportMail = declare[mail.Transfer, postoffice.Transferred](
		"import mail", "POST /v1/imports", Operator, upTo(maxTransfer))
	ExportMail = declare[Export, mail.Transfer](
		"export mail", "POST /v1/exports", Operator)
	FinishErasing = declare[None, None](
		"erase what has expired", "POST /v1/erasures", Operator)
	CheckOffice = declare[Check, postoffice.CheckReport](
		"check or repair the office", "POST /v1/checks", Operator, runs(Long))
)

// The quarantine.
var (
	ListQuarantine = declare[None, postoffice.Quarantine](
		"list the quarantine", "GET /v1/quarantine", Operator)
	GetQuarantined = declare[Message, Entry](
		"read from the quarantine", "GET /v1/quarantine/{id}", Operator)
	RetryQuarantined = declare[Entries, Deliveries](
		"deliver from the quarantine", "POST /v1/quarantine/retry", Operator)
	PurgeQuarantined = declare[Entries, Purged](
		"purge the quarantine", "POST /v1/quarantine/purge", Operator)
)

// Export asks for a page of the office's mail.
type Export struct {
	After int64 `json:"after,omitempty"`
}

// Check asks for a check of the whole office.
type Check struct {
	Repair  bool `json:"repair,omitempty"`
	Rebuild bool `json:"rebuild,omitempty"`
}

// Entries selects quarantine entries or keys, by the starts of their ids: some, or all.
type Entries struct {
	IDs []string `json:"ids,omitempty"`
	All bool     `json:"all,omitempty"`
}

// Validate refuses a selection of both, or of neither. The router calls it for any input that has it.
func (in Entries) Validate() error {
	if in.All == (len(in.IDs) > 0) {
		return refusal.BadRequest.New("give either ids or all")
	}
	return nil
}

// Entry is a quarantine entry with its bytes.
type Entry struct {
	postoffice.QuarantineEntry
	Bytes []byte `json:"bytes_b64"`
}

// Purged counts removed entries.
type Purged struct {
	Purged int `json:"purged"`
}
