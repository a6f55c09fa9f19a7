package refusal

import "net/http"

const (
	exactBytes = "An envelope is signed, so it is never repaired. Copy the sender's file again, byte for byte."
	resealIt   = "Ask the sender to seal it again; spec/envelope.md has the layout."
	tokenRule  = "Use 1 to 64 of A-Z a-z 0-9 . _ - and start with a letter or digit."
	forged     = "It was altered or forged. Do not act on it; ask the sender to send it again."
)

func badEnvelope(code Code, hint string) Code {
	return define(code, http.StatusUnprocessableEntity, hint)
}

// Refusals of the SENV2 container, in the order that they are checked.
var (
	BOMPresent          = badEnvelope("BOM_PRESENT", exactBytes)
	NotUTF8             = badEnvelope("NOT_UTF8", exactBytes)
	CanonicalLFRequired = badEnvelope("CANONICAL_LF_REQUIRED", exactBytes)
	ContainerOversize   = define("CONTAINER_OVERSIZE", http.StatusRequestEntityTooLarge, "No envelope is this large. Check that it is the right file.")
	EmptyInput          = badEnvelope("EMPTY_INPUT", "Check that the command that made it succeeded.")
	LegacyVersion       = badEnvelope("LEGACY_VERSION", resealIt)
	BadVersion          = badEnvelope("BAD_VERSION", "To send plain text or a file, use `saipost send`, which seals it.")
	MissingSeparator    = badEnvelope("MISSING_SEPARATOR", exactBytes)
	TrailingContent     = badEnvelope("TRAILING_CONTENT", exactBytes)
	HeaderOversize      = badEnvelope("HEADER_OVERSIZE", resealIt)
	TooManyFields       = badEnvelope("TOO_MANY_FIELDS", resealIt)
	MalformedField      = badEnvelope("MALFORMED_FIELD", resealIt)
	ValueOversize       = badEnvelope("VALUE_OVERSIZE", resealIt)
	FieldOrder          = badEnvelope("FIELD_ORDER", resealIt)
	BadSignature        = badEnvelope("BAD_SIGNATURE", resealIt)
	UnknownField        = badEnvelope("UNKNOWN_FIELD", resealIt)
	DuplicateField      = badEnvelope("DUPLICATE_FIELD", resealIt)
	MissingField        = badEnvelope("MISSING_FIELD", resealIt)
	BadSeat             = badEnvelope("BAD_SEAT", tokenRule)
	BadKID              = badEnvelope("BAD_KID", resealIt)
	BadKind             = badEnvelope("BAD_KIND", "`saipost send --help` lists the kinds.")
	BadTopic            = badEnvelope("BAD_TOPIC", tokenRule)
	BadCreated          = badEnvelope("BAD_CREATED", resealIt)
	BadTTL              = badEnvelope("BAD_TTL", "Give whole hours or days, such as 36h or 7d.")
	BadRef              = badEnvelope("BAD_REF", "Give a whole id: sha256: and 64 hex digits.")
	BadCipherHash       = badEnvelope("BAD_CIPHER_HASH", resealIt)
	BadEPK              = badEnvelope("BAD_EPK", resealIt)
	BadNonce            = badEnvelope("BAD_NONCE", resealIt)
	CiphertextOversize  = badEnvelope("CIPHERTEXT_OVERSIZE", resealIt)
	BadCiphertext       = badEnvelope("BAD_CIPHERTEXT", exactBytes)
	NonCanonical        = badEnvelope("NON_CANONICAL_CONTAINER", exactBytes)

	CipherHashMismatch   = badEnvelope("CIPHER_HASH_MISMATCH", forged)
	UnknownSenderKey     = badEnvelope("UNKNOWN_SENDER_KEY", "If you trust the sender, enrol its card with `saipost seat import`, then run `saipost quarantine retry`.")
	SenderKeyNotAccepted = badEnvelope("SENDER_KEY_NOT_ACCEPTED", "It may be forged. If the sender has a new key, get its card from the sender and enrol it with `saipost seat import`.")
	SignatureInvalid     = badEnvelope("SIGNATURE_INVALID", forged)

	UnknownRecipientSeat    = badEnvelope("UNKNOWN_RECIPIENT_SEAT", "`saipost seat list` shows who can be written to.")
	RecipientKeyNotAccepted = badEnvelope("RECIPIENT_KEY_NOT_ACCEPTED", "Ask the sender to seal it to the recipient's current card.")
	RecipientKeyMismatch    = badEnvelope("RECIPIENT_KEY_MISMATCH", "Open it where that key lives, or add the key with `saipost seat import`.")
	DecryptionFailed        = badEnvelope("DECRYPTION_FAILED", "The sender signed bytes that it did not seal for you. Ask it to send the message again.")
	NotRereadable           = badEnvelope("NOT_REREADABLE", "Ask its recipient for a copy. `saipost trace ID` still shows what became of it.")

	PayloadOversize = define("PAYLOAD_OVERSIZE", http.StatusRequestEntityTooLarge, "Split it, or send a path or digest in its place.")
)
