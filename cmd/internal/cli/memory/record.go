package memory

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/compose"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/spf13/cobra"
)

// parseWholeID reads an id that cannot be looked up, and so must have all its digits.
func parseWholeID(typed string) (envelope.Hash, bool) {
	return envelope.ParseHash("sha256:" + strings.TrimPrefix(strings.ToLower(strings.TrimSpace(typed)), "sha256:"))
}

// exhibit reads a file, or cites bytes that are elsewhere by sha256:HEX.
func (a *app) exhibit(typed string) (promotion.Exhibit, error) {
	if strings.HasPrefix(strings.ToLower(typed), "sha256:") {
		digest, ok := parseWholeID(typed)
		if !ok {
			return promotion.Exhibit{}, refusal.BadRef.New("%s is not a whole digest", refusal.Quote(typed))
		}
		return promotion.Cite(digest), nil
	}
	data, err := a.readContent(typed)
	return promotion.ExhibitOf(data), err
}

// readContent returns the whole of a file that the ledger is to keep.
func (a *app) readContent(path string) ([]byte, error) {
	data, err := a.ReadFile(path, promotion.MaxContent)
	if len(data) > promotion.MaxContent {
		return nil, refusal.ContentOversize.New("%s is over %d MiB", path, promotion.MaxContent>>20)
	}
	return data, err
}

func (a *app) exhibits(typed []string) (exhibits []promotion.Exhibit, err error) {
	total := 0
	for _, name := range typed {
		x, err := a.exhibit(name)
		if err != nil {
			return nil, err
		}
		data, _ := x.Bytes()
		total += len(data)
		if total > promotion.MaxSubmission {
			return nil, refusal.ContentOversize.New("the evidence is over %d MiB together", promotion.MaxSubmission>>20)
		}
		exhibits = append(exhibits, x)
	}
	return exhibits, nil
}

// examined reads the FILE of a command that takes ID [FILE]. It is nil if there is none.
func (a *app) examined(args []string) (*promotion.Exhibit, error) {
	if len(args) < 2 {
		return nil, nil
	}
	x, err := a.exhibit(args[1])
	return &x, err
}

func (a *app) evidenceFlag(cmd *cobra.Command, exhibits *[]promotion.Exhibit) {
	typed := cmd.Flags().StringArray("evidence", nil, "a `file` of evidence, or sha256:HEX to cite one; may be repeated")
	a.Before(cmd, func() (err error) {
		*exhibits, err = a.exhibits(*typed)
		return err
	})
}

// recordFlags are what a record is built from.
type recordFlags struct {
	fields                       sailang.Fields
	evidence                     []promotion.Exhibit
	supports, refutes, conflicts string
}

func (a *app) declareRecord(cmd *cobra.Command, kindFlag string) *recordFlags {
	r, flags := new(recordFlags), cmd.Flags()
	a.evidenceFlag(cmd, &r.evidence)
	flags.StringVar((*string)(&r.fields.Kind), kindFlag, "", "the claim's `kind`: fact (the default), observation, hypothesis, goal or value")
	flags.StringVar(&r.fields.Falsify, "falsify", "", "what would show the claim false; this `text` makes it a hypothesis")
	flags.StringVar(&r.fields.Subject, "subject", "", "one `word` for what the claim is about")
	flags.StringVar(&r.fields.Source, "source", "", "where it comes from: `CLASS[:ID]`, of HUMAN, FS, NET, TEST, LOG, GIT, AGENT, PROTO or UNKNOWN")
	flags.StringVar(&r.fields.Rung, "rung", "", "how sure you are, as a `rung` from U0 to U4 (default: U2 with evidence, else U1)")
	flags.StringVar(&r.fields.Type, "type", "", "how you know, as a `type`: OBS (seen), MEM (remembered) or INT (interpreted)")
	flags.StringVar(&r.supports, "supports", "", "the `id` of a record that the claim supports")
	flags.StringVar(&r.refutes, "refutes", "", "the `id` of a record that it refutes")
	flags.StringVar(&r.conflicts, "conflicts", "", "the `id` of a record that it conflicts with")
	front.CompleteWords(cmd, kindFlag, "fact", "observation", "hypothesis", "goal", "value")
	return r
}

// shaped reports whether any flag but --evidence says what the record is.
func (r *recordFlags) shaped() bool {
	f := r.fields
	return string(f.Kind)+f.Falsify+f.Subject+f.Source+f.Rung+f.Type+r.supports+r.refutes+r.conflicts != ""
}

// claim returns text with what the flags say of it.
func (r *recordFlags) claim(text string) (compose.Claim, error) {
	claim := compose.Claim{Text: text, Fields: r.fields, Evidence: r.evidence}
	f := &claim.Fields
	links := map[**envelope.Hash]string{&f.Supports: r.supports, &f.Refutes: r.refutes, &f.Conflicts: r.conflicts}
	for field, typed := range links {
		if id, ok := parseWholeID(typed); ok {
			*field = &id
		} else if typed != "" {
			return claim, refusal.BadRef.
				New("%s is not a whole id, nor a claim that the ledger can complete it from", refusal.Quote(typed)).
				WithHint("`saipost ledger show ID` prints a claim's whole id.")
		}
	}
	f.Created = f.Created.Truncate(time.Second)
	return claim, nil
}

// claimIn is claim, once the ledger has completed the ids that the flags give.
func (r *recordFlags) claimIn(ctx context.Context, a *app, l client.Ledger, text string) (compose.Claim, error) {
	for _, typed := range []*string{&r.supports, &r.refutes, &r.conflicts} {
		if *typed == "" {
			continue
		}
		// A whole id need not be in the ledger yet. A short one must be, to be completed.
		if subject, err := l.Show(ctx, *typed); err == nil && subject.Claim != nil {
			*typed = subject.Claim.ID
		} else if _, whole := parseWholeID(*typed); whole {
			a.Remark("the ledger shows no claim " + *typed + "; the link counts once it is there")
		}
	}
	return r.claim(text)
}

