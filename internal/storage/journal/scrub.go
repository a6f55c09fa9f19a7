package journal

import (
	"io"
	"os"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

// Scrub tests the checksum of each line in the last limit bytes before end, in the file that has the journal's
// name now. It is far quicker than Read, and like that may run beside a writer.
func (j *Journal) Scrub(end Position, limit int64) error {
	at := max(0, end.Offset-limit)
	err := disk.Use(j.fs, j.path, os.O_RDONLY, func(f disk.File) error {
		lines := ScanLines(io.NewSectionReader(f, at, end.Offset-at))
		if at > 0 && lines.Scan() { // it starts in the middle of a line
			at += int64(len(lines.Bytes()))
		}
		for lines.Scan() && Intact(lines.Bytes()) {
			at += int64(len(lines.Bytes()))
		}
		return lines.Err()
	})
	if disk.IgnoreMissing(err) == nil && at != end.Offset {
		return refusal.JournalDamaged.New("the line at byte %d of %s is damaged or missing", at, j.path)
	}
	return err
}
