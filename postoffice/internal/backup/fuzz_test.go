package backup

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/internal/home"
)

func FuzzArchive(f *testing.F) {
	pack := func(t testing.TB, l label, names []string, contents [][]byte) []byte {
		var out bytes.Buffer
		w, err := newWriter(&out, l)
		testrig.Must(t, err)
		for i, name := range names {
			testrig.Must(t, w.putBytes(name, contents[i]))
		}
		testrig.Must(t, w.close())
		return out.Bytes()
	}
	own := label{Format: format, OfficeFormat: home.Format, TakenAt: time.Unix(1e9, 0).UTC()}
	f.Add(pack(f, own, nil, nil), "mail/bags/00000001.bag")
	f.Add(pack(f, own, []string{"config.toml", "mail/index.jsonl"}, [][]byte{nil, []byte("{}\n")}), "../keys/office.key")

	unpack := func(t *testing.T, archive []byte) (listed string, ok bool) {
		r, err := newReader("it", bytes.NewReader(archive), home.Format)
		if err == nil {
			err = r.each(func(name string, size int64, content io.Reader) error {
				testrig.Equal(t, "a member stays in its folder", filepath.IsLocal(name), true)
				data, err := io.ReadAll(content)
				testrig.Equal(t, "a member is no larger than its archive", len(data) < len(archive) && (err != nil || int64(len(data)) == size), true)
				listed += fmt.Sprintf("%x  %s\n", sha256.Sum256(data), name)
				return err
			})
		}
		return listed, testrig.Accepted(t, err)
	}
	f.Fuzz(func(t *testing.T, archive []byte, name string) {
		// A header with a wrong checksum gets no further, so each input is also tried with those put right.
		for _, archive := range [][]byte{archive, withChecksums(archive)} {
			if listed, ok := unpack(t, archive); ok {
				testrig.Equal(t, "all that it gave is in its digests", bytes.Contains(archive, []byte(listed)), true)
			}
		}
		if name != digestsName && name != "" && !strings.Contains(name, "\x00") && !strings.HasSuffix(name, "/") { // tar can spell it
			_, ok := unpack(t, pack(t, own, []string{name}, [][]byte{archive}))
			testrig.Equal(t, "taken", ok, memberName().MatchString(name))
		}
	})
}

func withChecksums(archive []byte) []byte {
	const checksum, magic = 148, 257 // offsets in a header
	archive = bytes.Clone(archive)
	for block := range slices.Chunk(archive, tarBlock) {
		if len(block) == tarBlock && bytes.HasPrefix(block[magic:], []byte("ustar")) {
			copy(block[checksum:], "        ")
			sum := 0
			for _, b := range block {
				sum += int(b)
			}
			copy(block[checksum:], fmt.Sprintf("%06o\x00", sum))
		}
	}
	return archive
}
