package office

import (
	"context"
	"errors"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/server"
	"github.com/spf13/cobra"
)

const maxPassphraseFile = 8 << 10

// atTheOffice is atTheFolder for work on the file that cmd's one argument names.
func (a *app) atTheOffice(cmd *cobra.Command, run func(ctx context.Context, file string) error) *cobra.Command {
	return a.atTheFolder(cmd, func(ctx context.Context, args []string) error {
		if args[0] == "" || args[0] == "-" {
			return refusal.Usage.New("FILE must name a file")
		}
		return run(ctx, args[0])
	})
}

// atTheFolder gives cmd work that only the operator does, on the office's own folder. A signal stops it tidily.
func (a *app) atTheFolder(cmd *cobra.Command, run func(ctx context.Context, args []string) error) *cobra.Command {
	return a.Runs(cmd, func(ctx context.Context, args []string) error {
		switch {
		case a.Seat != "":
			return refusal.Forbidden.New("only the operator may run %s", cmd.Name())
		case a.Office != "":
			return refusal.Usage.New("%s works on an office's folder, not at a URL", cmd.Name()).WithHint("Run it on the office's machine, without --office or SAIPOST_OFFICE.")
		}
		ctx, stop := front.UntilStopped(ctx)
		defer stop()
		err := run(ctx, args)
		if errors.Is(err, context.Canceled) {
			return refusal.Interrupted.New("the %s was stopped", cmd.Name())
		}
		return err
	})
}

// passphrase reads the first line of file or, with none, asks each prompt and demands the same answer.
func (a *app) passphrase(file, hint string, prompts ...string) (passphrase string, err error) {
	if file != "" {
		text, err := a.ReadText(file, maxPassphraseFile, refusal.BadPassphrase)
		line, _, _ := strings.Cut(string(text), "\n")
		return strings.TrimSuffix(line, "\r"), err
	}
	for i, prompt := range prompts {
		typed, err := keys.AskAtTerminal(prompt)
		switch {
		case errors.Is(err, refusal.NoTerminal):
			return "", refusal.From(err).WithHint("%s", hint)
		case err != nil:
			return "", err
		case i > 0 && typed != passphrase:
			return "", refusal.BadPassphrase.New("the two passphrases differ")
		}
		passphrase = typed
	}
	return passphrase, nil
}

func (a *app) backup() *cobra.Command {
	cmd := front.Command("backup FILE", "Copy the office into one file, while mail flows")
	cmd.Long = `Copy mail, ledger, quarantine, outbox, pins, projects and settings into a new FILE, while
mail flows. It has all that was acknowledged before it began, and keeps mail that later expires.

It holds no private key, so keep a copy of keys/ too, or add --with-keys, which
encrypts the key files under a passphrase. Keys in the OS keyring are never in it.`
	cmd.Example = "  saipost backup monday.tar\n  saipost backup monday.tar --with-keys\n  saipost backup monday.tar --with-keys --passphrase-file ~/.backup-passphrase"
	withKeys := cmd.Flags().Bool("with-keys", false, "add the key files, encrypted under a passphrase")
	passphraseFile := cmd.Flags().String("passphrase-file", "", "with --with-keys: take the passphrase from the first line of this `file`, not the terminal")
	return a.atTheOffice(cmd, func(ctx context.Context, file string) error {
		if *passphraseFile != "" && !*withKeys {
			return refusal.Usage.New("the passphrase is only for keys; it does not encrypt the rest").WithHint("Add --with-keys, or leave --passphrase-file out.")
		}
		var passphrase func() (string, error)
		if *withKeys {
			passphrase = func() (string, error) {
				return a.passphrase(*passphraseFile, "Run this at a terminal, or add --passphrase-file FILE.",
					"New passphrase for the backup's keys: ", "The same passphrase again: ")
			}
		}
		taken, err := front.Working(ctx, a.App, "backing up", func(ctx context.Context) (postoffice.Backup, error) {
			return server.Backup(ctx, a.Home, file, passphrase)
		})
		if err != nil {
			return err
		}
		for _, bag := range taken.ShortBags {
			a.Remark(bag + " is missing or cut short, so the backup lacks some bodies too; `saipost check` names them")
		}
		return front.Show(a.App, taken, func(p *front.Page) { describeBackup(p, taken) })
	})
}

