package front

import (
	"context"
	"io"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func TestACommandKeepsTheOfficeOpenUntilItBlocksOrEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unread, pipe := io.Pipe()
		a := &App{Home: t.TempDir(), Stdout: pipe, Stderr: io.Discard}
		locked := func() bool {
			lock := flock.New(filepath.Join(a.Home, "office.lock"))
			defer func() { testrig.Must(t, lock.Close()) }()
			free, err := lock.TryLock()
			testrig.Must(t, err)
			return !free
		}
		var lockedWhileBlocked bool
		go func() {
			time.Sleep(time.Second)
			lockedWhileBlocked = locked()
			_ = unread.Close() // which ends the write
		}()
		cmd := a.Calls(&cobra.Command{}, func(ctx context.Context, c *client.Client, _ []string) error {
			_, err := c.Init(ctx)
			testrig.Must(t, err)
			_, err = c.Status(ctx)
			testrig.Must(t, err)
			testrig.Equal(t, "locked between calls", locked(), true)
			_, _ = io.WriteString(a.Stdout, "nobody reads this")
			_, err = c.Status(ctx)
			return err
		})
		cmd.SetArgs([]string{})
		testrig.Must(t, cmd.ExecuteContext(t.Context()))
		testrig.Equal(t, "locked while blocked on a pipe", lockedWhileBlocked, false)
		testrig.Equal(t, "locked afterwards", locked(), false)
	})
}
