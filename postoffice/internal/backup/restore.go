package backup

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/office"
)

// Restore makes an office of the backup at path, in a folder that is new, empty or
// holds only keys/. It unpacks aside and checks all that `check` does; until that passes, the folder is no office.
func Restore(
	ctx context.Context, target home.Home, path string, options postoffice.RestoreOptions,
) (restored postoffice.Restored, err error) {
	if err := checkVacant(target); err != nil {
		return restored, err
	}
	f, err := os.Open(path)
	if err != nil {
		return restored, refusal.FileUnreadable.New("%v", err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return restored, err
	}
	metered := progress.NewMeter(ctx, "unpacking", info.Size()).Reader(f)
	archive, err := newReader(path, bufio.NewReaderSize(metered, bufferSize), home.Format)
	if err != nil {
		return restored, err
	}
	restored = postoffice.Restored{Home: target.Dir(), Office: archive.label.Office, TakenAt: archive.label.TakenAt, Problems: []postoffice.Problem{}}
	staged, err := stage(target)
	if err != nil {
		return restored, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(staged.Dir())) }()
	sealedKeys, err := unpack(archive, staged)
	if err != nil {
		return restored, err
	}
	progress.Report(ctx, progress.Step{})
	// This adds what an archive leaves out: the room that lets a full disk be swept.
	if err := local.CreateParts(staged, staged.Dir(), quiet); err != nil {
		return restored, err
	}
	if restored.Keys, err = placeKeys(target, staged, sealedKeys, options); err != nil {
		return restored, err
	}
	dir := staged.Keys()
	if restored.Keys == postoffice.KeptKeys {
		dir = target.Keys()
	}
	if err := checkOfficeKey(dir, restored); err != nil {
		return restored, err
	}
	if err := verify(ctx, staged, dir, &restored); err != nil {
		return restored, err
	}
	if damage := slices.DeleteFunc(slices.Clone(restored.Problems), isSetting); len(damage) > 0 && !options.DespiteDamage {
		return restored, refusal.BackupDamaged.New("%s has its digests, but the office in it fails its check; problem 1 of %d is %v", path, len(damage), &damage[0].Error).
			WithHint("Nothing was restored. The office was damaged when it was copied: use an older backup, or add --despite-damage.")
	}
	return restored, publish(staged, target)
}

func isSetting(p postoffice.Problem) bool {
	return p.Code == refusal.BadConfig || p.Code == refusal.ReceiverTTLRange
}

// unpack writes the archive's files durably, and returns its encrypted keys, if it has any.
func unpack(archive *reader, staged home.Home) (sealedKeys []byte, err error) {
	dirs := map[string]bool{}
	err = archive.each(func(name string, size int64, content io.Reader) (err error) {
		if name == keysName {
			if size > keys.MaxBundle || sealedKeys != nil {
				return refusal.BackupUnsafe.New("%s holds %s twice, or over %d MiB of it", archive.name, name, keys.MaxBundle>>20)
			}
			sealedKeys, err = io.ReadAll(content)
			return err
		}
		path := filepath.Join(staged.Dir(), filepath.FromSlash(name))
		if dir := filepath.Dir(path); !dirs[dir] {
			dirs[dir] = true
			if err := disk.EnsureDir(staged.FS(), dir); err != nil {
				return err
			}
		}
		err = disk.Use(staged.FS(), path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, func(f disk.File) error {
			if _, err := io.Copy(io.NewOffsetWriter(f, 0), content); err != nil {
				return err
			}
			return f.Sync()
		})
		if errors.Is(err, fs.ErrExist) {
			return refusal.BackupUnsafe.New("%s holds %s twice", archive.name, name)
		}
		return err
	})
	for dir := range dirs {
		err = cmp.Or(err, staged.FS().SyncDir(dir))
	}
	for _, name := range []string{"mail/index.jsonl", "mail/index.mark", "ledger/log.jsonl", "ledger/log.mark"} {
		if err == nil && !exists(filepath.Join(staged.Dir(), name)) {
			err = refusal.BackupDamaged.New("%s lacks %s", archive.name, name)
		}
	}
	return sealedKeys, err
}

