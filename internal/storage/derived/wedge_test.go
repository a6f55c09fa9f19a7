package derived

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/testrig"
)

func TestAFileEmptiedWhileOpenHangsNothing(t *testing.T) {
	read := func(x *Index) error { _, err := x.Cover(); return err }
	flush := func(x *Index) error { return x.Flush([]byte("later")) }
	for name, first := range map[string]func(*Index) error{"a read": read, "a flush": flush} {
		path := filepath.Join(t.TempDir(), "index.db")
		x, err := Create(path, "test")
		testrig.Must(t, err)
		testrig.Must(t, errors.Join(flush(x), os.Truncate(path, 0)))
		done := make(chan bool, 1)
		go func() {
			damaged := errors.Is(first(x), ErrDamaged) && errors.Is(read(x), ErrDamaged) && errors.Is(flush(x), ErrDamaged)
			_ = x.Close()
			done <- damaged
		}()
		select {
		case damaged := <-done:
			testrig.Equal(t, "all is damage after "+name, damaged, true)
		case <-time.After(30 * time.Second):
			t.Fatal("it hangs after " + name)
		}
	}
}
