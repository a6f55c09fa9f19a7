package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/bench/internal/jobs"
	"github.com/saipost/saipost/bench/internal/ledgers"
	"github.com/saipost/saipost/bench/internal/mail"
	"github.com/saipost/saipost/bench/internal/quality"
	"github.com/saipost/saipost/bench/internal/rig"
	"github.com/saipost/saipost/bench/internal/tokens"
)

// part is some rows that share their set-up.
type part struct {
	name    string
	measure func(context.Context, *rig.Run) error
}

var parts = []part{
	{"throughput", mail.Throughput},
	{"latency", mail.Latency},
	{"commands", mail.Commands},
	{"scale", mail.Scale},
	{"sweep", mail.FullSweep},
	{"jobs", jobs.BesideJetStream},
	{"jobs-files", jobs.OnFiles},
	{"jobs-postgres", jobs.OnPostgreSQL},
	{"ledger", ledgers.Measure},
	{"quality", quality.Measure},
	{"tokens", tokens.Measure},
}

func partNames() (names []string) {
	for _, p := range parts {
		names = append(names, p.name)
	}
	return names
}

// choose returns the parts that are named, or all if none is.
func choose(names string) (chosen []part, err error) {
	for _, name := range strings.Fields(strings.ReplaceAll(strings.ToLower(names), ",", " ")) {
		i := slices.Index(partNames(), name)
		if i < 0 {
			return nil, fmt.Errorf("no part is called %q; there are %s", name, strings.Join(partNames(), ", "))
		}
		chosen = append(chosen, parts[i])
	}
	if len(chosen) == 0 {
		return parts, nil
	}
	return chosen, nil
}
