package ledgers

import (
	"bufio"
	"errors"
	"log/slog"
	"os"

	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/promotion/ledger"
)

func (o *office) exportPath() string { return o.Home + ".export" }

// export stops the daemon and writes what `ledger export` would, without the minutes that it spends verifying on the way.
func (o *office) export() (err error) {
	if err := o.Stop(os.Interrupt); err != nil {
		return err
	}
	file, err := os.Create(o.exportPath())
	if err != nil {
		return err
	}
	log, w := ledger.In(disk.OS{}, o.Home, slog.Default()), bufio.NewWriter(file)
	defer func() { err = errors.Join(err, w.Flush(), file.Sync(), file.Close(), log.Close()) }()
	for line, err := range ledger.Fetch("", log.Export) {
		if err != nil {
			return err
		}
		_, _ = w.Write(line) // Flush tells
	}
	return nil
}
