package office

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestAStoppedBackupSaysSoAndLeavesNoFile(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	a, dir := &app{&front.App{Home: t.TempDir(), Stdout: io.Discard, Stderr: io.Discard}}, t.TempDir()
	c, err := a.Client(nil, nil)
	testrig.Must(t, err)
	_, err = c.Init(t.Context())
	testrig.Must(t, err)
	c.Close()

	stopped, stop := context.WithCancel(t.Context())
	stop()
	cmd := a.backup()
	cmd.SetContext(stopped)
	testrig.Refused(t, cmd.RunE(cmd, []string{filepath.Join(dir, "office.tar")}), refusal.Interrupted)
	left, err := os.ReadDir(dir)
	testrig.Must(t, err)
	testrig.Equal(t, "files left", len(left), 0)
}
