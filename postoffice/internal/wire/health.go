package wire

// Health is the answer of an office that can take mail.
type Health struct {
	OK bool `json:"ok"`
}
