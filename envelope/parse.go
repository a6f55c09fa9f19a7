package envelope

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/saipost/saipost/internal/refusal"
	"golang.org/x/crypto/chacha20poly1305"
)

const (
	maxHeaderBytes    = 4096
	maxHeaderLines    = 25
	maxValueBytes     = 1024
	maxCiphertext     = MaxPayload + chacha20poly1305.Overhead
	maxCiphertextText = 349552
)

// The header's fields, in the order that they must appear.
const (
	fieldFrom = iota
	fieldFromKID
	fieldTo
	fieldToKID
	fieldKind
	fieldTopic
	fieldCreated
	fieldTTL
	fieldRef
	fieldCipherHash
	fieldEPK
	fieldNonce
	fieldSig
	fieldCount
)

var fieldNames = [fieldCount]string{"FROM", "FROM_KID", "TO", "TO_KID", "K", "TOPIC", "CREATED", "TTL", "REF", "CIPHER_HASH", "EPK", "NONCE", "SIG"}

type fields struct {
	value   [fieldCount]string
	present [fieldCount]bool
}

// Parse reads a container. It uses no key and proves nothing about the sender.
// Whatever it accepts is canonical: Bytes returns the input again.
func Parse(container []byte) (Parsed, error) {
	if err := checkText(container); err != nil {
		return Parsed{}, err
	}
	header, ciphertext, err := split(container)
	if err != nil {
		return Parsed{}, err
	}
	var p Parsed
	f, err := p.readFields(header)
	if err != nil {
		return Parsed{}, err
	}
	if err := p.readValues(f); err != nil {
		return Parsed{}, err
	}
	if p.ciphertext, err = readCiphertext(ciphertext); err != nil {
		return Parsed{}, err
	}
	p.encode()
	if !bytes.Equal(p.container, container) {
		return Parsed{}, refusal.NonCanonical.New("the container lacks its final line feed, or its base64 has stray bits")
	}
	return p, nil
}

func checkText(container []byte) error {
	switch {
	case bytes.HasPrefix(container, []byte("\xef\xbb\xbf")):
		return refusal.BOMPresent.New("the container starts with a byte order mark, which an editor may have added")
	case !utf8.Valid(container):
		return refusal.NotUTF8.New("the container is not UTF-8; a shell or editor may have saved it as UTF-16")
	case bytes.IndexByte(container, '\r') >= 0:
		return refusal.CanonicalLFRequired.New("the container holds a carriage return; its line ends may have been converted to CRLF")
	case len(container) == 0:
		return refusal.EmptyInput.New("the container is empty")
	}
	return CheckSize(container)
}

// CheckSize refuses bytes that are too many to be a container.
func CheckSize(container []byte) error {
	if len(container) > MaxContainer {
		return refusal.ContainerOversize.New("the container is over %d bytes", MaxContainer)
	}
	return nil
}

// split returns the header's lines and the ciphertext's base64.
func split(container []byte) (header []string, ciphertext []byte, err error) {
	first, _, _ := bytes.Cut(container, []byte("\n"))
	switch string(first) {
	case version:
	case "SENV1":
		return nil, nil, refusal.LegacyVersion.New("the container is SENV1, which does not bind the sender to the payload")
	default:
		return nil, nil, refusal.BadVersion.New("the first line is not %s", version)
	}
	head, body, found := bytes.Cut(container[len(version):], []byte("\n\n"))
	if !found {
		return nil, nil, refusal.MissingSeparator.New("no empty line follows the header")
	}
	ciphertext, found = bytes.CutPrefix(bytes.TrimSuffix(body, []byte("\n")), []byte(ciphertextField))
	if !found || bytes.IndexByte(ciphertext, '\n') >= 0 {
		return nil, nil, refusal.TrailingContent.New("the first empty line is not followed by exactly one %s line", ciphertextField)
	}
	if len(head) == 0 {
		return nil, ciphertext, nil
	}
	head = head[1:] // the version line's LF
	if len(head) > maxHeaderBytes {
		return nil, nil, refusal.HeaderOversize.New("the header is over %d bytes", maxHeaderBytes)
	}
	header = strings.Split(string(head), "\n")
	if len(header) > maxHeaderLines {
		return nil, nil, refusal.TooManyFields.New("the header has over %d lines", maxHeaderLines)
	}
	return header, ciphertext, nil
}