func (a *app) remarkOnGate(record sailang.Record) {
	if err := promotion.Judge(record); err != nil {
		a.Remark(fmt.Sprintf("%s, so it cannot be promoted. %s", refusal.From(err).Message, refusal.From(err).Hint))
	}
}

type shownRecord struct {
	ID envelope.Hash `json:"id"`
	sailang.Fields
	EvidenceState string `json:"evidence_state"`
	Promotable    bool   `json:"promotable"`
	Record        string `json:"record"`
}

func describeRecord(record sailang.Record) shownRecord {
	return shownRecord{record.ID(), record.Fields(), record.EvidenceState(), promotion.Judge(record) == nil, string(record.Bytes())}
}

func (a *app) recordNew() *cobra.Command {
	cmd := front.Command("new CLAIM", "Print a record, hashing its evidence files")
	cmd.Args = cobra.MinimumNArgs(1)
	cmd.Long = "Print a record, hashing its evidence files. It needs no office.\nTo send or enter a claim you need no file: send and ledger claim take most of these flags."
	cmd.Example = `  saipost record new "The retry test fails on arm64" --evidence test.log > claim.sail
  saipost record new "The lease outlives recovery" --falsify "a restart clears it" --subject queue`
	r, flags := a.declareRecord(cmd, "kind"), cmd.Flags()
	flags.StringVar(&r.fields.Directness, "directness", "", "of the evidence: HIGH, MED or LOW")
	flags.StringVar(&r.fields.Independence, "independence", "", "of the evidence: HIGH, MED or LOW")
	flags.StringVar(&r.fields.Integrity, "integrity", "", "of the evidence: HIGH, MED or LOW")
	flags.StringVar(&r.fields.Freshness, "freshness", "", "of the evidence: YYYY-MM-DDTHH:MM:SSZ or STALE")
	front.Flag(a.App, cmd, &r.fields.Created, "created", "the record's `time` (default: now)", front.Past)
	return a.Runs(cmd, func(_ context.Context, args []string) error {
		claim, err := r.claim(strings.Join(args, " "))
		if err != nil {
			return err
		}
		record, err := claim.Record(a.Seat)
		if err != nil {
			return err
		}
		a.remarkOnGate(record)
		return front.Exact(a.App, describeRecord(record), record.Bytes())
	})
}

func (a *app) recordCheck() *cobra.Command {
	cmd := front.Command("check FILE", "Give a record's id, or say on which line it is wrong")
	cmd.Example = "  saipost record check claim.sail"
	return a.Runs(cmd, func(_ context.Context, args []string) error {
		text, err := a.ReadFile(args[0], sailang.MaxRecord)
		if err != nil {
			return err
		}
		record, err := sailang.Parse(text)
		if err != nil {
			return err
		}
		a.remarkOnGate(record)
		if string(text) != string(record.Bytes()) {
			a.Remark("the file has CRLF line ends or lacks its last LF; send mends that, but sealed byte for byte it could not be promoted")
		}
		return front.Show(a.App, describeRecord(record), func(p *front.Page) {
			f := record.Fields()
			p.Linef("%s is a well-formed %s, citing %s.", record.ID(), f.Kind.Word(), front.Count(len(f.Evidence), "piece of evidence", "pieces of evidence"))
		})
	})
}

// SaveEvidence writes what came with a claim into a folder, each file named by its digest.
func SaveEvidence(ctx context.Context, a *front.App, c *client.Client, id envelope.Hash, record sailang.Record, dir string) error {
	exhibits, err := c.Evidence(ctx, id.Hex(), record)
	if err == nil && len(exhibits) == 0 {
		a.Remark("the message cites no evidence")
	}
	for _, x := range exhibits {
		data, here := x.Bytes()
		if !here {
			a.Remark(fmt.Sprintf("the evidence %s is only cited; its bytes did not come", x.Digest().Short()))
			continue
		}
		path := filepath.Join(dir, x.Digest().Hex())
		if err := cmp.Or(os.MkdirAll(dir, 0o700), os.WriteFile(path, data, 0o600)); err != nil {
			return refusal.OutputFailed.New("%v", err)
		}
		a.Remark("saved " + path)
	}
	return err
}

// ClaimFlags declares the flags that make a letter a claim, and returns what turns its text into one if any was given.
func ClaimFlags(shared *front.App, cmd *cobra.Command) func(context.Context, *client.Client, *client.Letter) error {
	a, isClaim := &app{shared}, cmd.Flags().Bool("claim", false, "send the text as a claim that can be promoted; any flag about a claim implies it")
	r := a.declareRecord(cmd, "claim-kind")
	// A subject alone makes a fact with no evidence. Only seal takes that: it could not be promoted, so is not sent.
	subjectMakesClaim := cmd.Name() == "seal"
	if !subjectMakesClaim {
		cmd.Flags().Lookup("subject").Usage = "what the message or the claim is about; alone, this `text` makes no claim"
	}
	return func(ctx context.Context, c *client.Client, letter *client.Letter) error {
		rest := *r
		if !subjectMakesClaim {
			rest.fields.Subject = ""
		}
		if !*isClaim && !rest.shaped() && len(r.evidence) == 0 {
			letter.Subject = r.fields.Subject
			return nil
		}
		claim, err := r.claimIn(ctx, a, c.Ledger(""), string(letter.Payload))
		if err != nil {
			return err
		}
		return claim.Enclose(letter, a.Seat)
	}
}
