package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/saipost/saipost/bench/lab/internal/chat"
	"github.com/saipost/saipost/bench/lab/internal/study"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/spf13/cobra"
)

type report struct {
	study.Header
	Experiment string         `json:"experiment"`
	Usage      chat.Usage     `json:"usage"` // of the cases, as the endpoint counted it
	Analysis   study.Analysis `json:"analysis"`
}

func (l lab) report() *cobra.Command {
	cmd := &cobra.Command{Use: "report FOLDER", Short: "Grade a run again from its files, with no network", Args: cobra.ExactArgs(1)}
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object")
	return does(cmd, func(_ context.Context, args []string) error { return l.reportOn(study.Folder(args[0]), *asJSON) })
}

func (l lab) reportOn(f study.Folder, asJSON bool) error {
	e, plan, err := registered(f)
	if err != nil {
		return err
	}
	header, calls, err := f.Results(plan, e.Steps(plan))
	if err != nil {
		return err
	}
	r := report{Header: header, Experiment: plan.Experiment, Analysis: e.Analyse(plan, calls)}
	for _, c := range calls {
		if c.Reply != nil {
			r.Usage.Prompt += c.Reply.Usage.Prompt
			r.Usage.Completion += c.Reply.Usage.Completion
		}
	}
	if asJSON {
		return json.NewEncoder(l.stdout).Encode(r)
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Registration %s\n%s at %s; it counted %d tokens in and %d out\n\n", r.Registration, r.Experiment, inert.Line(r.Endpoint), r.Usage.Prompt, r.Usage.Completion)
	r.Analysis.Describe(table)
	if err := table.Flush(); err != nil {
		return err
	}
	shown, _ := inert.Start(text.String(), math.MaxInt) // the folder may be someone else's
	_, err = io.WriteString(l.stdout, shown)
	return err
}
