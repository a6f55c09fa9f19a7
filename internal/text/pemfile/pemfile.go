// Package pemfile reads certificates and their keys, up to a limit that package tls does not have.
package pemfile

import (
	"crypto/tls"
	"fmt"
	"io"
	"os"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/textfile"
)

// maxFile is many times a system's whole list of roots.
const maxFile = 4 << 20

// Read returns the text of a PEM file.
func Read(r io.Reader) ([]byte, error) { return textfile.Read(r, maxFile, refusal.FileUnreadable) }

// KeyPair is tls.LoadX509KeyPair for files of a bounded size.
func KeyPair(certificate, key string) (tls.Certificate, error) {
	var texts [2][]byte
	for i, path := range []string{certificate, key} {
		f, err := os.Open(path)
		if err != nil {
			return tls.Certificate{}, err
		}
		texts[i], err = Read(f)
		_ = f.Close() // it was only read
		if err != nil {
			return tls.Certificate{}, fmt.Errorf("%s: %s", path, refusal.From(err).Message)
		}
	}
	return tls.X509KeyPair(texts[0], texts[1])
}