// readFields checks the header line by line. SIG's shape belongs to this pass.
func (p *Parsed) readFields(lines []string) (*fields, error) {
	f := new(fields)
	last := -1
	for i, line := range lines {
		number := i + 2
		name, value, found := strings.Cut(line, ":")
		field := slices.Index(fieldNames[:], name)
		switch {
		case !found:
			return nil, refusal.MalformedField.New("line %d has no colon", number)
		case len(value) > maxValueBytes:
			return nil, refusal.ValueOversize.New("the value on line %d is over %d bytes", number, maxValueBytes)
		case field == fieldSig && i != len(lines)-1:
			return nil, refusal.FieldOrder.New("SIG on line %d is not the last header line", number)
		case field == fieldSig && !p.readSignature(value):
			return nil, refusal.BadSignature.New("SIG is not %s and 128 lower-case hex digits", signaturePrefix)
		case field < 0:
			return nil, refusal.UnknownField.New("line %d is no field of %s", number, version)
		case f.present[field]:
			return nil, refusal.DuplicateField.New("%s is repeated on line %d", name, number)
		case field < last:
			return nil, refusal.FieldOrder.New("%s on line %d belongs before %s", name, number, fieldNames[last])
		}
		f.value[field], f.present[field], last = value, true, field
	}
	for field, name := range fieldNames {
		if !f.present[field] && field != fieldTTL && field != fieldRef {
			return nil, refusal.MissingField.New("the header has no %s", name)
		}
	}
	return f, nil
}

func (p *Parsed) readSignature(value string) bool {
	digits, found := strings.CutPrefix(value, signaturePrefix)
	return found && decodeLowerHex(p.signature[:], digits)
}

func (p *Parsed) readValues(f *fields) error {
	hash := func(dst *Hash, field int, code refusal.Code) error {
		var ok bool
		if *dst, ok = ParseHash(f.value[field]); !ok {
			return code.New("%s is not %s and 64 lower-case hex digits", fieldNames[field], hashPrefix)
		}
		return nil
	}
	hexBytes := func(dst []byte, field int, code refusal.Code) error {
		if !decodeLowerHex(dst, f.value[field]) {
			return code.New("%s is not %d lower-case hex digits", fieldNames[field], 2*len(dst))
		}
		return nil
	}
	h := &p.header
	h.From, h.To, h.Topic = f.value[fieldFrom], f.value[fieldTo], f.value[fieldTopic]
	h.Kind, h.TTL, h.Ref = Kind(f.value[fieldKind]), TTL(f.value[fieldTTL]), Ref(f.value[fieldRef])
	var badCreated error
	h.Created, badCreated = parseTime(f.value[fieldCreated])
	return cmp.Or(
		CheckSeat(h.From),
		CheckSeat(h.To),
		hash(&h.FromKey, fieldFromKID, refusal.BadKID),
		hash(&h.ToKey, fieldToKID, refusal.BadKID),
		h.Kind.check(),
		CheckTopic(h.Topic),
		badCreated,
		checkIf(f.present[fieldTTL], h.TTL.check),
		checkIf(f.present[fieldRef], h.Ref.check),
		hash(&p.cipherHash, fieldCipherHash, refusal.BadCipherHash),
		hexBytes(p.ephemeral[:], fieldEPK, refusal.BadEPK),
		hexBytes(p.nonce[:], fieldNonce, refusal.BadNonce),
	)
}

func checkIf(present bool, check func() error) error {
	if present {
		return check()
	}
	return nil
}

func readCiphertext(text []byte) ([]byte, error) {
	if len(text) > maxCiphertextText {
		return nil, refusal.CiphertextOversize.New("the ciphertext is over %d characters", maxCiphertextText)
	}
	// Not Strict: stray bits are NON_CANONICAL_CONTAINER, which is judged last.
	ciphertext, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return nil, refusal.BadCiphertext.New("the ciphertext is not padded standard base64")
	}
	if len(ciphertext) > maxCiphertext {
		return nil, refusal.CiphertextOversize.New("the ciphertext is over %d bytes", maxCiphertext)
	}
	return ciphertext, nil
}