func placeKeys(target, staged home.Home, sealed []byte, options postoffice.RestoreOptions) (source postoffice.KeySource, err error) {
	var bundle keys.Bundle
	switch kept := hasKeys(target); {
	case kept && options.Keys != "" && !sameFile(options.Keys, keysIn(target)):
		return "", refusal.HomeOccupied.New("%s has keys already", target.Dir()).WithHint("Leave --keys out to use them. Nothing was changed.")
	case kept:
		return postoffice.KeptKeys, nil
	case options.Keys != "":
		source = postoffice.CopiedKeys
		if bundle, err = keys.In(staged.FS(), options.Keys).Bundle(); errors.Is(err, refusal.OfficeKeyMissing) {
			err = refusal.From(err).WithHint("Give the old office's keys/ folder, which holds office.key. Nothing was restored.")
		}
	case sealed != nil && options.Passphrase != nil:
		var passphrase string
		if passphrase, err = options.Passphrase(); err == nil {
			source = postoffice.ArchiveKeys
			bundle, err = keys.OpenBundle(sealed, passphrase)
		}
	default:
		return postoffice.NoKeys, nil
	}
	if err != nil {
		return "", err
	}
	return source, staged.Keys().Unpack(bundle)
}

func checkOfficeKey(dir keys.Dir, restored postoffice.Restored) error {
	if restored.Keys == postoffice.NoKeys {
		return nil
	}
	key, err := dir.Office()
	if err == nil && key.Public().ID() != restored.Office {
		err = refusal.OfficeKeyMissing.New("the keys are those of the office %s, and the backup is of %s", key.Public().ID().Short(), restored.Office.Short())
	}
	if errors.Is(err, refusal.OfficeKeyMissing) {
		return refusal.From(err).WithHint("Nothing was restored. Use the keys/ of the office that was backed up, or restore into a new folder without keys.")
	}
	return err
}

// verify audits the staged office, which takes no private key.
func verify(ctx context.Context, staged home.Home, dir keys.Dir, restored *postoffice.Restored) (err error) {
	o, release, err := local.Open(staged, quiet, 0)
	if errors.Is(err, refusal.JournalDamaged) {
		return refusal.BackupDamaged.New("the backup's journal does not verify: %s", refusal.From(err).Message)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	if key, err := o.PublicKey(ctx); err != nil {
		return err
	} else if key.ID() != restored.Office {
		return refusal.BackupDamaged.New("the backup's journal is not that of the office %s, which its label names", restored.Office.Short())
	}
	o.PutOffSweep(ctx)
	_ = o.RedoErasures(ctx) // the check names a damaged ledger, and the next opening does what needs the keys
	report, err := o.Check(ctx, office.Operator(), false)
	if err != nil {
		return err
	}
	restored.Messages, restored.Verified, restored.Ledger, restored.Problems = report.Messages, report.Verified, report.Ledger, report.Problems
	for i, problem := range restored.Problems {
		if problem.Code.Temporary() { // a fault of this disk, and none of the backup
			return &problem.Error
		}
		restored.Problems[i].Message = strings.ReplaceAll(problem.Message, staged.Dir()+string(filepath.Separator), "")
	}
	seats, err := o.Seats(ctx)
	if err != nil {
		return err
	}
	here, err := dir.Seats()
	for _, seat := range seats {
		public, _ := dir.Public(seat.Name) // keys that cannot be read are none
		if !slices.Contains(here, seat.Name) || len(public.Verifying) > 0 && !seat.Signs(public.Verifying) {
			restored.Keyless = append(restored.Keyless, seat.Name)
		}
	}
	if err == nil {
		restored.InKeyring, err = keyringSeats(dir)
	}
	return err
}
