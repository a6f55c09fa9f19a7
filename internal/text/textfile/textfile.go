// Package textfile reads files that people type or save. It is never for signed bytes.
package textfile

import (
	"io"

	"github.com/saipost/saipost/internal/refusal"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns the text as UTF-8 without a byte order mark. It refuses with code past limit bytes.
func Read(r io.Reader, limit int, code refusal.Code) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(NewReader(r), int64(limit)+1))
	switch {
	case err != nil:
		return nil, refusal.FileUnreadable.New("%v", err)
	case len(text) > limit:
		return nil, code.New("the file is over %d bytes", limit)
	}
	return text, nil
}

// NewReader is Read for text that is used as it comes.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