func describeBackup(p *front.Page, taken postoffice.Backup) {
	p.Linef("Wrote %s (%s): office %s as of %s.", taken.File, front.Size(taken.Bytes), taken.Office.Short(), when.Stamp(taken.TakenAt))
	if len(taken.Strays) > 0 {
		count := front.Count(len(taken.Strays), "file", "files")
		p.Linef("It leaves out %s that no office has, such as %s.", count, refusal.Quote(taken.Strays[0]))
	}
	if !taken.WithKeys {
		p.Line("It holds no private key. A restored office also needs a copy of keys/; --with-keys adds one.")
		return
	}
	p.Line("It holds the key files, encrypted. Nothing recovers them without the passphrase.")
	if len(taken.InKeyring) > 0 {
		p.Linef("It does NOT hold the keys of %s, which are in the OS keyring. To include them, first run `saipost seat custody NAME file`.", strings.Join(taken.InKeyring, ", "))
	}
}

func (a *app) restore() *cobra.Command {
	cmd := front.Command("restore FILE", "Make an office of a backup, once it has verified")
	cmd.Long = `Make an office of a backup, in --home: a folder that is new, empty or holds only keys/.
It overwrites no office, and makes none unless every digest, both journals, every
envelope and the ledger verify.

The office gets the keys that the folder holds, or those of --keys, or else those
in the backup, for which it asks the passphrase.`
	cmd.Example = "  saipost restore monday.tar\n  saipost restore monday.tar --home ~/office --keys ~/old-office/keys"
	var options postoffice.RestoreOptions
	flags := cmd.Flags()
	flags.StringVar(&options.Keys, "keys", "", "copy the key files from this `folder`")
	passphraseFile := flags.String("passphrase-file", "", "take the passphrase of the backup's keys from the first line of this `file`")
	withoutKeys := flags.Bool("without-keys", false, "leave the backup's keys out, and ask for no passphrase")
	flags.BoolVar(&options.DespiteDamage, "despite-damage", false, "restore even if the office had damaged bodies when it was copied")
	cmd.MarkFlagsMutuallyExclusive("keys", "passphrase-file", "without-keys")
	return a.atTheOffice(cmd, func(ctx context.Context, file string) error {
		if !*withoutKeys {
			options.Passphrase = func() (string, error) {
				return a.passphrase(*passphraseFile, "The backup holds encrypted keys. Run this at a terminal, or add --passphrase-file FILE, --keys DIR or --without-keys.", "Passphrase for the backup's keys: ")
			}
		}
		restored, err := front.Working(ctx, a.App, "restoring", func(ctx context.Context) (postoffice.Restored, error) {
			return server.Restore(ctx, a.Home, file, options)
		})
		if err != nil {
			return err
		}
		for i := range restored.Problems {
			a.Warn(&restored.Problems[i].Error)
		}
		if restored.Keys == postoffice.NoKeys && a.JSON {
			a.Remark(missingKeys(restored))
		}
		return front.Show(a.App, restored, func(p *front.Page) { describeRestore(p, restored) })
	})
}

func missingKeys(r postoffice.Restored) string {
	return "Nobody can log in yet: copy the old office's keys/ folder, with office.key and each SEAT.json, into " + r.Home + "."
}

func describeRestore(p *front.Page, r postoffice.Restored) {
	p.Linef("Restored office %s into %s, as of %s.", r.Office.Short(), r.Home, when.Stamp(r.TakenAt))
	p.Linef("It has %s; %s and %s verified.", front.Count(r.Messages, "message", "messages"),
		front.Count(r.Verified, "stored envelope", "stored envelopes"), front.Count(r.Ledger, "ledger entry", "ledger entries"))
	if r.Keys == postoffice.NoKeys {
		p.Line(missingKeys(r))
	} else if len(r.Keyless) > 0 {
		p.Linef("No current private keys are here for %s. Unless they are kept elsewhere, copy a newer SEAT.json into keys/, or restore the backup's own keys into a new folder.", strings.Join(r.Keyless, ", "))
	}
	if len(r.InKeyring) > 0 {
		p.Linef("The keys of %s are in the OS keyring that had them, and work only where that is.", strings.Join(r.InKeyring, ", "))
	}
	p.Line("Next:")
	p.Line("  saipost sweep          expires what has fallen due since")
	p.Line("  saipost ledger accept  if a command says LEDGER_ROLLED_BACK, as each OS user who saw a later ledger")
	p.Line("Revoke and erase again whatever was since. A reader whose cursor is refused scans without one.")
}
